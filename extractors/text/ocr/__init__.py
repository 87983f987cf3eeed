"""The parts of the reader of text on screen. They need the `screen-text` extra."""
