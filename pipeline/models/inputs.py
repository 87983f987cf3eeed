"""Stored features and sentences, in the form that the dual-task encoders take."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.concepts.words import words
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.reading import Ragged, offsets_of, runs

if TYPE_CHECKING:
    import torch

MOST_FRAMES = 64
MOST_WORDS = 64
LEAST_WORD_COUNT = 5
UNKNOWN = 0


class Sequences(NamedTuple):
    """Sequences laid end to end, with no padding."""

    values: "torch.Tensor"
    lengths: "torch.Tensor"  # stays on the CPU

    @classmethod
    def of(cls, ragged: Ragged, device: "torch.device") -> "Sequences":
        import torch  # the zero-shot model does without

        return cls(torch.from_numpy(ragged.values).to(device), torch.from_numpy(ragged.lengths))


def sequence_inputs(columns: Sequence[ColumnSpec]) -> list[int]:
    """Which inputs the GRU reads. With none meant for it, it reads the first."""
    return [at for at, column in enumerate(columns) if column.recipe["sequence"]] or [0]


@dataclass(frozen=True)
class LongShot(Ragged):
    """All that models get of a shot too long to hold: evenly spaced rows, and the mean of all."""

    mean: NDArray

    @classmethod
    def of(cls, blocks: Iterable[NDArray], length: int) -> "LongShot":
        steps = min(length, MOST_FRAMES)
        wanted = ((np.arange(steps) + 0.5) / steps * length).astype(int)
        rows, total = [], np.zeros(1)
        for block in blocks:
            rows.append(block[wanted[(wanted >= 0) & (wanted < len(block))]])
            total = total + unit_rows(block).sum(0)
            wanted -= len(block)
        return cls(np.concatenate(rows), np.array([0, steps]), total[None] / length)


def unit_rows(values: NDArray) -> NDArray:
    """So that no backbone outweighs another."""
    values = values.astype(np.float32)
    values /= np.linalg.norm(values, axis=1, keepdims=True).clip(min=1e-12)
    return values


def _means(features: Ragged) -> NDArray:
    if isinstance(features, LongShot):
        return features.mean
    sums = np.add.reduceat(unit_rows(features.values), features.offsets[:-1])
    return sums / features.lengths[:, None]


def shot_means(features: Sequence[Ragged]) -> NDArray:
    """Each shot's mean of every input, side by side."""
    return np.concatenate([_means(each) for each in features], axis=1, dtype=np.float32)


def shot_inputs(
    columns: Sequence[ColumnSpec], features: Sequence[Ragged]
) -> tuple[NDArray, Ragged]:
    """Each shot's means, and its frame sequence."""
    # Imported inputs may have other frame rates, so each is spread over the same steps.
    ordered = [features[at] for at in sequence_inputs(columns)]
    steps = np.max([each.lengths for each in ordered], axis=0).clip(max=MOST_FRAMES)
    shot = np.repeat(np.arange(len(steps)), steps)
    share = (runs(np.zeros_like(steps), steps) + 0.5) / steps[shot]
    frames = [e.values[e.offsets[shot] + (share * e.lengths[shot]).astype(int)] for e in ordered]
    return (
        shot_means(features),
        Ragged(
            np.concatenate([*map(unit_rows, frames)], axis=1, dtype=np.float16), offsets_of(steps)
        ),
    )


class Vocabulary:
    def __init__(self, known: Sequence[str]) -> None:
        self.words = list(known)
        self.numbers = {word: number for number, word in enumerate(known, start=UNKNOWN + 1)}

    def __len__(self) -> int:
        return len(self.words) + 1

    @classmethod
    def of(cls, sentences: Iterable[str]) -> "Vocabulary":
        counts = Counter(word for sentence in sentences for word in words(sentence))
        return cls(sorted(word for word, count in counts.items() if count >= LEAST_WORD_COUNT))

    def encode(self, sentences: Iterable[str]) -> Ragged:
        encoded = [
            [self.numbers.get(word, UNKNOWN) for word in words(sentence)[:MOST_WORDS]] or [UNKNOWN]
            for sentence in sentences
        ]
        return Ragged.joined(encoded)
