"""A store on disk, and what its log says that it holds."""

import json
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from shotseek.pipeline.common.digests import DigestCache
from shotseek.pipeline.common.errors import StoreBusy, StoreDamaged, StoreError
from shotseek.pipeline.store.checkpoints import save_checkpoint
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.history import History
from shotseek.pipeline.store.locks import Lock, share, take
from shotseek.pipeline.store.log import Entry, Log, numbers_in, write_once
from shotseek.pipeline.store.reading import ColumnReader, SegmentReader, open_segment
from shotseek.pipeline.store.recovery import caught_up
from shotseek.pipeline.store.seals import check_sizes
from shotseek.pipeline.store.segments import Segment, SegmentWriter

FORMAT = 2
MARKER = "shotseek.json"
FOLDERS = ("log", "tmp", "locks")
WORK = "work"  # users' own work, which nothing can make again: no run or upkeep touches it
CHECKPOINT_COMMITS = 100  # within a long run; there is also one at the end of each


def _check_marker_is_not_lost(path: Path) -> None:
    if numbers_in(path / "log") and not (path / MARKER).exists():
        raise StoreError(
            f"The store is damaged: {path / MARKER} is missing. Restore it, or write it anew: "
            f"it holds only {json.dumps({'format': FORMAT})}."
        )


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            is_newer = (version := json.loads((path / MARKER).read_bytes())["format"]) > FORMAT
        except (FileNotFoundError, NotADirectoryError):
            _check_marker_is_not_lost(path)
            raise StoreError(
                f"{path} is not a shotseek store: it has no {MARKER}. `shotseek index` makes one."
            ) from None
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(f"The store is damaged: {path / MARKER} is unreadable.") from error
        if is_newer:
            raise StoreError(f"{path} has format {version}, which needs a newer shotseek.")
        self._format, self.log = version, Log(path)
        self._history, self._follows_log = History(), True
        self._segments: dict[Segment, SegmentReader] = {}
        self._columns: dict[ColumnSpec, ColumnReader] = {}

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / MARKER).exists()

    @classmethod
    def check_creatable(cls, path: Path) -> None:
        if path.exists():
            ours = (*FOLDERS, MARKER, WORK, "lost+found")
            is_taken = not path.is_dir() or any(
                entry.name not in ours and entry.name[0] != "." for entry in path.iterdir()
            )
            if is_taken and not cls.exists(path):  # asked last, as another run may be making it
                _check_marker_is_not_lost(path)
                raise StoreError(f"{path} is neither a shotseek store nor an empty folder.")

    @classmethod
    def open_or_create(cls, path: Path) -> "Store":
        cls.check_creatable(path)
        if cls.exists(path):
            cls(path)  # a newer format is refused before anything is written
        for name in FOLDERS:
            (path / name).mkdir(parents=True, exist_ok=True)
        if not cls.exists(path):
            write_once(path / MARKER, {"format": FORMAT}, path / "tmp")
        store = cls(path)
        if store._format < FORMAT:  # nothing stored changes, but what is added needs this version
            with store.draft() as draft:
                write_once(draft / MARKER, {"format": FORMAT}, draft)
                (draft / MARKER).replace(path / MARKER)
        return store

    @property
    def history(self) -> History:
        if self._follows_log:
            self._history = caught_up(self._history, self.log, self.path)
        return self._history

    def snapshot(self) -> "Store":
        """The store as it is now, blind to later commits."""
        view = Store(self.path)
        view._history, view._follows_log = view.history, False
        return view

    def _lock_file(self, name: str) -> Path:
        for folder in FOLDERS:  # git and some archivers leave empty folders out
            (self.path / folder).mkdir(exist_ok=True)
        return self.path / "locks" / name

    def lock_for_writing(self, wait: bool = False) -> Lock:
        """Whoever publishes, retires or deletes anything holds this."""
        if not (turn := take(self._lock_file("run"), wait)):
            raise StoreBusy(f"Another run is writing to {self.path}.")
        return turn

    def shut_out_writers(self) -> Lock | None:
        """None while any process has a draft, or something sealed but not yet committed."""
        return take(self._lock_file("writing"))

    def _as_writer(self) -> Lock:
        return share(self._lock_file("writing"), create=True)

    def commit(self, entry: Entry) -> None:
        with self._as_writer():
            number = self.log.append(entry)
        if number % CHECKPOINT_COMMITS == 0:
            Store(self.path).checkpoint()  # another thread may be reading our own history

    def checkpoint(self) -> None:
        """The log holds as much, so nothing is lost if this fails."""
        with suppress(OSError, StoreError), self._as_writer():
            save_checkpoint(self.path, self.history)

    def unused_name(self) -> Path:
        return self.path / "tmp" / secrets.token_hex(8)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder on the store's file system, gone afterwards unless it was moved."""
        with self._as_writer():
            (folder := self.unused_name()).mkdir()
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def writing(
        self,
        columns: Iterable[ColumnSpec],
        damage: Mapping[str, str] | None = None,
        replacing: Sequence[Segment] = (),
    ) -> Iterator[dict[ColumnSpec, SegmentWriter]]:
        """A new segment for each column. One commit adds all, and `damage` as it is by then."""
        with ExitStack() as drafts:
            writers = {
                column: SegmentWriter(column, self.path, drafts.enter_context(self.draft()))
                for column in columns
            }
            yield writers
            sealed = [asdict(each) for writer in writers.values() if (each := writer.seal())]
            if sealed or replacing:
                retired = [segment.path for segment in replacing]
                entry = {"segments": sealed, "damage": damage, "retired": retired}
                self.commit({field: value for field, value in entry.items() if value})

    def size(self) -> int:
        """The bytes of all that `gc` could take or add to."""
        folders = ("segments", "generations", "models", "tmp", "log", "checkpoints")
        sizes = {}  # by inode, since generations share files
        for path in (path for name in folders for path in self.path.glob(f"{name}/**/*")):
            with suppress(FileNotFoundError):  # a draft of a worker that outlived its run
                if path.is_file():
                    status = path.stat()
                    sizes[status.st_ino] = status.st_size
        return sum(sizes.values())

    def model_folder(self, model_id: str) -> Path:
        return self.path / "models" / model_id

    def named_models(self) -> set[str]:
        """The ids of the trained models that the settings name."""
        return {id_ for id_ in (self.latest("settings") or {}).get("models", {}).values() if id_}

    def video_digests(self) -> DigestCache:
        return DigestCache(self.path / "cache" / "videos.json")

    def latest(self, field: str) -> Any:
        """The value of `field` in the last commit that has it, or None."""
        return self.history.latest.get(field)

    def check(self, folder: Path) -> None:
        """Before a sealed folder is read: its files' sizes, and what `verify` last found."""
        if folder.relative_to(self.path).as_posix() in self._history.latest.get("faulty", ()):
            raise StoreDamaged(folder, "failed `shotseek verify`")
        check_sizes(folder)

    def feature_columns(self) -> list[ColumnSpec]:
        """In the order of their first commits."""
        return [column for column in self.history.segments if column.kind == "features"]

    def segment(self, segment: Segment) -> SegmentReader:
        if segment not in self._segments:
            self.check(self.path / segment.path)
            self._segments[segment] = open_segment(self.path / segment.path)
        return self._segments[segment]

    def column(self, column: ColumnSpec) -> ColumnReader:
        """The column as committed so far."""
        segments = [self.segment(each) for each in self.history.segments.get(column, ())]
        if column not in self._columns or self._columns[column].segments != segments:
            self._columns[column] = ColumnReader(column, segments)
        return self._columns[column]

    def damage(self) -> Mapping[str, str]:
        """What was wrong with each video that could be read only in part, by its key."""
        return self.history.video_damage
