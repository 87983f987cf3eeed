"""Time extraction beside the usual script, and beside its own floor."""
