"""What caption files call their fields, and how they write a clip's id."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import NamedTuple

# Likeliest first: beside a `video_id`, an `id` only numbers the rows.
CLIP_FIELDS = ("videoid", "clipid", "shotid", "clip", "video", "videoname", "id", "gifurl", "url")
SENTENCE_FIELDS = (
    *("sentence", "caption", "encap", "description", "text"),
    *("sentences", "captions", "descriptions"),
)

_URL = re.compile(r"https?://[^/]*(?P<path>[^?#]*)", re.IGNORECASE)


class Caption(NamedTuple):
    clip: str
    sentence: str


def field_name(written: str) -> str:
    """`video_id`, `videoID` and `Video ID` are one name."""
    return "".join(filter(str.isalnum, written.lower()))


def first_of(wanted: tuple[str, ...], names: Collection[str]) -> str | None:
    return next((name for name in wanted if name in names), None)


def clip_id(written: str) -> str:
    """A URL's file stem, or what precedes the first `#`."""
    if url := _URL.match(written):
        return PurePosixPath(url["path"]).stem
    return written.partition("#")[0]
