"""Find the video files under a source, and name them."""

import errno
import os
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from shotseek.extractors import dvd
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.subtitles import SUFFIXES
from shotseek.pipeline.sources import v3c
from shotseek.pipeline.sources.derived import is_derived

EXTENSIONS = frozenset(
    ".264 .265 .3g2 .3gp .3gpp .amv .asf .avi .dav .divx .dv .dvr-ms .f4v .flv .gif .h264 .h265 "  # noqa: SIM905
    ".hevc .ivf .m1v .m2p .m2t .m2ts .m2v .m4v .mjpeg .mjpg .mkv .mod .mov .mp4 .mpe .mpeg .mpg "
    ".mpv .mts .mxf .nut .obu .ogg .ogm .ogv .qt .rm .rmvb .tod .ts .vob .vro .webm .wmv .wtv "
    ".y4m .360 .insv .osv".split()
)
CAMERA_RAW = (".ari", ".arx", ".braw", ".cine", ".crm", ".mcraw", ".mlv", ".nev", ".r3d", ".zraw")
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


@dataclass
class Listing:
    """What one walk of a source found. The keys are paths under `root`, and the values reasons."""

    root: Path
    paths: list[Path] = field(default_factory=list)  # of the video files
    subtitles: list[Path] = field(default_factory=list)
    unreachable: dict[str, str] = field(default_factory=dict)  # folders
    hollow: dict[str, str] = field(default_factory=dict)  # the same, if they ever held videos
    passed_over: dict[str, str] = field(default_factory=dict)

    def relative(self, path: str | Path) -> str:
        return os.fspath(path).removeprefix(os.fspath(self.root)).lstrip("/")


def list_source(source: Path) -> Listing:
    if not source.exists():
        raise InputError(f"The source {source} does not exist.")
    listing = _single(source) if source.is_file() else _walk(source)
    if not listing.paths:
        found = [*listing.unreachable.items(), *listing.passed_over.items()]
        why = f" ({printable(found[0][0]) or 'it'} {found[0][1]})" if found else ""
        raise InputError(f"There are no video files in {source}{why}.")
    return listing


def _single(video: Path) -> Listing:
    listing = Listing(video.parent, [video])
    with suppress(OSError):
        listing.subtitles = [p for p in video.parent.iterdir() if p.suffix.lower() in SUFFIXES]
    return listing


def _walk(source: Path) -> Listing:
    """Links are followed last, so that a folder of the source goes by its own name."""
    listing, seen = Listing(source), set()
    found: list[str] = []
    folders = deque([str(source)])
    while folders:
        folder = folders.popleft()
        try:
            if (real := os.path.realpath(folder)) in seen:
                continue
            seen.add(real)
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
            is_v3c = v3c.is_root(Path(folder))
        except OSError as error:
            listing.unreachable[listing.relative(folder)] = f"cannot be listed: {error.strerror}"
            continue
        if is_v3c:  # its other folders hold a million pictures
            entries = [entry for entry in entries if entry.name == "videos"]
        if all(entry.name[0] == "." for entry in entries):
            listing.hollow[listing.relative(folder)] = "is empty, as if its drive is not mounted"
        for entry in entries:
            if _is_litter(entry.name.lower()):
                continue
            if not os.path.isdir(entry.path) if entry.is_symlink() else not entry.is_dir():
                if dvd.is_menu(entry.name):
                    listing.passed_over[listing.relative(entry.path)] = "is a DVD's menu"
                elif not _is_video(folder, entry.name):
                    _note_other_file(entry, listing)
                elif not (dvd.is_part(entry.name) and dvd.is_later_part(Path(entry.path))):
                    found.append(entry.path)
            elif is_derived(entry.path):
                listing.passed_over[listing.relative(entry.path)] = "holds proxies or renders"
            else:
                (folders.append if entry.is_symlink() else folders.appendleft)(entry.path)
    listing.paths = [Path(each) for each in sorted(found, key=lambda path: path.split("/"))]
    return listing


def _note_other_file(entry: os.DirEntry[str], listing: Listing) -> None:
    if entry.name.lower().endswith(tuple(SUFFIXES)):
        listing.subtitles.append(Path(entry.path))
    elif entry.name.lower().endswith(CAMERA_RAW):
        listing.passed_over[listing.relative(entry.path)] = "is in a camera's raw format"
    elif entry.is_symlink():
        try:
            entry.stat()
        except OSError as error:
            may_be_a_file = "." in entry.name or error.errno == errno.ELOOP
            where = listing.hollow if may_be_a_file else listing.unreachable
            where[listing.relative(entry.path)] = (
                f"is a link to {printable(os.readlink(entry.path))}, which cannot be reached"
            )


def _is_litter(name: str) -> bool:
    return name[0] == "." or name in LITTER or name.endswith(PARTIAL_DOWNLOAD)


def _is_video(folder: str, name: str) -> bool:
    """The extension decides, unless other kinds of file share it.

    A file that leaves a doubt counts, so that it is reported and not lost without a word.
    """
    extension = os.path.splitext(name)[1].lower()
    if extension not in EXTENSIONS:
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


def video_ids(paths: Sequence[str], published: Mapping[str, str] | None = None) -> list[str]:
    """Each path without its extension, which is kept only where two ids would otherwise collide.

    The paths start from the source. `published` has the ids that some of them already go by.
    """
    ids: dict[str, str] = {}
    taken: set[str] = set()
    for path in paths:
        if (id_ := printable((published or {}).get(path, ""))) and id_ not in taken:
            ids[path] = id_
            taken.add(id_)
    full = {path: printable(path) for path in paths if path not in ids}
    bare = {path: os.path.splitext(name)[0] for path, name in full.items()}
    uses = Counter([*bare.values(), *(name for path, name in full.items() if name != bare[path])])
    for path, short in bare.items():
        id_ = short if uses[short] == 1 and short not in taken else full[path]
        while id_ in taken:  # as when two names differ only in how their accents are written
            id_ += "~"
        ids[path] = id_
        taken.add(id_)
    return [ids[path] for path in paths]


def printable(name: str) -> str:
    """A file name need not be text; an id must be, with accents as keyboards write them."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))
