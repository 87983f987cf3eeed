"""The commands that list what a store holds: `browse` and `shots`."""

from collections.abc import Iterator
from typing import Any

import shotseek
from shotseek.cli.printing import Show, counted, shots_lines
from shotseek.pipeline.common.results import clock

BAR = 30  # characters, for the best score in the store


def _contents(held: shotseek.FolderListing | shotseek.FolderEntry, is_video: bool = False) -> str:
    videos = "" if is_video else f"{counted(held.videos, 'video')}, "
    return f"{videos}{counted(held.shots, 'shot')}, {clock(held.seconds)}"


def _listing_lines(listing: shotseek.FolderListing) -> Iterator[str]:
    names = [each.name + ("/" if each.kind == "folder" else "") for each in listing.entries]
    width = max(map(len, names), default=0)
    for name, entry in zip(names, listing.entries, strict=True):
        yield f"{name.ljust(width)}  {_contents(entry, entry.kind == 'video')}"
    yield f"In all: {_contents(listing)}"


def _scores_lines(scores: shotseek.VideoScores) -> Iterator[str]:
    width = max(len(each.shot) for each in scores.shots)
    for shot in scores.shots:
        parts = [("", part) for part in scores.parts if part.shot == shot.shot]
        for name, each in [(shot.shot, shot), *parts]:
            span = "" if each.start is None else f"{clock(each.start)}-{clock(each.end or 0)}"
            bar = "#" * round(BAR * each.score / scores.best) if scores.best > 0 else ""
            yield f"{name.ljust(width)}  {span:>15}  {each.score:6.3f}  {bar}".rstrip()


def browse(show: Show, store: str, folder: str) -> None:
    show(shotseek.open(store).browse(folder), _listing_lines)


def shots(show: Show, store: str, video: str | None, query: str | None, **machine: Any) -> None:
    opened = shotseek.open(store, one_off=True, **machine)
    if query is None:
        show(shotseek.Results("", opened.generation, [], opened.shots(video), []), shots_lines)
    elif video is None:
        raise shotseek.InputError("--query scores the shots of one video: name it with --video.")
    else:
        show(opened.scores_along(video, query), _scores_lines)
