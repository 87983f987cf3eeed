"""What a store's commits add up to."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.log import Entry
from shotseek.pipeline.store.segments import Segment


class History:
    """Folders go by their paths within the store."""

    def __init__(self) -> None:
        self.commits = 0
        self.latest: dict[str, Any] = {}  # each field, as the last commit that has it says
        self.segments: dict[ColumnSpec, list[Segment]] = {}  # of two with a key, the first counts
        self.written: dict[Segment, int] = {}  # the commit that brought its newest rows
        self.retired: dict[str, int] = {}  # the commit that took a segment out of use
        self.published: dict[str, int] = {}  # each generation's commit, oldest first
        self.surveyed = 0  # the last commit that published all that the source held
        self.video_damage: dict[str, str] = {}  # by video key
        self.is_recovered = False  # from a damaged log, and in no checkpoint yet

    def state(self) -> Entry:
        """As JSON can hold it."""
        columns = [
            [asdict(column), [[each.batch, self.written[each]] for each in segments]]
            for column, segments in self.segments.items()
        ]
        plain = {k: v for k, v in vars(self).items() if k not in ("written", "is_recovered")}
        return plain | {"segments": columns}

    @classmethod
    def from_state(cls, state: Entry) -> "History":
        history = cls()
        vars(history).update(copy.deepcopy(state | {"segments": {}}))
        for fields, batches in state["segments"]:
            column = ColumnSpec(**fields)
            written = {Segment(column, batch): commit for batch, commit in batches}
            history.segments[column] = list(written)
            history.written |= written
        return history

    @staticmethod
    def segments_of(entry: Entry) -> list[Segment]:
        listed = entry.get("segments", ())
        return [Segment(ColumnSpec(**each["column"]), each["batch"]) for each in listed]

    def apply(self, entry: Entry) -> None:
        self.commits += 1
        self.latest |= entry
        self.video_damage |= entry.get("damage", {})
        if "generation" in entry:
            self.published[f"generations/{entry['generation']['id']}"] = self.commits
        if entry.get("surveyed"):
            self.surveyed = self.commits
        if "retired" in entry:
            self.retire({*entry["retired"]}, self.segments_of(entry))
        self.add(self.segments_of(entry))

    def add(self, segments: Iterable[Segment]) -> None:
        """Those that are not in use already."""
        for segment in segments:
            if segment not in self.written:
                self.segments.setdefault(segment.column, []).append(segment)
                self.written[segment] = self.commits

    def retire(self, paths: set[str], merged: Sequence[Segment] = ()) -> None:
        """A merged segment takes the place, and the age, of those that it was made from."""
        self.retired |= dict.fromkeys(paths, self.commits)
        for column, segments in list(self.segments.items()):
            if old := [segment for segment in segments if segment.path in paths]:
                new = [each for each in merged if each.column == column and each not in segments]
                age = max(self.written.pop(each) for each in old)
                self.written |= dict.fromkeys(new, age)
                first = segments.index(old[0])
                segments[first:] = new + [s for s in segments[first:] if s.path not in paths]
            if not segments:
                del self.segments[column]
