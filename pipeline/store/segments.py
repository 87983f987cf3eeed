"""A segment: one column's rows for one batch of shots, as a Zarr group that never changes."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import zarr
from numpy.typing import ArrayLike, NDArray
from zarr.codecs import ZstdCodec

from shotseek.pipeline.common.digests import Keys
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.seals import reading, seal_and_move

CHUNK_BYTES = 1 << 18
CHUNKS_PER_SHARD = 128  # a shard is one file, and all that a writer holds in memory
LIST_CHUNK = 1 << 20
# With a checksum, so that nothing is ever computed from a damaged chunk.
COMPRESSION = ZstdCodec(checksum=True)


@dataclass(frozen=True)
class Segment:
    column: ColumnSpec
    batch: str  # never used twice, so no writer meets another's folder or a damaged one

    @property
    def path(self) -> str:
        """Within the store."""
        return f"segments/{self.column.id}/{self.batch}"


def write_list(group: Path, name: str, values: NDArray | Sequence[str]) -> None:
    """By its own path: through its group, Zarr would make a hard link, which exFAT lacks."""
    is_text = not isinstance(values, np.ndarray)
    data = np.asarray(values, np.dtypes.StringDType() if is_text else None)
    chunks = (min(max(len(data), 1), LIST_CHUNK),)
    zarr.create_array(group / name, data=data, chunks=chunks, compressors=COMPRESSION)


def read_array(folder: Path, name: str, rows: slice | NDArray = slice(None)) -> NDArray:
    with reading(folder / name):
        return np.asarray(zarr.open_array(folder / name, mode="r", zarr_format=3).oindex[rows])


class SegmentWriter:
    """Fills a draft folder, which `seal` moves into the store."""

    def __init__(self, column: ColumnSpec, store: Path, draft: Path) -> None:
        self._column, self._store, self._draft = column, store, draft
        zarr.create_group(draft, attributes={"column": asdict(column)})
        chunk_rows = max(1, CHUNK_BYTES // (column.width * np.dtype(column.dtype).itemsize))
        self._values = zarr.create_array(
            draft / "values",
            shape=(0, column.width),
            dtype=column.dtype,
            chunks=(chunk_rows, column.width),
            shards=(chunk_rows * CHUNKS_PER_SHARD, column.width),
            compressors=COMPRESSION,
        )
        self._shard = np.empty((chunk_rows * CHUNKS_PER_SHARD, column.width), column.dtype)
        self._filled = 0
        self._keys: list[Keys] = []
        self._ids: list[str] = []
        self._lengths: list[NDArray] = []

    def add(
        self, keys: Keys, ids: Sequence[str], lengths: ArrayLike, blocks: Iterable[NDArray]
    ) -> None:
        """Add entries of `lengths` rows each. The rows follow one another in `blocks`."""
        self._keys.append(keys)
        self._ids += ids
        self._lengths.append(np.asarray(lengths, np.int64))
        for block in blocks:
            while len(block):
                part, block = np.split(block, [len(self._shard) - self._filled])
                self._shard[self._filled : self._filled + len(part)] = part
                self._filled += len(part)
                if self._filled == len(self._shard):
                    self._flush()

    def _flush(self) -> None:
        if self._filled:
            self._values.append(self._shard[: self._filled])
        self._filled = 0

    def seal(self) -> Segment | None:
        """None if nothing was added."""
        if not self._ids:
            return None
        self._flush()
        keys = np.concatenate(self._keys)
        offsets = np.concatenate([[0], *self._lengths]).cumsum()
        assert len(keys) == len(self._ids) == len(offsets) - 1
        assert offsets[-1] == self._values.shape[0]
        write_list(self._draft, "keys", keys)
        write_list(self._draft, "ids", self._ids)
        write_list(self._draft, "offsets", offsets)
        segment = Segment(self._column, self._draft.name)
        seal_and_move(self._draft, self._store / segment.path)
        return segment
