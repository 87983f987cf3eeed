"""Make a folder appear whole or not at all, with a seal that says what it holds."""

import errno
import json
import os
import shutil
from pathlib import Path

from pipeline.digests import file_sha256
from pipeline.errors import StoreError

SEAL = "seal.json"


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def seal_and_move(draft: Path, target: Path) -> None:
    """If another writer got to `target` first, its folder stands."""
    files = {
        path.relative_to(draft).as_posix(): {
            "size": path.stat().st_size,
            "sha256": file_sha256(path),
        }
        for path in sorted(draft.rglob("*"))
        if path.is_file()
    }
    (draft / SEAL).write_text(json.dumps({"files": files}))
    for path in (*draft.rglob("*"), draft):
        sync(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.rename(target)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
        shutil.rmtree(draft)
    sync(target.parent)
    sync(target.parent.parent)


def check_sizes(folder: Path) -> None:
    """Zarr reads a missing chunk as zeros, so no folder is read before it passes this."""
    name = SEAL
    try:
        for name, sealed in json.loads((folder / SEAL).read_bytes())["files"].items():
            if (folder / name).stat().st_size != sealed["size"]:
                raise StoreError(f"The store is damaged: {folder / name} has changed size.")
    except (FileNotFoundError, ValueError) as error:
        raise StoreError(
            f"The store is damaged: {folder / name} is missing or unreadable."
        ) from error
