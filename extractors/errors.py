"""What can go wrong between a video file and its features."""


class ExtractorError(Exception):
    """The job cannot go on: the message is one sentence for the user."""


class DecodeError(Exception):
    """One video cannot be read; the others can still be."""


class PassingError(DecodeError):
    """The disk, the network or the memory failed, which says nothing of the video."""

    @classmethod
    def of(cls, error: Exception) -> "PassingError":
        return cls(f"cannot be read: {getattr(error, 'strerror', None) or 'out of memory'}")
