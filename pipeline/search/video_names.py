"""Find videos by any part of their names."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from shotseek.indexes.text.terms import words
from shotseek.pipeline.common.paths import composed
from shotseek.pipeline.search.near_names import run_together
from shotseek.pipeline.store.shot_table import Video


class VideoNames:
    def __init__(self, videos: Sequence[Video]) -> None:
        self._names = [
            composed(f"/{video.path or ''} /{video.id} {video.title or ''}").casefold()
            for video in videos
        ]

    @cached_property
    def _run_together(self) -> list[str]:
        return [run_together(name) for name in self._names]

    def holding(self, text: str, among: Iterable[int]) -> list[int]:
        """The videos whose names have every word of the text. Those that start so come first."""
        typed, parts = composed(text).casefold(), set(words(text))
        if parts:
            found = [n for n in among if all(part in self._run_together[n] for part in parts)]
        else:
            found = [n for n in among if typed in self._names[n]]
        starts = f"/{typed}", f" {typed}"
        return sorted(found, key=lambda n: not any(each in self._names[n] for each in starts))
