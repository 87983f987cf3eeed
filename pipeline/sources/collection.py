"""A source's videos, each with its id, its content's hash and the origin of its shots."""

import os
from collections import Counter
from collections.abc import Callable, Container, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from shotseek.extractors.frames import Span
from shotseek.extractors.remote import RemotePath
from shotseek.pipeline.common.choices import ShotMode
from shotseek.pipeline.common.digests import DigestCache, Keys, file_stamp, fingerprint, keys_of
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.common.reports import Problem
from shotseek.pipeline.sources import v3c
from shotseek.pipeline.sources.files import Listing, list_source, printable, video_ids
from shotseek.pipeline.sources.sidecars import match_subtitles
from shotseek.pipeline.store.origin import PREFIX_END, Origin, prefix_of
from shotseek.pipeline.store.shot_table import UNREADABLE, content_key

HASHING_THREADS = 4
SECONDS_BETWEEN_SAVES = 30  # hashing V3C1 takes hours, which a kill must not cost


@dataclass(frozen=True)
class SourceVideo:
    id: str
    path: Path
    stamp: str  # of the file when it was hashed
    sha256: str
    shots: Sequence[Span] | Literal["detect", "whole"]
    title: str | None = None
    sidecars: tuple[tuple[Path, str], ...] = ()  # each with its content key

    @cached_property
    def key(self) -> str:
        """Stays the same when the file moves."""
        return fingerprint([self.sha256, self.shots])

    def is_unchanged(self) -> bool:
        with suppress(OSError):
            return file_stamp(self.path) == self.stamp
        return False

    def has_changed(self) -> bool:
        """False also while that cannot be told, as when its server does not answer."""
        try:
            return file_stamp(self.path) != self.stamp
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)

    def shot_ids(self, count: int) -> list[str]:
        if self.shots == "whole":
            return [self.id]
        prefix = self.id if self.shots == "detect" else f"shot{self.id}"
        return [f"{prefix}_{number}" for number in range(1, count + 1)]

    def content_keys(self, spans: Sequence[Span]) -> Keys:
        return keys_of(f"{self.sha256} {start:.6f} {end:.6f}" for start, end in spans)


@dataclass(frozen=True)
class SourceFile:
    """A video's file before it is read."""

    id: str
    path: Path
    v3c_root: Path | None
    sidecars: Sequence[Path] = ()


@dataclass(frozen=True)
class Unread(Problem):
    """A failure that says nothing of the video, such as a disk's."""


@dataclass
class Collection:
    videos: list[SourceVideo] = field(default_factory=list)
    failed: list[Problem] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)  # ids of files that changed during the run
    unread: set[str] = field(default_factory=set)  # ids of the failed that may be sound
    unhashed: dict[str, SourceFile] = field(default_factory=dict)  # by id
    listing: Listing | None = None

    def add(self, result: SourceVideo | Problem) -> None:
        if isinstance(result, SourceVideo):
            self.videos.append(result)
            self.unhashed.pop(result.id, None)
            return
        self.failed.append(Problem(result.video, result.reason))
        self.unhashed.pop(result.video, None)
        if isinstance(result, Unread):
            self.unread.add(result.video)

    def sort(self) -> None:
        if listing := self.listing:
            self.videos.sort(key=lambda video: listing.names[video.path].split("/"))

    def put_off_changed(self, keys: Container[str] = ()) -> None:
        """Move to `waiting` the videos that changed since they were hashed, or have these keys."""
        changed = {v.id for v in self.videos if v.key in keys or not v.is_unchanged()}
        self.waiting += sorted(changed)
        self.videos = [video for video in self.videos if video.id not in changed]

    def set_aside(self, reasons: Mapping[str, str], passing: Container[str] = ()) -> None:
        """Move the videos with these keys to `failed`. Those of `passing` may yet be sound."""
        for video in self.videos:
            if video.key in reasons:
                self.failed.append(Problem(video.id, reasons[video.key]))
                if video.key in passing:
                    self.unread.add(video.id)
        self.videos = [video for video in self.videos if video.key not in reasons]

    def origin(self, damage: Mapping[str, str]) -> Origin:
        sources = list(self.listing.sources) if self.listing else []
        return Origin(
            source=sources[0].root if sources else None,
            sources=sources,
            failed=sorted(self.failed, key=lambda problem: problem.video),
            damaged=[Problem(v.id, damage[v.key]) for v in self.videos if v.key in damage],
        )


def check_mode(listing: Listing, mode: ShotMode) -> None:
    if mode == "msb" and not listing.offline and not any(map(v3c.root_of, listing.paths)):
        place = listing.sources[0].place
        raise InputError(f"--shots msb needs V3C's layout, but {place} lacks videos/ or msb/.")


