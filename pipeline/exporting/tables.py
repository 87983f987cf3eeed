"""Write a selection as CSV, JSON or a TREC run."""

from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.formats import hit_tables


def write_csv(selection: Selection) -> bytes:
    return hit_tables.csv_bytes(selection.hits)


def write_json(selection: Selection) -> bytes:
    return hit_tables.json_bytes(selection.hits)


def write_trec(selection: Selection) -> bytes:
    return hit_tables.trec_bytes(selection.hits, selection.topic, selection.tag)
