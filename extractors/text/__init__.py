"""A video file -> timed words: its subtitle tracks, its speech and the text on its screen."""