def name_files(listing: Listing, published: Mapping[str, str] | None = None) -> Collection:
    """With every file still unhashed. `published` has the ids that paths already go by."""
    paths = listing.paths
    v3c_roots = [v3c.root_of(path) for path in paths]
    ids = _ids(listing, v3c_roots, published or {})
    uses, collection = Counter(ids), Collection(listing=listing)
    subtitles = match_subtitles(paths, listing.subtitles) if listing.subtitles else {}
    for path, id_, v3c_root in zip(paths, ids, v3c_roots, strict=True):
        if uses[id_] > 1:
            reason = f"{printable(str(path))} is one of {uses[id_]} files with this id."
            collection.add(Problem(id_, reason))
        elif path in listing.unsettled:
            collection.waiting.append(id_)
        else:
            info = [v3c.info_of(v3c_root, path.stem)] if v3c_root else []
            sidecars = subtitles.get(path, []) + info
            collection.unhashed[id_] = SourceFile(id_, path, v3c_root, sidecars)
    return collection


def _ids(
    listing: Listing, v3c_roots: Sequence[Path | None], published: Mapping[str, str]
) -> list[str]:
    """V3C's videos keep their official ids in any source, unless another source had those first."""
    sources, names = listing.sources, list(listing.names.values())
    by_prefix = {source.prefix: source for source in sources}
    owners = {id_: prefix_of(name, sources) for name, id_ in published.items()}
    ids = video_ids(names, published, [id_ for id_, prefix in owners.items() if prefix])
    for at, (path, name) in enumerate(listing.names.items()):
        prefix = prefix_of(name, sources)
        if v3c_roots[at]:
            stem = printable(path.stem)
            own = f"{by_prefix[prefix].name}{PREFIX_END}{stem}"
            is_free = published.get(name) != own and owners.get(stem, prefix) == prefix
            ids[at] = stem if is_free else own
        owners.setdefault(ids[at], prefix)
    return ids


def _read(
    file: SourceFile, mode: ShotMode, sha256: Callable[[Path, str], str | None]
) -> SourceVideo | Problem | None:
    """None if `sha256` gives none."""
    try:
        if not file.path.is_file():
            return Unread(file.id, "is not a regular file, or is a link to nothing")
        if not (digest := sha256(file.path, stamp := file_stamp(file.path))):
            return None
        shots = _shots(mode, file.path.stem, file.v3c_root)
        title = v3c.read_title(file.v3c_root, file.path.stem) if file.v3c_root else None
        sidecars = [(p, _sidecar_key(p, sha256)) for p in file.sidecars if _is_file(p)]
        if not all(key for _, key in sidecars):
            return None
        return SourceVideo(file.id, file.path, stamp, digest, shots, title, tuple(sidecars))
    except InputError as error:
        cause = error.__context__  # of its list of shots
        may_pass = isinstance(cause, OSError) and not isinstance(cause, FileNotFoundError)
        return (Unread if may_pass else Problem)(file.id, str(error))
    except OSError as error:
        return Unread(file.id, f"cannot be read: {error.strerror}")


def _is_file(path: Path) -> bool:
    return path.is_file() if isinstance(path, RemotePath) else os.path.isfile(path)


def _sidecar_key(path: Path, sha256: Callable[[Path, str], str | None]) -> str:
    """Empty if `sha256` gives none. One that cannot be read must not cost its video."""
    try:
        return content_key(sha256(path, file_stamp(path)) or "")
    except OSError:
        return UNREADABLE


def recall_hashes(collection: Collection, mode: ShotMode, digests: DigestCache) -> None:
    """Take up the files that are unchanged since they were last hashed."""
    for file in list(collection.unhashed.values()):
        if result := _read(file, mode, digests.recall):
            collection.add(result)


def hash_files(
    files: Sequence[SourceFile], mode: ShotMode, digests: DigestCache | None, keep_hashes: bool
) -> Generator[SourceVideo | Problem, None, None]:
    """With no `digests` the files are not read, and their paths stand in for their hashes."""
    sha256 = digests.sha256 if digests else lambda path, stamp: str(path)
    pool = ThreadPoolExecutor(HASHING_THREADS)
    try:
        for result in pool.map(lambda file: _read(file, mode, sha256), files):
            assert result
            yield result
            if digests and keep_hashes:
                digests.save(SECONDS_BETWEEN_SAVES)
    finally:
        pool.shutdown(cancel_futures=True)


def hash_all(
    collection: Collection, mode: ShotMode, digests: DigestCache | None, keep_hashes: bool = False
) -> None:
    files = list(collection.unhashed.values())
    with (
        Progress("Hashing", len(files), "files") as progress,
        closing(hash_files(files, mode, digests, keep_hashes)) as results,
    ):
        for result in results:
            collection.add(result)
            progress.advance()
    collection.sort()
    collection.put_off_changed()


def read_collection(
    source: Path, mode: ShotMode, digests: DigestCache | None, keep_hashes: bool = False
) -> Collection:
    """All of a source at once, with no regard to any store."""
    check_mode(listing := list_source(source), mode)
    collection = name_files(listing)
    hash_all(collection, mode, digests, keep_hashes)
    return collection


def _shots(
    mode: ShotMode, video_id: str, v3c_root: Path | None
) -> Sequence[Span] | Literal["detect", "whole"]:
    if mode == "detect" or mode == "whole":
        return mode
    if v3c_root:
        return tuple(v3c.read_shots(v3c_root, video_id))
    if mode == "msb":
        raise InputError("lies outside V3C's videos/ folder, so it has no msb file")
    return "detect"
