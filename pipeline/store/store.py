"""A store on disk, and what its log says that it holds."""

import json
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pipeline.errors import StoreError
from pipeline.store.columns import ColumnSpec
from pipeline.store.log import Log, write_once
from pipeline.store.reading import ColumnReader
from pipeline.store.segments import Segment, SegmentWriter

FORMAT = 1
MARKER = "shotseek.json"
FOLDERS = ("log", "tmp")


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            version = json.loads((path / MARKER).read_bytes())["format"]
        except (FileNotFoundError, NotADirectoryError):
            raise StoreError(
                f"{path} is not a shotseek store; `shotseek index` makes one."
            ) from None
        except (ValueError, KeyError) as error:
            raise StoreError(f"The store is damaged: {path / MARKER} is unreadable.") from error
        if version > FORMAT:
            raise StoreError(f"{path} has format {version}, which needs a newer shotseek.")
        self.log = Log(path / "log", path / "tmp")
        self._replayed = 0
        self._segments: dict[ColumnSpec, list[Segment]] = defaultdict(list)
        self._damage: dict[str, str] = {}
        self._readers: dict[ColumnSpec, ColumnReader] = {}

    @staticmethod
    def exists(path: Path) -> bool:
        return (path / MARKER).exists()

    @classmethod
    def check_creatable(cls, path: Path) -> None:
        if path.exists() and not cls.exists(path):
            ours = (*FOLDERS, MARKER, "lost+found")
            if not path.is_dir() or any(
                entry.name not in ours and entry.name[0] != "." for entry in path.iterdir()
            ):
                raise StoreError(f"{path} is neither a shotseek store nor an empty folder.")

    @classmethod
    def open_or_create(cls, path: Path) -> "Store":
        cls.check_creatable(path)
        for name in FOLDERS:
            (path / name).mkdir(parents=True, exist_ok=True)
        if not cls.exists(path):
            write_once(path / MARKER, {"format": FORMAT}, path / "tmp")
        return cls(path)

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder on the store's file system, gone afterwards unless it was moved."""
        folder = self.path / "tmp" / uuid.uuid4().hex
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def writing(
        self, columns: Iterable[ColumnSpec], damage: Mapping[str, str] | None = None
    ) -> Iterator[dict[ColumnSpec, SegmentWriter]]:
        """A new segment for each column. One commit adds all, and `damage` as it is by then."""
        with ExitStack() as drafts:
            writers = {
                column: SegmentWriter(column, self.path, drafts.enter_context(self.draft()))
                for column in columns
            }
            yield writers
            if sealed := [asdict(each) for writer in writers.values() if (each := writer.seal())]:
                self.log.append({"segments": sealed, **({"damage": damage} if damage else {})})

    def model_folder(self, model_id: str) -> Path:
        return self.path / "models" / model_id

    def latest(self, field: str) -> Any:
        """The value of `field` in the last commit that has it, or None."""
        return next((entry[field] for entry in self.log.newest_first() if field in entry), None)

    def _replay(self) -> None:
        for number in range(self._replayed + 1, self.log.last_number() + 1):
            entry = self.log.read(number)
            for each in entry.get("segments", ()):
                column = ColumnSpec(**each["column"])
                self._segments[column].append(Segment(column, each["batch"]))
                self._readers.pop(column, None)
            self._damage.update(entry.get("damage", {}))
            self._replayed = number

    def feature_columns(self) -> list[ColumnSpec]:
        """In the order of their first commits."""
        self._replay()
        return [column for column in self._segments if column.kind == "features"]

    def segment_folders(self, column: ColumnSpec) -> list[Path]:
        self._replay()
        return [segment.folder(self.path) for segment in self._segments.get(column, ())]

    def column(self, column: ColumnSpec) -> ColumnReader:
        """The column as committed so far."""
        folders = self.segment_folders(column)
        if column not in self._readers:
            self._readers[column] = ColumnReader(column, folders)
        return self._readers[column]

    def damage(self) -> Mapping[str, str]:
        """What was wrong with each video that could be read only in part, by its key."""
        self._replay()
        return self._damage
