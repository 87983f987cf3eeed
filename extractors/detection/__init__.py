"""Frames -> shots, in one pass: glances at each frame, then takes between cuts, then moments."""
