"""Write a selection as CSV, JSON or a TREC run."""

from collections.abc import Sequence
from dataclasses import replace

from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.handles import facts_of
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.formats import hit_tables
from shotseek.pipeline.formats.hit_tables import Timecodes, annotated, further_columns
from shotseek.pipeline.formats.timecodes import start_of


def _addressed(selection: Selection, hit: Hit) -> Hit:
    path = hit.path and selection.address(hit.path)
    return replace(hit, path=path, then=hit.then and _addressed(selection, hit.then))


def _timecodes(selection: Selection, hit: Hit) -> Timecodes:
    facts = facts_of(selection.video_files, hit)
    if not facts.rate or hit.start is None or hit.end is None:
        return Timecodes()
    first, counting = start_of(facts.timecode, facts.rate)
    start, stop = (first + round(time * facts.rate) for time in (hit.start, hit.end))
    stop = max(stop, start + 1)
    return Timecodes(counting.timecode(start), counting.timecode(stop), round(facts.rate, 3))


def _csv(selection: Selection, hits: Sequence[Hit]) -> bytes:
    timecodes = [_timecodes(selection, hit) for hit in hits]
    return hit_tables.csv_bytes([_addressed(selection, hit) for hit in hits], timecodes)


def write_csv(selection: Selection) -> bytes:
    return _csv(selection, selection.hits)


def write_sources(selection: Selection, clips: Sequence[str]) -> bytes:
    """The table that lies beside the clips of these names."""
    named = zip(selection.hits, clips, strict=True)
    return _csv(selection, [annotated(h, {**further_columns(h), "clip": c}) for h, c in named])


def write_json(selection: Selection) -> bytes:
    return hit_tables.json_bytes([_addressed(selection, hit) for hit in selection.hits])


def write_trec(selection: Selection) -> bytes:
    return hit_tables.trec_bytes(selection.picks, selection.options.topic, selection.options.tag)
