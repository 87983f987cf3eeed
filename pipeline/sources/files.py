"""Find the video files under a source, and name them."""

import errno
import os
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from shotseek.extractors import dvd
from shotseek.operating_system import is_address
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.subtitles import SUFFIXES
from shotseek.pipeline.sources import drives, v3c
from shotseek.pipeline.sources.derived import is_derived
from shotseek.pipeline.sources.exclusions import Exclusions
from shotseek.pipeline.sources.source import Entry, Source, forget_listings, source_at
from shotseek.pipeline.store.origin import SourceRecord

EXTENSIONS = frozenset(
    ".264 .265 .3g2 .3gp .3gpp .amv .asf .avi .dav .divx .dv .dvr-ms .f4v .flv .gif .h264 .h265 "  # noqa: SIM905
    ".hevc .ivf .m1v .m2p .m2t .m2ts .m2v .m4v .mjpeg .mjpg .mkv .mod .mov .mp4 .mpe .mpeg .mpg "
    ".mpv .mts .mxf .nut .obu .ogg .ogm .ogv .qt .rm .rmvb .tod .ts .vob .vro .webm .wmv .wtv "
    ".y4m .360 .insv .osv".split()
)
CAMERA_RAW = (".ari", ".arx", ".braw", ".cine", ".crm", ".mcraw", ".mlv", ".nev", ".r3d", ".zraw")
OF_INTEREST = frozenset({*EXTENSIONS, *SUFFIXES, *CAMERA_RAW})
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
    """What one walk of a store's sources found. Text keys are paths in the store."""

    sources: list[SourceRecord]
    names: dict[Path, str] = field(default_factory=dict)  # each video file's path in the store
    subtitles: list[Path] = field(default_factory=list)
    unreachable: dict[str, str] = field(default_factory=dict)  # folders, with the reasons
    hollow: dict[str, str] = field(default_factory=dict)  # the same, if they ever held videos
    passed_over: dict[str, str] = field(default_factory=dict)
    excluded: list[str] = field(default_factory=list)  # those of them that the user left out
    offline: dict[str, str] = field(default_factory=dict)  # sources, by their prefixes
    exclusions: list[str] = field(default_factory=list)
    moved: list[tuple[SourceRecord, SourceRecord]] = field(default_factory=list)  # from and to
    unsettled: set[Path] = field(default_factory=set)  # files that may still be growing

    @classmethod
    def joined(cls, listings: Iterable["Listing"]) -> "Listing":
        whole = cls([])
        for listing in listings:
            for name, part in vars(listing).items():
                ours = getattr(whole, name)
                (ours.extend if isinstance(ours, list) else ours.update)(part)
        return whole

    @property
    def paths(self) -> list[Path]:
        return list(self.names)

    @property
    def advice(self) -> list[str]:
        away = (source for source in self.sources if source.prefix in self.offline)
        return [drives.advice(source, self.offline[source.prefix]) for source in away]

    def relative(self, path: Path) -> str:
        return self.names[path]


def list_source(source: Path) -> Listing:
    """With no regard to any store."""
    forget_listings()
    if not (listing := walk(SourceRecord.only(str(source)))).names:
        raise InputError(absence(listing))
    return listing


def absence(listing: Listing) -> str:
    """Why the listing of one source has no videos."""
    [source] = listing.sources
    trouble = listing.offline.get(source.prefix)
    if trouble == drives.OTHER:
        return (
            f"{source.place} holds other videos than it did, as another drive would, so nothing "
            "was removed: connect the right one, index this one too with --add-source, or name "
            "it with --allow-removal to replace them."
        )
    found = [*listing.unreachable.items(), *listing.passed_over.items()]
    why = f" ({printable(found[0][0])} {found[0][1]})" if found else ""
    if trouble == drives.MISSING:
        said = f"The source {source.place} does not exist"
    elif trouble and trouble.startswith("cannot"):
        said = f"The source {source.place} {trouble}"
    else:
        said = f"There are no video files in {source.place}{why}"
    if not (trouble and source.videos):
        return f"{said}."
    advice = "" if is_address(source.place) else ": connect its drive, or name its new place"
    return f"{said}, so nothing was removed{advice}."


def walk(record: SourceRecord, exclusions: Exclusions | None = None) -> Listing:
    """One that cannot be listed at all is offline."""
    source = source_at(record.place)
    try:
        file = source.single_file(record.place)
        root = str(file.parent) if file else record.place
        listing = Listing([replace(record, root=root, mark=drives.mark_of(root))])
        if file:
            _single(file, listing)
        else:
            _Walk(source, listing, exclusions or Exclusions()).run()
        return listing
    except (FileNotFoundError, NotADirectoryError):
        return Listing([record], offline={record.prefix: drives.MISSING})
    except OSError as error:
        return Listing([record], offline={record.prefix: f"cannot be listed: {error.strerror}"})


