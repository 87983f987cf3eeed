"""Feature files: BigFile, or `features.npy`, each with an `id.txt`."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.text_files import numbered_lines, read_text, unquoted


@dataclass(frozen=True, eq=False)
class FeatureFile:
    path: Path
    ids: list[str]
    values: NDArray  # mapped, a row for each id

    @property
    def lists_frames(self) -> bool:
        """Only whether the file exists counts: it is Python source, and never read."""
        return self.path.with_name("video2frames.txt").exists()

    def rows(self, numbers: NDArray) -> NDArray[np.float16]:
        with np.errstate(over="ignore"):
            values = np.asarray(self.values[numbers], np.float16)
        if len(bad := numbers[~np.isfinite(values).all(axis=1)]):
            raise InputError(
                f"{self.path}, row {bad[0] + 1} ({self.ids[bad[0]]}): a value is not a number, "
                "or is beyond float16's 65,504."
            )
        return values


def open_features(path: Path) -> FeatureFile:
    """`path` is the folder, or the file of values in it."""
    if path.is_dir():
        found = [path / name for name in ("feature.bin", "features.npy") if (path / name).exists()]
        if len(found) != 1:
            raise InputError(f"{path} should hold one of feature.bin and features.npy.")
        path = found[0]
    if not path.exists():
        raise InputError(f"The features {path} do not exist.")
    values = _open_npy(path) if path.suffix == ".npy" else _open_bigfile(path)
    return FeatureFile(path, _read_ids(path.with_name("id.txt"), len(values)), values)


def _open_npy(path: Path) -> NDArray:
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(f"{path} is not a whole NumPy array of numbers.") from error
    if values.ndim != 2 or values.dtype.kind not in "fiu" or not values.size:
        raise InputError(f"{path} should be rows of numbers, not {values.dtype} {values.shape}.")
    return values


def _open_bigfile(path: Path) -> NDArray:
    shape_file = path.with_name("shape.txt")
    try:
        rows, width = map(int, re.findall(r'[^\s,;xX"]+', read_text(shape_file)))
    except ValueError:
        rows = width = 0
    if min(rows, width) < 1:
        raise InputError(f"{shape_file}, line 1: expected the numbers of rows and of columns.")
    if (size := path.stat().st_size) != rows * width * 4:
        raise InputError(
            f"{path} has {size:,} bytes, but {rows} x {width} float32 take {rows * width * 4:,}."
        )
    return np.memmap(path, "<f4", "r", shape=(rows, width))


def _with_spaces(id_: str) -> str:
    return id_.replace("%20", " ")  # white space separates ids, so it is encoded as in a run


def _read_ids(path: Path, count: int) -> list[str]:
    lines: dict[str, int] = {}
    for number, line in numbered_lines(path):
        for id_ in map(_with_spaces, filter(None, map(unquoted, line.split()))):
            if id_ in lines:
                raise InputError(f"{path}, line {number}: {id_} is on line {lines[id_]} too.")
            lines[id_] = number
    if len(lines) != count:
        raise InputError(
            f"{path} has {len(lines):,} ids for {count:,} rows of features; it should hold "
            "only ids, with white space between them and %20 for a space inside one."
        )
    return list(lines)
