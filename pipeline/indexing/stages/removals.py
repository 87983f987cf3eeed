"""Which published videos are gone, and which are only out of reach.

A source that has lost most of its videos is more likely unmounted than emptied. That guard counts
only the videos of the last run that came to its end, so publishing on the way does not move it.
"""

import json
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import numpy as np

from shotseek.extractors import dvd
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.reports import Problem
from shotseek.pipeline.indexing.stages.catalogue import shot_table
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.sources.collection import Collection
from shotseek.pipeline.sources.files import Listing, printable
from shotseek.pipeline.sources.source import listed_path
from shotseek.pipeline.store.features import is_extractable
from shotseek.pipeline.store.generation import Generation, undamaged_generation
from shotseek.pipeline.store.origin import SourceRecord, prefix_of
from shotseek.pipeline.store.seals import reading
from shotseek.pipeline.store.store import Store

# In an interim generation: the ids of the videos that no finished run has published.
PROVISIONAL = "provisional.json"


@dataclass(frozen=True)
class Removals:
    gone: list[str] = field(default_factory=list)  # ids; a moved or replaced video is not gone
    kept: list[str] = field(default_factory=list)  # ids of those that stay as they were published
    problems: list[Problem] = field(default_factory=list)  # folders that are out of reach
    missed: int = 0  # of the guarded videos, those that are gone or whose files cannot be read
    guarded: int = 0
    source: SourceRecord | None = None  # those two count its videos; it lost the greatest share

    @property
    def is_mass(self) -> bool:
        return 2 * self.missed > self.guarded


def is_interim(generation: Generation) -> bool:
    """Whether it was published by a run on its way."""
    return (generation.folder / PROVISIONAL).exists()


def provisional_videos(previous: Generation | None, ids: set[str]) -> set[str]:
    """Those of `ids` that were not there at the end of a run."""
    return ids - _settled(previous) if previous else ids


def _settled(generation: Generation) -> set[str]:
    ids = {video.id for video in generation.videos if video.path}
    if is_interim(generation):
        with reading(path := generation.folder / PROVISIONAL):
            ids -= set(json.loads(path.read_bytes()))
    return ids


def _folder_among(path: str, folders: Container[str]) -> str | None:
    return next(
        (name for each in PurePosixPath(path).parents if (name := str(each)) in folders), None
    )


def _moved(store: Store, collection: Collection, generation: Generation) -> set[str]:
    """The ids of the published videos whose shots the collection has under any name."""
    before = generation.shots
    still_there = np.isin(before.keys, shot_table(store, collection, with_imported=False).keys)
    return {before.videos[number].id for number in np.unique(before.video_of[still_there])}


def find_removals(store: Store, collection: Collection, allowed: bool) -> Removals:
    """Unless removal is `allowed`, an empty folder and an unread file keep their videos too."""
    if not (listing := collection.listing):
        return Removals()
    present = {*(v.id for v in collection.videos), *collection.waiting, *collection.unhashed}
    if not (generation := undamaged_generation(store)):
        total = (store.latest("generation") or {}).get("files", 0)  # of a damaged one, only that
        lost = max(0, total - len(present))
        at_hand = {prefix_of(name, listing.sources) for name in listing.names.values()}
        away = next((each for each in listing.sources if each.prefix not in at_hand), None)
        # An offline source's videos cannot be carried over from it.
        guarded = lost if away else total
        return Removals([], [], _problems(listing, ()), lost, guarded, away or listing.sources[0])
    before, sources = generation.manifest.origin.sources, {s.prefix: s for s in listing.sources}
    absent = {v.id: v.path for v in generation.videos if v.path and printable(v.id) not in present}
    is_any_at_hand = any(prefix_of(path, before) not in listing.offline for path in absent.values())
    moved = _moved(store, collection, generation) if is_any_at_hand else set()
    gone, kept, missed, hollow = list[str](), list[str](), set[str](), set[str]()
    for id_, path in absent.items():
        if (prefix := prefix_of(path, before)) not in sources:  # it was dropped
            gone += [] if id_ in moved else [id_]
        elif prefix in listing.offline or _folder_among(path, listing.unreachable):
            kept.append(id_)
        elif id_ in moved:
            continue
        elif not allowed and (folder := _folder_among(path, listing.hollow)):
            kept.append(id_)
            hollow.add(folder)
        else:
            (kept if id_ in collection.unread and not allowed else gone).append(id_)
            file = listed_path(sources[prefix].file(path))
            is_there = path in listing.passed_over or dvd.is_later_part(file)
            if not (is_there or _folder_among(path, listing.passed_over)):
                missed.add(id_)
    settled = _settled(generation)
    guarded = [v for v in generation.videos if v.id in settled]
    totals = Counter(prefix_of(v.path or "", before) for v in guarded)
    losses = Counter(prefix_of(v.path or "", before) for v in guarded if v.id in missed)
    worst = max(sources, key=lambda prefix: losses[prefix] / (totals[prefix] or 1))
    problems = _problems(listing, hollow)
    return Removals(gone, kept, problems, losses[worst], totals[worst], sources[worst])


def _problems(listing: Listing, hollow: Iterable[str]) -> list[Problem]:
    advice = "; its videos are kept until it is deleted or --allow-removal is given"
    reasons = listing.unreachable | {name: listing.hollow[name] + advice for name in hollow}
    return [Problem(f"{printable(name)}/", reason) for name, reason in reasons.items()]


def check_removals(store: Store, collection: Collection, allowed: bool) -> Removals:
    removals = find_removals(store, collection, allowed)
    if removals.is_mass and not allowed:
        listing, source = collection.listing, removals.source
        assert listing
        assert source
        whose = "the store's" if len(listing.sources) == 1 else f"the source {source.name}'s"
        is_new_place = any(source == new for _, new in listing.moved)
        remedy = "keep both with --add-source" if is_new_place else "mount the source"
        raise InputError(
            f"{removals.missed:,} of {whose} {removals.guarded:,} videos are gone from "
            f"{source.root} or unreadable, so nothing was removed: {remedy}, or pass "
            "--allow-removal."
        )
    return removals


def check_offline_stay_searchable(store: Store, listing: Listing, cards: Sequence[Card]) -> None:
    """`cards` are those to search with. Other ones than before may need the videos decoded."""
    if not (listing.offline and cards and (generation := undamaged_generation(store))):
        return
    manifest, shots = generation.manifest, generation.shots
    before = {manifest.models[name] for name in manifest.default_models}
    if before <= {card.id for card in cards}:
        return
    sources = manifest.origin.sources
    is_away = [
        bool(v.path) and prefix_of(v.path or "", sources) in listing.offline for v in shots.videos
    ]
    keys = shots.keys[np.array(is_away, bool)[shots.video_of]]
    needs = ([each for each in card.inputs if is_extractable(each)] for card in cards)
    if not any(all(store.column(each).has(keys).all() for each in inputs) for inputs in needs):
        raise InputError(
            "With these settings, an offline source's videos could not be searched until they are "
            f"decoded again. {' '.join(listing.advice)} Or pass --allow-removal."
        )
