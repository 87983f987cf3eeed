"""All that one video gave. Its features and thumbnails lie in temporary files until closed."""

import itertools
from array import array
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.frames import Pixels, Span
from shotseek.extractors.framing import Framing, Squares
from shotseek.extractors.shots import View
from shotseek.extractors.spool import Spool
from shotseek.extractors.thumbnails import as_jpeg


class Input(NamedTuple):
    """A picture or a clip, and the row that its features take in its video's output."""

    view: View
    shot: int
    row: int
    squares: Squares


class Rows(NamedTuple):
    lengths: list[int]  # of each shot
    blocks: Iterator[NDArray]


class Output:
    """A shot has a row for each sample, and samples that are alike share what was computed."""

    def __init__(
        self,
        backbones: Sequence[Backbone],
        skip: Mapping[str, Container[int]],
        scratch: Path | None,
    ) -> None:
        self._skip = skip
        self.framings: dict[View, set[Framing]] = {}  # what the backbones are to be shown
        for each in backbones:
            self.framings.setdefault(each.view, set()).add(each.framing)
        self.spans: Sequence[Span] = ()
        self.damage: str | None = None
        self.decoded_by = ""
        self.spools = {each.name: Spool(each.dim, np.float16, scratch) for each in backbones}
        self._next_row: dict[View, Iterator[int]] = defaultdict(itertools.count)
        self._rows: dict[tuple[View, int], array[int]] = defaultdict(lambda: array("i"))
        self._jpegs = Spool(1, np.uint8, scratch)
        self._jpeg_rows: dict[int, tuple[int, int]] = {}

    def wants(self, backbone: Backbone, shot: int) -> bool:
        return shot not in self._skip.get(backbone.name, ())

    def new_input(self, view: View, shot: int, squares: Squares) -> Input:
        return Input(view, shot, next(self._next_row[view]), squares)

    def add_samples(self, view: View, shot: int, rows: Iterable[int]) -> None:
        """The shot's next samples have the features of the inputs with these rows."""
        self._rows[view, shot].extend(rows)

    def features(self, backbone: Backbone, shots: Iterable[int]) -> Rows:
        rows = [self._rows[backbone.view, shot] for shot in shots]
        all_rows = np.concatenate([np.empty(0, int), *rows])
        return Rows([*map(len, rows)], self.spools[backbone.name].pick(all_rows))

    def thumbnails(self, shots: Iterable[int]) -> Rows:
        """A row is a byte of a JPEG."""
        places = [self._jpeg_rows[shot] for shot in shots]
        blocks = (block for place in places for block in self._jpegs.read(*place))
        return Rows([stop - start for start, stop in places], blocks)

    def set_thumbnail(self, shot: int, picture: Pixels) -> None:
        start = self._jpegs.rows
        self._jpegs.write(start, np.frombuffer(as_jpeg(picture), np.uint8))
        self._jpeg_rows[shot] = start, self._jpegs.rows

    def close(self) -> None:
        for spool in (*self.spools.values(), self._jpegs):
            spool.close()
