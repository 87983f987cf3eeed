"""Bring in features that were extracted elsewhere."""
