"""Make a folder appear whole or not at all, with a seal that says what it holds."""

import errno
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shotseek.operating_system import is_finder_file, sync
from shotseek.pipeline.common.digests import file_sha256
from shotseek.pipeline.common.errors import StoreDamaged

SEAL = "seal.json"


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft to write, which then takes the file's place."""
    yield (draft := path.with_suffix(".tmp"))
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def seal_and_move(draft: Path, target: Path, earlier: Path | None = None) -> None:
    """A file that is linked from `earlier` keeps its old hash, so its damage can still be found."""
    known = _sealed_files(earlier) if earlier else {}
    files = {}
    for path in sorted(p for p in draft.rglob("*") if p.is_file() and not is_finder_file(p)):
        name = path.relative_to(draft).as_posix()
        if earlier and earlier / name in known and path.samefile(earlier / name):
            size, sha256 = known[earlier / name]
        else:
            size, sha256 = path.stat().st_size, file_sha256(path)
        files[name] = {"size": size, "sha256": sha256}
    (draft / SEAL).write_text(json.dumps({"files": files}))
    for path in (*draft.rglob("*"), draft):
        sync(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft.rename(target)
    sync(target.parent)
    sync(target.parent.parent)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """We wrote the file, so if it does not parse it is damaged."""
    try:
        yield
    except (RuntimeError, ValueError, KeyError, TypeError, IndexError) as error:
        raise StoreDamaged(path, "is unreadable") from error


def _sealed_files(folder: Path) -> dict[Path, tuple[int, str]]:
    try:
        with reading(folder / SEAL):
            files = json.loads((folder / SEAL).read_bytes())["files"]
            return {folder / name: (each["size"], each["sha256"]) for name, each in files.items()}
    except (FileNotFoundError, NotADirectoryError) as error:
        raise StoreDamaged(folder / SEAL if folder.is_dir() else folder, "is missing") from error


def sealed_bytes(folder: Path) -> int:
    return sum(size for size, _ in _sealed_files(folder).values())


def check_sizes(folder: Path) -> None:
    """Zarr reads a missing chunk as zeros, so no folder is read before it passes this."""
    for path, (size, _) in _sealed_files(folder).items():
        try:
            if path.stat().st_size != size:
                raise StoreDamaged(path, "has changed size")
        except (FileNotFoundError, NotADirectoryError, ValueError) as error:
            raise StoreDamaged(path, "is missing") from error


def check_hashes(folder: Path) -> None:
    for path, (_, sha256) in _sealed_files(folder).items():
        try:
            if file_sha256(path) != sha256:
                raise StoreDamaged(path, "has changed")
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.EIO):  # a denied read is no damage
                raise
            raise StoreDamaged(path, "cannot be read") from error
