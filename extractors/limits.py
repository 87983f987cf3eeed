"""The largest video that is indexed. One past a limit fails alone, and the job goes on."""

from shotseek.extractors.errors import DecodeError

FRAME_PIXELS = 16384 * 8192  # 16K 360-degree video; 8K has a quarter as many
VIDEO_HOURS = 48
VIDEO_SHOTS = 100_000  # two days at a cut every 1.7 s


class LimitError(DecodeError):
    """Unlike damage, this is not read past."""


def check_frame_size(width: int, height: int) -> None:
    if width * height > FRAME_PIXELS:
        raise LimitError(
            f"has frames of {width} x {height} = {width * height:,} pixels; "
            f"the limit is {FRAME_PIXELS:,}"
        )


def check_seconds(seconds: float) -> None:
    if seconds > VIDEO_HOURS * 3600:
        raise LimitError(
            f"lasts {seconds / 3600:,.1f} hours or more; the limit is {VIDEO_HOURS} hours"
        )


def check_shots(count: int) -> None:
    if count > VIDEO_SHOTS:
        raise LimitError(f"has {count:,} shots or more; the limit is {VIDEO_SHOTS:,}")
