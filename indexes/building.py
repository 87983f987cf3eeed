"""Build a model's index: whole, or as an earlier one's base with an addition."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes import model_index as layout
from shotseek.indexes.arrays import save_array
from shotseek.indexes.concepts import Cells, build_concept_matrix
from shotseek.indexes.embeddings import EmbeddingIndex, build_embedding_index
from shotseek.indexes.sketches import CENTROIDS
from shotseek.operating_system import link_or_copy

if TYPE_CHECKING:
    import torch

MOST_EXACT_ROWS = 50_000  # up to here a scan of every row is about as quick as a sketch's
MOST_CHANGE = 0.1  # of a base's rows, added or removed; past it the base is built anew
BLOCK_ROWS = 4096
NO_KEY = 0

Device = Callable[
    [], "torch.device | str"
]  # asked only for a sketch, since finding one takes seconds


@dataclass(frozen=True)
class Source:
    """Where rows come from, by their keys. A key that it lacks gives zeros."""

    dim: int
    concept_count: int
    has: Callable[[NDArray], NDArray]
    embeddings: Callable[[NDArray], NDArray]
    cells: Callable[[NDArray], Cells]
    advance: Callable[[float], None] = lambda share: None  # hears of each share of the work done
    figures: Callable[[NDArray], Sequence[NDArray]] | None = None  # from a block of embeddings


def build_model_index(
    folder: Path,
    keys: NDArray,
    source: Source,
    earlier: Path | None = None,
    device: Device = lambda: "cpu",
) -> None:
    """`earlier` is an index of the same model, on the same file system."""
    folder.mkdir()
    present = source.has(keys)
    save_array(folder / layout.ABSENT, np.flatnonzero(~present))
    if len(keys) <= MOST_EXACT_ROWS:
        _build_part(folder, keys, source)
    elif not (earlier and _extend(folder, keys, source, earlier, device)):
        from shotseek.indexes.sketching import build_sketch, train_sketcher

        _build_part(folder, keys, source)
        embeddings = EmbeddingIndex(folder / layout.EMBEDDINGS)
        train_sketcher(folder / layout.SKETCHER, embeddings, device())
        build_sketch(folder / layout.SKETCH, folder / layout.SKETCHER, embeddings, device())
        # An absent row's zeros must not stand for its key once that has an embedding.
        save_array(folder / layout.KEYS, np.where(present, keys, NO_KEY))


def _extend(folder: Path, keys: NDArray, source: Source, earlier: Path, device: Device) -> bool:
    """False if the earlier base is missing, or differs too much."""
    if not (earlier / layout.SKETCHER / CENTROIDS).exists():
        return False
    base = np.load(earlier / layout.KEYS)
    order, by_key = np.argsort(base), np.argsort(keys)  # sorted keys are found far more quickly
    slots = np.empty(len(keys), np.intp)
    slots[by_key] = order[np.searchsorted(base[order], keys[by_key]).clip(max=len(base) - 1)]
    new = base[slots] != keys
    kept = int(np.count_nonzero(~new))
    if len(keys) - kept + max(0, len(base) - kept) > MOST_CHANGE * len(base):
        return False
    for name in (layout.EMBEDDINGS, layout.CONCEPTS, layout.SKETCH, layout.SKETCHER, layout.KEYS):
        link(earlier / name, folder / name)
    if source.figures:
        link(earlier / layout.FIGURES, folder / layout.FIGURES)
    slots[new] = len(base) + np.arange(len(keys) - kept)
    save_array(folder / layout.SLOTS, slots)
    if new.any():
        from shotseek.indexes.sketching import build_sketch

        (added := folder / layout.ADDED).mkdir()
        _build_part(added, keys[new], source)
        embeddings = EmbeddingIndex(added / layout.EMBEDDINGS)
        build_sketch(added / layout.SKETCH, folder / layout.SKETCHER, embeddings, device())
    return True


def link(old: Path, new: Path) -> None:
    if not old.is_dir():
        return link_or_copy(old, new)
    new.mkdir()
    for path in old.glob("[!.]*"):
        link(path, new / path.name)


def _build_part(folder: Path, keys: NDArray, source: Source) -> None:
    def blocks() -> Iterator[tuple[int, NDArray]]:
        for start in range(0, len(keys), BLOCK_ROWS):
            yield start, (block := keys[start : start + BLOCK_ROWS])
            source.advance(len(block) / len(keys) / 4)  # three passes, and then the sketch

    def cells() -> Iterator[Cells]:
        for start, block in blocks():
            found = source.cells(block)
            yield found._replace(rows=found.rows + start)

    def embeddings() -> Iterator[NDArray]:
        for _, block in blocks():
            yield (vectors := source.embeddings(block))
            if source.figures:
                figures.append(np.stack(source.figures(vectors)))

    figures: list[NDArray] = []
    build_embedding_index(folder / layout.EMBEDDINGS, (len(keys), source.dim), embeddings())
    if figures:
        save_array(folder / layout.FIGURES, np.concatenate(figures, axis=1))
    build_concept_matrix(folder / layout.CONCEPTS, (len(keys), source.concept_count), cells)
