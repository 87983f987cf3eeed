"""Write a selection as CSV, JSON or a TREC run."""

from dataclasses import replace

from shotseek.operating_system import desktop_path
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.formats import hit_tables


def _for_desktop(hit: Hit) -> Hit:
    path = hit.path and str(desktop_path(hit.path))
    return replace(hit, path=path, then=hit.then and _for_desktop(hit.then))


def write_csv(selection: Selection) -> bytes:
    return hit_tables.csv_bytes([*map(_for_desktop, selection.hits)])


def write_json(selection: Selection) -> bytes:
    return hit_tables.json_bytes([*map(_for_desktop, selection.hits)])


def write_trec(selection: Selection) -> bytes:
    return hit_tables.trec_bytes(selection.hits, selection.topic, selection.tag)
