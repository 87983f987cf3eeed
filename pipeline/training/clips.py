"""Match captions to stored shots, and gather the features that training reads."""

import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.digests import Keys
from shotseek.pipeline.common.errors import InputError, StoreError
from shotseek.pipeline.common.progress import Progress, log
from shotseek.pipeline.formats.caption_json import Split
from shotseek.pipeline.formats.captions import read_captions
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.models.card import describe_mismatch
from shotseek.pipeline.models.inputs import shot_inputs
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.features import comparable, either_sampling
from shotseek.pipeline.store.generation import current_generation
from shotseek.pipeline.store.names import Names
from shotseek.pipeline.store.reading import ColumnReader, Ragged, blocks_of, offsets_of
from shotseek.pipeline.store.store import Store

BLOCK_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Clip:
    """A shot, or all the shots of a video, that captions describe."""

    store: Store
    keys: Keys


@dataclass(frozen=True)
class Captioned:
    clips: list[Clip]
    sentences: list[str]
    clip_of: NDArray[np.int64]  # for each sentence
    unmatched: int  # captions that were left out, having no stored clip


def _readers(store: Store, inputs: Sequence[ColumnSpec]) -> list[ColumnReader]:
    return [store.column(either_sampling(store, column) or column) for column in inputs]


class Library:
    """The stores that a model trains on."""

    def __init__(self, paths: Sequence[Path], backbones: Sequence[str]) -> None:
        distinct = dict.fromkeys(path.resolve() for path in paths)
        self._generations = [current_generation(Store(path)) for path in distinct]  # kept from gc
        self._stores = [generation.store for generation in self._generations]
        self._tables = [generation.shots for generation in self._generations]
        self.inputs = self._choose_inputs(backbones)
        self.weights = Settings.of(self._stores[0]).weights
        self._names = [Names(table) for table in self._tables]
        self._complete = [
            np.all([each.has(table.keys) for each in _readers(store, self.inputs)], axis=0)
            for store, table in zip(self._stores, self._tables, strict=True)
        ]

    def _choose_inputs(self, backbones: Sequence[str]) -> list[ColumnSpec]:
        """With none named, every backbone that all the stores have."""
        stored = [store.feature_columns() for store in self._stores]
        shared = set.intersection(*({column.name for column in each} for each in stored))
        if not (backbones or shared):
            raise StoreError("There are no features that every one of the stores has.")
        inputs = []
        for name in sorted(set(backbones) or shared):
            for store, columns in zip(self._stores, stored, strict=True):
                if name not in (names := [column.name for column in columns]):
                    has = ", ".join(names) or "none"
                    raise StoreError(f"{store.path} has no {name} features; it has {has}.")
            # A store may hold a backbone under several weights: the latest that all share counts.
            versions = [column for column in stored[0] if column.name == name]
            common = [c for c in versions if all(either_sampling(s, c) for s in self._stores)]
            if not common:
                odd = next(s for s in self._stores if not either_sampling(s, versions[-1]))
                theirs = [comparable(column) for column in odd.feature_columns()]
                raise StoreError(
                    f"{odd.path} has other features than {self._stores[0].path}: "
                    f"{describe_mismatch(comparable(versions[-1]), theirs)}."
                )
            inputs.append(common[-1])
        return inputs

    def _clip(self, name: str) -> Clip | None:
        found = []
        for at, names in enumerate(self._names):
            rows = np.array(names.rows(name) or names.rows(unquote(name)), int)
            if len(rows := rows[self._complete[at][rows]]):
                found.append(Clip(self._stores[at], self._tables[at].keys[rows]))
        for other in found[1:]:
            if not np.array_equal(other.keys, found[0].keys):
                raise InputError(
                    f"The clip {name} is one video in {found[0].store.path} "
                    f"and another in {other.store.path}."
                )
        return found[0] if found else None

    def captioned(self, files: Sequence[Path], split: Split) -> Captioned:
        clips: dict[bytes, tuple[int, Clip]] = {}  # two sets may have two names for one clip
        numbers: dict[str, int | None] = {}
        sentences, clip_of, left_out = [], [], 0
        for path in dict.fromkeys(files):
            captions, unmatched = read_captions(path, split), []
            for name, sentence in captions:
                if name not in numbers:
                    numbers[name] = None
                    try:
                        clip = self._clip(name)
                    except InputError as error:
                        raise InputError(f"{path}: {error}") from None
                    if clip:
                        numbers[name], _ = clips.setdefault(clip.keys.tobytes(), (len(clips), clip))
                if numbers[name] is None:
                    unmatched.append(name)
                else:
                    sentences.append(sentence)
                    clip_of.append(numbers[name])
            if len(unmatched) == len(captions):
                raise InputError(
                    f"No caption in {path} names a stored shot or video: its first clip is "
                    f"{unmatched[0]!r}, and the first stored shot is {self._tables[0].ids[0]!r}."
                )
            if unmatched:
                log.warning(
                    "%s: left out %d captions of %d clips with no stored features, such as %s.",
                    *(path, len(unmatched), len(set(unmatched)), unmatched[0]),
                )
            left_out += len(unmatched)
        return Captioned([c for _, c in clips.values()], sentences, np.array(clip_of), left_out)

    def count_uncaptioned(self, clips: Sequence[Clip]) -> int:
        """How many of the stored shots none of these clips covers."""
        covered = np.concatenate([clip.keys for clip in clips])
        uncovered = {
            table.keys[row]: table.ids[row]
            for table in self._tables
            for row in np.flatnonzero(~np.isin(table.keys, covered))
        }
        if uncovered:
            example = next(iter(uncovered.values()))
            log.warning("%d stored clips have no caption, such as %s.", len(uncovered), example)
        return len(uncovered)


def clip_features(
    clips: Sequence[Clip], inputs: Sequence[ColumnSpec], scratch: Path
) -> tuple[NDArray, Ragged]:
    """`shot_inputs` of every clip, mapped from temporary files since they may exceed memory."""
    lengths = []
    with (
        tempfile.TemporaryFile(dir=scratch) as means_file,
        tempfile.TemporaryFile(dir=scratch) as frames_file,
        Progress("Reading features", len(clips), "clips") as progress,
    ):
        for store, group in itertools.groupby(clips, key=lambda clip: clip.store):
            keys = Ragged.joined([clip.keys for clip in group])
            readers = _readers(store, inputs)
            rows = np.add.reduceat(readers[0].lengths(keys.values), keys.offsets[:-1])
            for block in blocks_of(rows, BLOCK_ROWS, BLOCK_ROWS):
                wanted = keys.take(np.arange(block.start, block.stop))
                by_shot = [reader.read(wanted.values) for reader in readers]
                by_clip = [Ragged(each.values, each.offsets[wanted.offsets]) for each in by_shot]
                means, frames = shot_inputs(inputs, by_clip)
                means_file.write(means.tobytes())
                frames_file.write(frames.values.tobytes())
                lengths.append(frames.lengths)
                progress.advance(len(wanted))
        offsets = offsets_of(np.concatenate(lengths))
        return _mapped(means_file, means), Ragged(_mapped(frames_file, frames.values), offsets)


def _mapped(file: IO[bytes], like: NDArray) -> NDArray:
    file.flush()
    return np.asarray(np.memmap(file, like.dtype, "r")).reshape(-1, like.shape[1])
