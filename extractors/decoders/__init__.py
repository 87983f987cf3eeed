"""Decoders: each reads a video straight through, since seeking gives wrong frames in some files."""
