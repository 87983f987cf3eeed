"""Find the video files under a source, and name them."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pipeline.collections import v3c
from pipeline.errors import InputError

EXTENSIONS = frozenset(
    ".264 .265 .3g2 .3gp .3gpp .amv .asf .avi .dav .divx .dv .dvr-ms .f4v .flv .gif .h264 .h265 "  # noqa: SIM905
    ".hevc .ivf .m1v .m2p .m2t .m2ts .m2v .m4v .mjpeg .mjpg .mkv .mod .mov .mp4 .mpe .mpeg .mpg "
    ".mpv .mts .mxf .nut .obu .ogg .ogm .ogv .qt .rm .rmvb .tod .ts .vob .vro .webm .wmv .wtv "
    ".y4m".split()
)
ALSO_SOURCE_CODE = (".mod", ".mts", ".ts")  # go.mod and TypeScript
# The first page of an Ogg stream that is Theora, VP8, Dirac or OGM video
OGG_VIDEO = re.compile(rb"\x80theora|OVP80|BBCD|\x01video")
HEAD_BYTES = 1024
# Besides hidden folders: what macOS, Windows and file servers leave on disks, in lower case.
LITTER = frozenset(
    {
        *("__macosx", "network trash folder", "temporary items", "lost+found"),
        *("$recycle.bin", "recycler", "recycled", "system volume information"),
        *("@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "~snapshot"),
    }
)
# A download in progress: Safari keeps the file under its final name in such a folder.
PARTIAL_DOWNLOAD = ".download"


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
        if (real := folder.resolve()) in seen:  # a link to a folder above, or a second way to one
            folders.clear()
            continue
        seen.add(real)
        if v3c.is_root(folder):  # its other folders hold a million pictures
            folders[:] = ["videos"]
            continue
        folders[:] = sorted(each for each in folders if not _is_litter(each.lower()))
        found += [folder / each for each in files if _is_video(name, each)]
    return found


def _is_litter(folder: str) -> bool:
    return folder[0] == "." or folder in LITTER or folder.endswith(PARTIAL_DOWNLOAD)


def _is_video(folder: str, name: str) -> bool:
    """The extension decides, unless other kinds of file share it.

    A file that leaves a doubt counts, so that it is reported and not lost without a word.
    """
    extension = os.path.splitext(name)[1].lower()
    if name[0] == "." or extension not in EXTENSIONS:
        return False
    if extension in ALSO_SOURCE_CODE:
        head = _head(os.path.join(folder, name))
        return not head or bool(re.search(rb"[\x00-\x08\xff]", head))
    if extension == ".ogg":
        head = _head(os.path.join(folder, name))
        return not head.startswith(b"OggS") or bool(OGG_VIDEO.search(head))
    return True


def _head(path: str) -> bytes:
    if os.path.isfile(path):  # opening a pipe would wait for ever
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            return file.read(HEAD_BYTES)
    return b""


def video_ids(relative_paths: Sequence[Path]) -> list[str]:
    """Each path without its extension, which is kept only where two ids would otherwise collide."""
    full = [printable(path.as_posix()) for path in relative_paths]
    bare = [printable(path.with_suffix("").as_posix()) for path in relative_paths]
    uses = Counter(bare + [name for name, short in zip(full, bare, strict=True) if name != short])
    return [short if uses[short] == 1 else name for name, short in zip(full, bare, strict=True)]


def printable(name: str) -> str:
    """A file name need not be text; an id must be."""
    return os.fsencode(name).decode(errors="backslashreplace")
