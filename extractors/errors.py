"""What can go wrong between a video file and its features."""


class ExtractorError(Exception):
    """The job cannot go on: the message is one sentence for the user."""


class DecodeError(Exception):
    """One video cannot be read; the others can still be."""
