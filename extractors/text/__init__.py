"""A video file -> timed words: its subtitle tracks, its speech and the text on its screen."""

import os

# ONNX Runtime reports its use to Microsoft unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
