"""Which video the subtitle files in a folder belong to."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from shotseek.pipeline.common.paths import composed


def _plain(name: str) -> str:
    return composed(name).casefold()


def match_subtitles(videos: Iterable[Path], subtitles: Iterable[Path]) -> dict[Path, list[Path]]:
    """`talk.srt`, `talk.en.srt` and `talk.mp4.srt` are `talk.mp4`'s. The longest name wins."""
    named: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for video in videos:
        for name in (video.name, video.stem):
            named[video.parent, _plain(name)].append(video)
    found: dict[Path, list[Path]] = defaultdict(list)
    for file in sorted(subtitles, key=lambda file: (file.name.count("."), file.name)):
        parts = _plain(file.stem).split(".")
        beginnings = ((file.parent, ".".join(parts[:n])) for n in range(len(parts), 0, -1))
        for video in next((named[each] for each in beginnings if each in named), ()):
            found[video].append(file)
    return dict(found)
