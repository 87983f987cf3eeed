"""Keep a search to some of the shots."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.text.terms import words
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.search.request import Orientation, SearchOptions, SearchRequest
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.search.words import checked_words
from shotseek.pipeline.store.generation import VideoFacts

NEARLY_SQUARE = 1.05

# Says of each shot whether it is kept. None if its option is not given.
Filter = Callable[[ShotLookup, SearchOptions], NDArray[np.bool_] | None]


def in_folders(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    return shots.in_folders(options.folders)[shots.table.video_of] if options.folders else None


def in_videos(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    if not options.videos:
        return None
    return np.isin(shots.table.video_of, [shots.video_number(video) for video in options.videos])


def by_length(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    if options.min_length is None and options.max_length is None:
        return None
    lengths = (shots.table.ends - shots.table.starts).round(3)
    most = np.inf if options.max_length is None else options.max_length
    return (lengths >= (options.min_length or 0)) & (lengths <= most)


def _by_facts(shots: ShotLookup, keeps: Callable[[VideoFacts], object]) -> NDArray[np.bool_]:
    """A video that does not state the fact is left out."""
    shots.check_has_text()
    return np.array([bool(keeps(each)) for each in shots.generation.facts])[shots.table.video_of]


def by_date(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    if not (options.after or options.before):
        return None
    after, before = options.after or "0000", options.before or "9999"
    return _by_facts(shots, lambda facts: facts.recorded and after <= facts.recorded < before)


def by_camera(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    """Spaces do not count, so "hero 8" finds a HERO8."""
    if options.camera is None:
        return None
    wanted = checked_words(options.camera)
    fits = cache(lambda camera: all(word in "".join(words(camera or "")) for word in wanted))
    return _by_facts(shots, lambda facts: fits(facts.camera))


def by_place(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    """Whole words count, so "Oman" does not find Romania. "Paris, France" names two."""
    if options.place is None:
        return None
    wanted = {f" {' '.join(checked_words(part))} " for part in options.place.strip(", ").split(",")}
    spaced = cache(lambda name: f" {' '.join(words(name))} ")
    return _by_facts(
        shots,
        lambda facts: all(any(part in spaced(name) for name in facts.places) for part in wanted),
    )


def _orientation(facts: VideoFacts) -> Orientation | None:
    if not (facts.width and facts.height):
        return None
    if max(facts.width, facts.height) <= NEARLY_SQUARE * min(facts.width, facts.height):
        return "square"
    return "landscape" if facts.width > facts.height else "portrait"


def by_orientation(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    if not options.orientation:
        return None
    return _by_facts(shots, lambda facts: _orientation(facts) == options.orientation)


def marked_rows(shots: ShotLookup, request: SearchRequest) -> tuple[list[int], list[int]]:
    """Those of the liked shots and of the unliked, each once."""
    like, unlike = (list(dict.fromkeys(map(shots.row, e))) for e in (request.like, request.unlike))
    if both := [row for row in like if row in unlike]:
        raise InputError(f"{shots.table.ids[both[0]]} cannot be both liked and unliked.")
    return like, unlike


def not_unliked(shots: ShotLookup, options: SearchOptions) -> NDArray[np.bool_] | None:
    if not (isinstance(options, SearchRequest) and options.unlike):
        return None
    kept = np.ones(len(shots.table), bool)
    kept[[*map(shots.row, options.unlike)]] = False
    return kept


FILTERS: list[Filter] = [
    not_unliked,
    in_folders,
    in_videos,
    by_length,
    by_date,
    by_camera,
    by_place,
    by_orientation,
]


def kept_rows(shots: ShotLookup, options: SearchOptions) -> NDArray[np.intp] | None:
    """Those that every filter keeps. None stands for all."""
    kept = [mask for each in FILTERS if (mask := each(shots, options)) is not None]
    return np.flatnonzero(np.logical_and.reduce(kept)) if kept else None
