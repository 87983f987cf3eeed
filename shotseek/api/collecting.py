"""Read and change a store's collections."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from shotseek.pipeline.collecting.results import CollectionChange, CollectionContents, Order
from shotseek.pipeline.common.errors import InputError, as_shotseek_errors
from shotseek.pipeline.common.results import Hit, Results

if TYPE_CHECKING:
    from shotseek.pipeline.collecting.editing import Editor
    from shotseek.pipeline.collecting.records import Item
    from shotseek.pipeline.exporting.video_files import VideoFiles


class Collection:
    """A named list of footage, as `OpenStore.collection` gives it. Each call sees it as it is now.

    An item is given by its id, or by its position from 1. While others edit too, use ids.

    Args:
        store: The store's folder.
        video_files: Gives the footage of the generation that is open.
        name: The collection's name, in any letter case, or its id.
        by: Who makes the changes, which tells whose `undo` takes back. By default this user.
    """

    def __init__(
        self, store: Path, video_files: Callable[[], "VideoFiles"], name: str, by: str | None
    ) -> None:
        from shotseek.pipeline.collecting.files import CollectionFiles

        self._files, self._video_files = CollectionFiles(store), video_files
        self._name = name
        self._by = f"user {os.getuid()}" if by is None else ascii(by)

    @contextmanager
    def _editing(self, create: bool = False) -> Iterator["Editor"]:
        from shotseek.pipeline.collecting.editing import Editor
        from shotseek.pipeline.collecting.records import ID

        with as_shotseek_errors(), self._files.changing():
            is_new = create and not ID.fullmatch(self._name) and not self._files.has(self._name)
            record = self._files.new(self._name) if is_new else self._files.read(self._name)
            before = replace(record, items=[*record.items], steps=[*record.steps])
            yield Editor(record, self._by)
            if is_new or record != before:
                self._files.write(record)
        self._name = record.id  # so that this follows a rename

    @as_shotseek_errors()
    def read(self, *, check_files: bool = True) -> CollectionContents:
        """Give its items, each with what has become of its footage.

        Args:
            check_files: Whether to find out too which of their videos cannot be read.
        """
        from shotseek.pipeline.collecting.footage import as_they_are
        from shotseek.pipeline.collecting.undoing import last_step

        record = self._files.read(self._name)
        items = as_they_are(self._video_files(), record.items, check_files)
        words = step.words if (step := last_step(record, self._by)) else None
        return CollectionContents(record.id, record.name, record.revision, list(items), words)

    def hits(self) -> list[Hit]:
        """Give its footage for `export`, with notes and queries. What is gone is only logged."""
        from shotseek.pipeline.common.progress import log
        from shotseek.pipeline.formats.hit_tables import annotated

        contents, hits = self.read(check_files=False), []
        for number, item in enumerate(contents, start=1):
            if item.gone:
                log.warning("Number %d of %s is left out. %s", number, contents.name, item.reason)
            else:
                hits.append(annotated(item.hit, {"note": item.note, "query": item.query}))
        return hits

    def create(self) -> CollectionChange:
        """Make it, with no items. Its name must be free."""
        with self._files.changing():
            self._files.write(record := self._files.new(self._name))
        return CollectionChange(record.info(), [], f"Made {record.name}.")

    @as_shotseek_errors()
    def add(
        self,
        shots: Hit | str | Iterable[Hit | str],
        *,
        note: str = "",
        query: str = "",
        check: bool = True,
    ) -> CollectionChange:
        """Add shots at its end, and make it if need be. Footage that it has is not added again.

        Args:
            shots: A search's results, hits, shots' ids or references, or one of those.
            note: For each of them. By default a hit's own column `note`, if it has one.
            query: The query that found them. By default that of the results, or a hit's column.
            check: If False, hits are kept as they are, even if the store lacks their footage.
        """
        from shotseek.pipeline.collecting import editing, footage

        query = query or (shots.query if isinstance(shots, Results) else "")
        items: list[Item] = []
        for pick in [shots] if isinstance(shots, Hit | str) else shots:
            if check or isinstance(pick, str):
                items += footage.items_of(self._video_files(), pick, note, query)
            else:
                items.append(footage.as_item(pick, note, query))
        with self._editing(create=True) as editor:
            ids, new = editor.add(items)
        had = f", which had {len(ids) - new:,} already" if new < len(ids) else ""
        summary = f"Added {editing.shots(new)} to {editor.record.name}{had}."
        return CollectionChange(editor.record.info(), ids, summary)

    def remove(self, items: str | int | Iterable[str | int]) -> CollectionChange:
        """Take items out. An id that it does not have is passed over.

        Args:
            items: Their ids or positions, or one of those.
        """
        from shotseek.pipeline.collecting.editing import shots

        with self._editing() as editor:
            ids = editor.remove([items] if isinstance(items, str | int) else items)
        summary = f"Removed {shots(len(ids))} from {editor.record.name}."
        return CollectionChange(editor.record.info(), ids, summary)

    def move(
        self,
        item: str | int,
        to: int | None = None,
        *,
        before: str | int | None = None,
        after: str | int | None = None,
    ) -> CollectionChange:
        """Move an item to a position, or beside another item.

        Args:
            item: Its id or position.
            to: The position that it is to have, from 1.
            before: Or the item that is to follow it.
            after: Or the item that it is to follow.
        """
        with self._editing() as editor:
            id_ = editor.move(item, to, before, after)
        summary = f"It is now number {editor.record.order.index(id_) + 1}."
        return CollectionChange(editor.record.info(), [id_], summary)

    @as_shotseek_errors()
    def sort(self, order: Order = "video") -> CollectionChange:
        """Put its items in order.

        Args:
            order: By `video` and time, by the date `recorded`, by `score`, or as they were `added`.
        """
        from shotseek.pipeline.collecting.footage import sort_key

        if order not in get_args(Order):
            raise InputError(f"The order is one of {', '.join(get_args(Order))}, not {order!r}.")
        items = self._files.read(self._name).items
        keys = {item.id: sort_key(self._video_files(), item, order) for item in items}
        with self._editing() as editor:
            editor.sort(keys)
        record = editor.record
        return CollectionChange(record.info(), record.order, f"Sorted {record.name}.")

    def trim(
        self, item: str | int, start: float | None = None, end: float | None = None
    ) -> CollectionChange:
        """Set an item's in point, its out point or both. They may lie anywhere in its video.

        Args:
            item: Its id or position.
            start: When its first frame starts, in seconds of the video.
            end: When its last frame ends.
        """
        from shotseek.pipeline.collecting.footage import hit_of

        times = {"start": start, "end": end}
        if not (given := {name: round(at, 3) for name, at in times.items() if at is not None}):
            raise InputError("Give a start, an end or both.")
        with self._editing() as editor:
            found = editor.find(item)
            wanted = replace(found, start=given.get("start", found.start))
            hit = hit_of(self._video_files(), replace(wanted, end=given.get("end", found.end)))
            editor.edit(found, "trimming a shot", start=hit.start, end=hit.end)
        return CollectionChange(editor.record.info(), [found.id], f"It is now {hit.span}.")

    def note(self, item: str | int, text: str, *, was: str | None = None) -> CollectionChange:
        """Write an item's note.

        Args:
            item: Its id or position.
            text: The note. An empty one removes it.
            was: The note as you last read it. If someone has changed it since, both are kept.
        """
        with self._editing() as editor:
            noted = editor.write_note(item, text, was)
        is_joined = len(noted.note) > len(text.strip())
        summary = "Someone else wrote a note too, so both are kept." if is_joined else "Noted."
        return CollectionChange(editor.record.info(), [noted.id], summary)

    def rename(self, name: str) -> CollectionChange:
        """Give it another name.

        Args:
            name: One that no other collection has.
        """
        with self._editing() as editor:
            editor.rename(self._files.free_name(name, but=editor.record))
        return CollectionChange(editor.record.info(), [], f"It is now {editor.record.name}.")

    def delete(self) -> CollectionChange:
        """Take it off the list. Its file is kept, and anyone's `undo` brings it back."""
        with self._files.changing():
            self._files.delete(record := self._files.read(self._name))
        return CollectionChange(record.info(), [], f"Deleted {record.name}.")

    def undo(self) -> CollectionChange:
        """Take back your last change, and leave what others have done. It may be repeated."""
        from shotseek.pipeline.collecting.undoing import undo

        with self._files.changing():
            if record := self._files.restore(self._name):
                return CollectionChange(record.info(), [], f"Brought {record.name} back.")
        with self._editing() as editor:
            summary = undo(editor.record, self._by, self._files.has)
        return CollectionChange(editor.record.info(), [], summary)
