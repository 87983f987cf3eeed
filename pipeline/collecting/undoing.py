"""Take back one person's last change, and leave alone whatever others have done since."""

from collections.abc import Callable
from dataclasses import replace

from shotseek.pipeline.collecting.records import Item, Record, Step
from shotseek.pipeline.common.errors import InputError

EDITED_TOGETHER = (("start", "end"), ("note",))  # half of an old trim could end before it starts


def last_step(record: Record, by: str) -> Step | None:
    return next((step for step in reversed(record.steps) if step.by == by), None)


def undo(record: Record, by: str, is_taken: Callable[[str], bool]) -> str:
    """A sentence on what it did. `is_taken` tells whether another collection has a name."""
    if not (step := last_step(record, by)):
        raise InputError(f"You have made no change to {record.name} that can be undone.")
    at = next(at for at, each in enumerate(record.steps) if each is step)
    later = record.steps[at + 1 :]
    moved = {id_ for each in later if each.kind == "reorder" for id_ in each.ids}
    match step.kind:
        case "add":
            is_whole = _take_out(record, step)
        case "remove":
            is_whole = _put_back(record, step, moved)
        case "reorder":
            is_whole = _order_back(record, step, moved)
        case "edit":
            is_whole = _edit_back(record, step)
        case "rename":
            old, new = step.names
            if is_whole := record.name == new and not is_taken(old):
                record.name = old
    del record.steps[at]
    if step.kind == "reorder" and any(each.by for each in later):
        # Later steps remember the order that this made, and must not bring it back.
        record.steps.append(replace(step, by=None, order=[]))
    return f"Undid {step.words}{'' if is_whole else ', but for what others have changed since'}."


def _take_out(record: Record, step: Step) -> bool:
    """An item that someone has trimmed or written on is now their work too."""
    added = {item.id: item for item in step.after}
    record.items = [item for item in record.items if added.get(item.id) != item]
    return not added.keys() & record.order


def _put_back(record: Record, step: Step, moved: set[str]) -> bool:
    """Each goes behind the nearest item that stood before it, and is still in its place."""
    notes = {item.footage: item.note for item in record.items}
    returning = {
        item.id: item
        for item in step.before
        if item.footage not in notes or item.note not in ("", notes[item.footage])
    }
    staying = set(record.order) - moved or set(record.order)  # after a sort, all have moved
    behind: dict[str | None, list[Item]] = {}
    anchor = None
    for id_ in step.order:
        if id_ in returning:
            behind.setdefault(anchor, []).append(returning[id_])
        elif id_ in staying:
            anchor = id_
    rest = (each for item in record.items for each in (item, *behind.get(item.id, ())))
    record.items = [*behind.get(None, ()), *rest]
    return len(returning) == len(step.before)


def _order_back(record: Record, step: Step, moved: set[str]) -> bool:
    """Items that others have added or moved keep their positions. The rest fill the others."""
    ranks = {id_: rank for rank, id_ in enumerate(step.order) if id_ not in moved}
    ours = iter(sorted((i for i in record.items if i.id in ranks), key=lambda i: ranks[i.id]))
    record.items = [next(ours) if item.id in ranks else item for item in record.items]
    return not moved.intersection(step.ids)


def _edit_back(record: Record, step: Step) -> bool:
    (before,), (after,) = step.before, step.after
    if after.id not in record.order:
        return False
    at, is_whole = record.order.index(after.id), True
    for names in EDITED_TOGETHER:
        old, new, now = (
            {name: getattr(each, name) for name in names}
            for each in (before, after, record.items[at])
        )
        if now == new:
            record.items[at] = replace(record.items[at], **old)
        elif old != new:
            is_whole = False
    return is_whole
