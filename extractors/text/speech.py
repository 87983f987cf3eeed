"""What is said in a video, with the time of each word. Importing this loads nothing heavy."""

import importlib.util
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from shotseek.extractors.errors import ExtractorError
from shotseek.extractors.text.cues import Cue, Track
from shotseek.extractors.text.whisper_weights import RECIPE, converted

if TYPE_CHECKING:
    from shotseek.extractors.text.phrasing import Timed
    from shotseek.extractors.text.voice import Window
    from shotseek.extractors.text.whisper import Whisper

__all__ = ["RECIPE", "Reader", "prepare"]

PACKAGES = ("ctranslate2", "faster_whisper", "onnxruntime", "transformers")
ISO_CODES = {"jw": "jv"}  # where Whisper's differ


def prepare(weights: Path | None) -> None:
    """Fetches and converts the model if need be, so that a `Reader` starts at once."""
    if not all(map(importlib.util.find_spec, PACKAGES)):
        raise ExtractorError(
            "Reading speech needs an extra: pip install '.[speech]' in shotseek's checkout."
        )
    converted(weights)


class Reader:
    def __init__(self, weights: Path | None, device: str, threads: int) -> None:
        self._weights, self._device, self._threads = weights, device, threads

    @cached_property
    def _whisper(self) -> "Whisper":
        from shotseek.extractors.text.whisper import Whisper

        return Whisper(converted(self._weights), self._device, self._threads)

    def read(self, path: Path, reached: Callable[[float], None]) -> Track:
        """`reached` is told often how many seconds of sound have been read."""
        from shotseek.extractors.decoders import sound
        from shotseek.extractors.text import phrasing, voice

        seconds = 0.0

        def report(now: float = 0.0) -> None:
            nonlocal seconds
            seconds = max(seconds, now)
            reached(seconds)

        cues: list[Cue] = []
        detected: Counter[str] = Counter()
        written: Counter[str] = Counter()
        for batch in self._batches(voice.windows(sound.blocks(path, report))):
            for language, words in self._heard(batch, detected, report):
                cues += phrasing.cues_of(words)
                written[ISO_CODES.get(language, language)] += len(words)
        main = written.most_common(1)[0][0] if cues else None
        return Track(sorted(cues, key=lambda cue: cue.start), main)

    def _heard(
        self,
        batch: list["Window"],
        detected: Counter[str],
        alive: Callable[[], None],
        may_retry: bool = True,
    ) -> Iterator[tuple[str, list["Timed"]]]:
        """Each window's language and words. What Whisper passed over is played to it once more."""
        from shotseek.extractors.text import phrasing

        for window, heard in zip(batch, self._whisper.hear(batch, detected, alive), strict=True):
            words = phrasing.timed_words(window, heard.words)
            yield heard.language, words
            if may_retry:
                for again in self._batches(iter(phrasing.missed(window, words))):
                    yield from self._heard(again, detected, alive, may_retry=False)

    def _batches(self, windows: Iterator["Window"]) -> Iterator[list["Window"]]:
        for first in windows:  # only now is Whisper loaded
            yield [first, *itertools.islice(windows, self._whisper.batch_windows - 1)]
