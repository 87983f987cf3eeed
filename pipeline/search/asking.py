"""Ask a judge about some hits: within the time allowed, and about nothing twice."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from threading import Event

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.fusion import normalise
from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.errors import NotFoundError, StoreError
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.judges.cache import ANSWERS
from shotseek.pipeline.judges.judge import Judge, JudgeFailed
from shotseek.pipeline.search.query import Query, combine, sentences
from shotseek.pipeline.search.request import SearchOptions
from shotseek.pipeline.search.shot_lookup import ShotLookup

# A JPEG of a hit at a time. With None, or with the video away, it is the store's own.
PictureAt = Callable[[Hit, float | None], bytes]
Moments = Sequence[float | None]
STORED: Moments = (None,)


class Asking:
    """For one search."""

    def __init__(
        self,
        judge: Judge,
        shots: ShotLookup,
        picture_at: PictureAt,
        options: SearchOptions,
        stop: Event | None,
    ) -> None:
        self._judge, self._shots, self._picture_at = judge, shots, picture_at
        self._options, self._stop = options, stop
        self.gives_probabilities = judge.gives_probabilities

    def verdicts(self, hits: Sequence[Hit], query: Query) -> NDArray:
        """From 0 to 1, or NaN for a shot with no picture. Each sentence is asked about alone."""
        texts = list(dict.fromkeys(text for text, _ in sentences(query)))
        with self._failing():
            answers = self._answers(hits, texts)
        if not (seen := ~np.isnan(answers[0])).any():
            raise JudgeFailed("found no picture of these shots to look at")
        if not self.gives_probabilities:
            answers[:, seen] = normalise(answers[:, seen])
        return combine(query, lambda text: answers[texts.index(text)]).clip(0, 1)

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except (JudgeFailed, StoreError):
            raise
        except TimeoutError:
            seconds = self._options.rerank_seconds
            raise JudgeFailed(f"did not finish in {seconds:g} s (its answers are kept)") from None
        except Exception as error:  # a download, a file or the memory: each has errors of its own
            why = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise JudgeFailed(f"failed ({why})") from error

    def _answers(self, hits: Sequence[Hit], texts: list[str]) -> NDArray:
        """A row for each sentence."""
        answers = np.array([[self._known(h, self._moments(h), t) for h in hits] for t in texts])
        lacking = np.flatnonzero(np.isnan(answers).any(axis=0)).tolist()
        pool = ThreadPoolExecutor(self._judge.at_once)
        try:
            with Progress("Taking a second look", len(lacking), "shots") as progress:
                found = pool.map(lambda at: self._look_at(hits[at], texts), lacking)
                for at, by_sentence in zip(lacking, found, strict=True):
                    answers[:, at] = by_sentence
                    progress.advance()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return answers

    def _moments(self, hit: Hit) -> Moments:
        """Evenly spread over the shot, or over the part of a long one that matched."""
        count, span = self._options.rerank_pictures, hit.part or hit
        if span.start is None or span.end is None or (count == 1 and not hit.part):
            return STORED
        step = (span.end - span.start) / count
        return [round(span.start + (n + 0.5) * step, 3) for n in range(count)]

    def _key(self, hit: Hit, moments: Moments, text: str) -> str:
        """It outlives the shot's id, and holds for any store with the same footage."""
        footage = hit.key or [hit.path, hit.shot]
        return fingerprint([self._judge_id, footage, hit.start, hit.end, moments, text])

    @cached_property
    def _judge_id(self) -> str:
        return self._judge.id

    def _known(self, hit: Hit, moments: Moments, text: str) -> float:
        return float(ANSWERS.get(self._key(hit, moments, text)) or "nan")

    def _look_at(self, hit: Hit, texts: list[str]) -> list[float]:
        try:
            stored = self._shots.thumbnail(hit.shot)
        except NotFoundError:
            stored = None
        try:
            jpegs = [self._picture_at(hit, at) for at in self._moments(hit)]
        except NotFoundError:
            return [np.nan] * len(texts)
        jpegs = list(dict.fromkeys(jpegs))
        # What was seen while the video was away must not pass for what was meant to be.
        moments = STORED if jpegs == [stored] else self._moments(hit)
        return [self._answer(hit, moments, jpegs, text) for text in texts]

    def _answer(self, hit: Hit, moments: Moments, jpegs: list[bytes], text: str) -> float:
        if np.isnan(answer := self._known(hit, moments, text)):
            if self._stop and self._stop.is_set():
                raise JudgeFailed("was stopped")
            if time.monotonic() > self._deadline:
                raise TimeoutError
            if not np.isfinite(answer := self._judge.score(jpegs, text, self._deadline)):
                raise JudgeFailed("gave a score that is not a number")
            ANSWERS.put(self._key(hit, moments, text), repr(answer).encode())
        return answer

    @cached_property
    def _deadline(self) -> float:
        """The time starts with the first question, once the judge is loaded."""
        self._judge.load()
        return time.monotonic() + self._options.rerank_seconds
