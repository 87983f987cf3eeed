"""What a video file says of itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Facts:
    """None stands for what the file does not say."""

    recorded: str | None = None  # ISO 8601, by the camera's own clock
    camera: str | None = None  # maker and model
    latitude: float | None = None
    longitude: float | None = None
    width: int | None = None  # as it is shown: turned, and with square pixels
    height: int | None = None
    rate: float | None = None  # frames a second
    timecode: str | None = None  # of the first frame
    has_sound: bool = False
