"""Changes to a collection. Each names its items, so it means the same whatever others have done."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from shotseek.pipeline.collecting.records import MOST_ITEMS, Item, Kind, Record, Step, as_text
from shotseek.pipeline.common.errors import InputError, NotFoundError

MOST_STEPS = 200

Which = str | int  # an item's id, or its position from 1


def shots(count: int) -> str:
    return f"{count:,} shot{'' if count == 1 else 's'}"


class Editor:
    """Changes a record in place, and notes there how each change is undone."""

    def __init__(self, record: Record, by: str) -> None:
        self.record, self._by = record, by

    def _note(self, kind: Kind, words: str, **how: Any) -> None:
        steps = [*self.record.steps, Step(kind, self._by, words, **how)]
        self.record.steps = steps[-MOST_STEPS:]

    def find(self, which: Which) -> Item:
        items, name = self.record.items, self.record.name
        if isinstance(which, int):
            if 1 <= which <= len(items):
                return items[which - 1]
            raise NotFoundError(f"{name} has {shots(len(items))}, so none is number {which}.")
        if found := next((item for item in items if item.id == which), None):
            return found
        raise NotFoundError(f"{name} has no item {which!r}: someone may have removed it.")

    def add(self, items: Sequence[Item]) -> tuple[list[str], int]:
        """Their ids, and how many are new: footage that is there already is not added again."""
        held = {item.footage: item for item in self.record.items}
        new = [item for item in items if held.setdefault(item.footage, item) is item]
        if len(self.record.items) + len(new) > MOST_ITEMS:
            raise InputError(f"A collection holds {MOST_ITEMS:,} shots at most.")
        if new:
            self._note("add", f"adding {shots(len(new))}", after=new)
            self.record.items = [*self.record.items, *new]
        return [held[item.footage].id for item in items], len(new)

    def remove(self, which: Iterable[Which]) -> list[str]:
        """An id that is not there is passed over, since two people may remove the same item."""
        ids = {each if isinstance(each, str) else self.find(each).id for each in which}
        if removed := [item for item in self.record.items if item.id in ids]:
            words = f"removing {shots(len(removed))}"
            self._note("remove", words, before=removed, order=self.record.order)
            self.record.items = [item for item in self.record.items if item.id not in ids]
        return [item.id for item in removed]

    def _reorder(self, items: list[Item], moved: list[str], words: str) -> None:
        if items != self.record.items:
            self._note("reorder", words, ids=moved, order=self.record.order)
            self.record.items = items

    def move(self, which: Which, to: int | None, before: Which | None, after: Which | None) -> str:
        if [to, before, after].count(None) != 2:
            raise InputError("Say where to move it: to a position, or before or after an item.")
        item = self.find(which)
        beside = self.find(next(each for each in (to, before, after) if each is not None))
        if beside is not item:
            rest = [each for each in self.record.items if each is not item]
            rest.insert(to - 1 if to else rest.index(beside) + (after is not None), item)
            self._reorder(rest, [item.id], "moving a shot")
        return item.id

    def sort(self, keys: dict[str, Any]) -> None:
        """By a key for each id. Items that came after the keys were made go last."""
        known = sorted((i for i in self.record.items if i.id in keys), key=lambda i: keys[i.id])
        later = [item for item in self.record.items if item.id not in keys]
        self._reorder(known + later, [item.id for item in known], "sorting")

    def edit(self, item: Item, words: str, **changes: Any) -> None:
        if (edited := replace(item, **changes)) != item:
            self._note("edit", words, before=[item], after=[edited])
            self.record.items = [edited if each is item else each for each in self.record.items]

    def write_note(self, which: Which, note: str, was: str | None) -> Item:
        """If someone else has changed the note since it `was` that, both are kept."""
        item, note = self.find(which), as_text(note, "note")
        if was is not None and item.note != was.strip() and item.note not in note:
            note = as_text(f"{item.note}\n{note}", "note")
        self.edit(item, "changing a note", note=note)
        return self.find(item.id)

    def rename(self, name: str) -> None:
        if name != self.record.name:
            self._note("rename", "renaming", names=[self.record.name, name])
            self.record.name = name
