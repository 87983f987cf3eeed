"""Which shot each row of a feature file belongs to."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from shotseek.pipeline.common.choices import Rows
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.indexing.stages.catalogue import V3C_SHOT


def shot_of_frame(id_: str) -> str | None:
    """A frame's id is `<shot>_<frame number>`."""
    shot, _, number = id_.rpartition("_")
    return shot if shot and number.isdecimal() else None


def guess_rows(ids: Sequence[str], known: Container[str], lists_frames: bool = False) -> Rows:
    """A shot's id often ends in a number too. The store's names decide; failing that, repeats."""
    shots = [shot_of_frame(id_) for id_ in ids]
    if None in shots or all(map(V3C_SHOT.fullmatch, ids)):
        return "shots"
    as_shots, as_frames = (sum(name in known for name in names) for names in (ids, shots))
    if as_shots or as_frames:
        return "frames" if as_frames > as_shots else "shots"
    if lists_frames or V3C_SHOT.fullmatch(shots[0] or ""):
        return "frames"
    counts = Counter(shots)
    if set(ids) == {f"{shot}_{n + 1}" for shot, count in counts.items() for n in range(count)}:
        raise InputError(
            f"Ids such as {ids[0]} count from 1, as shots and frames both may: "
            "say which with --rows shots or --rows frames."
        )
    return "frames" if len(counts) < len(shots) else "shots"


def group_rows(ids: Sequence[str], rows: Rows) -> dict[str, list[int]]:
    """Each shot's row numbers, frames in the order of their numbers."""
    if rows == "shots":
        return {id_: [row] for row, id_ in enumerate(ids)}
    groups = defaultdict(list)
    for row, id_ in enumerate(ids):
        if (shot := shot_of_frame(id_)) is None:
            raise InputError(f"The id {id_!r} is not of the form <shot>_<frame number>.")
        groups[shot].append(row)
    for group in groups.values():
        group.sort(key=lambda row: int(ids[row].rpartition("_")[2]))
    return dict(groups)
