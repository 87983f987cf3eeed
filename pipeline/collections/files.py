"""Find the video files under a source, and name them."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pipeline.collections import v3c
from pipeline.errors import InputError

EXTENSIONS = frozenset(
    ".3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .m2t .m2ts .m2v .m4v .mkv .mod .mov .mp4 .mpe "  # noqa: SIM905
    ".mpeg .mpg .mts .mxf .ogg .ogm .ogv .qt .rm .rmvb .tod .ts .vob .webm .wmv .y4m".split()
)
# Besides hidden folders: what macOS, Windows and Synology leave on disks.
LITTER = frozenset(
    {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "lost+found"}
)


def find_videos(source: Path) -> list[Path]:
    if not source.exists():
        raise InputError(f"The source {source} does not exist.")
    found = [source] if source.is_file() else _walk(source)
    if not found:
        raise InputError(f"There are no video files in {source}.")
    return sorted(found)


def _walk(source: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        # Going on would drop that folder's videos from the index without a word.
        raise InputError(f"Cannot list {error.filename}: {error.strerror}.")

    found, seen = [], set()
    for name, folders, files in os.walk(source, onerror=refuse, followlinks=True):
        folder = Path(name)
        if folder.resolve() in seen:  # a link back to a folder above, or a second way to one
            folders.clear()
            continue
        seen.add(folder.resolve())
        if v3c.is_root(folder):  # its other folders hold a million pictures
            folders[:] = ["videos"]
            continue
        folders[:] = sorted(each for each in folders if each[0] != "." and each not in LITTER)
        found += [
            folder / each
            for each in files
            if each[0] != "." and os.path.splitext(each)[1].lower() in EXTENSIONS
        ]
    return found


def video_ids(relative_paths: Sequence[Path]) -> list[str]:
    """Each path without its extension, which is kept only where two ids would otherwise collide."""
    full = [printable(path.as_posix()) for path in relative_paths]
    bare = [printable(path.with_suffix("").as_posix()) for path in relative_paths]
    uses = Counter(bare + [name for name, short in zip(full, bare, strict=True) if name != short])
    return [short if uses[short] == 1 else name for name, short in zip(full, bare, strict=True)]


def printable(name: str) -> str:
    """A file name need not be text; an id must be."""
    return os.fsencode(name).decode(errors="backslashreplace")
