"""Models that take a second look: a shot's pictures and a sentence -> how well they fit."""