def _single(video: Path, listing: Listing) -> None:
    listing.names[video] = listing.sources[0].prefix + video.name
    with suppress(FileNotFoundError, PermissionError):
        listing.subtitles = [p for p in video.parent.iterdir() if p.suffix.lower() in SUFFIXES]


class _Walk:
    def __init__(self, source: Source, listing: Listing, exclusions: Exclusions) -> None:
        self._source, self._listing, self._exclusions = source, listing, exclusions
        [self._record] = listing.sources
        self._videos: list[str] = []

    def _under_root(self, path: str) -> str:
        return path.removeprefix(self._record.root).lstrip("/")

    def _name(self, path: str) -> str:
        return self._record.prefix + self._under_root(path)

    def run(self) -> None:
        """Links are followed last, so that a folder of the source goes by its own name."""
        source, listing, seen = self._source, self._listing, set()
        folders = deque([self._record.root])
        while folders:
            folder = folders.popleft()
            try:
                if (real := source.real(folder)) in seen:
                    continue
                seen.add(real)
                entries = sorted(source.scan(folder), key=lambda entry: entry.name)
                is_v3c = v3c.is_root(source.path(folder))
            except OSError as error:
                if folder == self._record.root:
                    raise
                listing.unreachable[self._name(folder)] = f"cannot be listed: {error.strerror}"
                continue
            if is_v3c:  # its other folders hold a million pictures
                entries = [entry for entry in entries if entry.name == "videos"]
            if all(entry.name[0] == "." for entry in entries) and not is_address(folder):
                listing.hollow[self._name(folder)] = "is empty, as if its drive is not mounted"
            for entry in entries:
                if not _is_litter(entry.name.lower()) and self._note(entry):
                    (folders.append if entry.is_symlink() else folders.appendleft)(entry.path)
        for video in sorted(self._videos, key=lambda path: path.split("/")):
            listing.names[source.path(video)] = self._name(video)

    def _note(self, entry: Entry) -> bool:
        """Says whether it is a folder to go into."""
        listing, path = self._listing, entry.path
        is_folder = os.path.isdir(path) if entry.is_symlink() else entry.is_dir()
        extension = os.path.splitext(entry.name)[1].lower()
        if not (is_folder or entry.is_symlink() or extension in OF_INTEREST):
            return False
        if reason := self._exclusions.reason(self._record, self._under_root(path), is_folder):
            listing.excluded.append(self._name(path))
        elif is_folder:
            if not is_derived(path):
                return True
            reason = "holds proxies or renders"
        elif dvd.is_menu(entry.name):
            reason = "is a DVD's menu"
        elif self._is_video(path, extension):
            if not (dvd.is_part(entry.name) and dvd.is_later_part(self._source.path(path))):
                self._videos.append(path)
        elif extension in SUFFIXES:
            listing.subtitles.append(self._source.path(path))
        elif extension in CAMERA_RAW:
            reason = "is in a camera's raw format"
        elif entry.is_symlink():
            self._note_link(entry)
        if reason:
            listing.passed_over[self._name(path)] = reason
        return False

    def _note_link(self, entry: Entry) -> None:
        try:
            os.stat(entry.path)
        except OSError as error:
            may_be_a_file = "." in entry.name or error.errno == errno.ELOOP
            where = self._listing.hollow if may_be_a_file else self._listing.unreachable
            where[self._name(entry.path)] = (
                f"is a link to {printable(os.readlink(entry.path))}, which cannot be reached"
            )

    def _is_video(self, path: str, extension: str) -> bool:
        """The extension decides, unless other kinds of file share it.

        A file that leaves a doubt counts, so that it is reported and not lost without a word.
        """
        if extension in ALSO_SOURCE_CODE:
            head = self._source.head(path, HEAD_BYTES)
            return not head or bool(re.search(rb"[\x00-\x08\xff]", head))
        if extension == ".ogg":
            head = self._source.head(path, HEAD_BYTES)
            return not head.startswith(b"OggS") or bool(OGG_VIDEO.search(head))
        return extension in EXTENSIONS


def _is_litter(name: str) -> bool:
    return name[0] == "." or name in LITTER or name.endswith(PARTIAL_DOWNLOAD)


def video_ids(
    paths: Sequence[str], published: Mapping[str, str] | None = None, reserved: Iterable[str] = ()
) -> list[str]:
    """Each path without its extension, which is kept only where two ids would otherwise collide.

    The paths start from the source. `published` has the ids that some of them already go by, and
    `reserved` those that no other may be given.
    """
    ids: dict[str, str] = {}
    taken: set[str] = set()
    for path in paths:
        if (id_ := printable((published or {}).get(path, ""))) and id_ not in taken:
            ids[path] = id_
            taken.add(id_)
    taken.update(reserved)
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
