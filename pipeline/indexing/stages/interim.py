"""When a run publishes on its way, and what."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from shotseek.pipeline.indexing.stages.catalogue import shot_table
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.sources.collection import Collection
from shotseek.pipeline.sources.drives import with_landmarks
from shotseek.pipeline.sources.files import Listing, printable
from shotseek.pipeline.store.generation import Generation, undamaged_generation
from shotseek.pipeline.store.origin import Origin, prefix_of
from shotseek.pipeline.store.shot_table import ShotTable, Video, content_key
from shotseek.pipeline.store.store import Store

FIRST_SECONDS = 20.0  # into the run
GAP_SECONDS, LONGEST_GAP_SECONDS = 45.0, 180.0  # each gap is twice the one before
MOST_SHARE = 0.04  # of a run's time
ENDING_SECONDS = 20.0  # a run that is to end this soon is waited for, but no longer than that
# Until one has been timed, a publish is taken to cost this much for each shot. Its fixed costs
# count as so many shots more.
SECONDS_A_SHOT, FIXED_SHOTS = 1e-4, 5000
USUAL_SHOT_SECONDS = 3.3  # V3C1's mean


class Pace:
    """Times are seconds into the run."""

    def __init__(self) -> None:
        self._due, self._gap = FIRST_SECONDS, GAP_SECONDS
        self._seconds_a_shot, self._spent = SECONDS_A_SHOT, 0.0
        self._waited_since: float | None = None

    def is_due(self, now: float, left: float | None, shots: float) -> bool:
        """To be asked only while there is something new. `shots` is about how many there are."""
        expected = self._seconds_a_shot * (shots + FIXED_SHOTS)
        if now < self._due or self._spent + expected > MOST_SHARE * (now + (left or 0)):
            return False
        if self._waited_since is None:
            self._waited_since = now
        return left is None or left > ENDING_SECONDS or now - self._waited_since >= ENDING_SECONDS

    def note(self, now: float, cost: float, shots: float) -> None:
        """A publish has just ended."""
        self._seconds_a_shot = cost / (shots + FIXED_SHOTS)
        self._spent += cost
        self._due = now + max(self._gap, cost / MOST_SHARE)
        self._gap, self._waited_since = min(2 * self._gap, LONGEST_GAP_SECONDS), None


def with_published(
    store: Store, collection: Collection, ids: list[str]
) -> tuple[ShotTable, Origin]:
    """The collection, and the videos with these ids as they were last published."""
    held, listing = {*collection.waiting, *ids}, collection.listing
    origin = collection.origin(store.damage())
    if held and (generation := undamaged_generation(store)):
        before, offline = generation.manifest.origin, listing.offline if listing else {}
        damaged = [each for each in before.damaged if each.video in held]
        failed = [p for p in before.failed if prefix_of(p.video, before.sources) in offline]
        origin = replace(
            origin,
            damaged=[*origin.damaged, *damaged],
            failed=[*dict.fromkeys([*origin.failed, *failed])],
        )
    table = shot_table(store, replace(collection, waiting=sorted(held)))
    own: dict[str, list[Video]] = {source.prefix: [] for source in origin.sources}
    for video in table.videos:
        if video.path:
            own[prefix_of(video.path, origin.sources)].append(video)
    files = {video.id: video.path for video in collection.videos}
    sources = [with_landmarks(each, own[each.prefix], files) for each in origin.sources]
    return table, replace(origin, sources=sources)


def interim_table(
    store: Store, ready: Collection, cards: Mapping[str, Card]
) -> tuple[ShotTable, Origin] | None:
    """The videos that are `ready`, and all others as they were published.

    None if that would leave a video less searchable than it is.
    """
    if not (previous := undamaged_generation(store)):
        # A damaged generation's videos cannot be carried over.
        return None if store.latest("generation") else with_published(store, ready, [])
    ids = {video.id for video in ready.videos}
    contents = {content_key(video.sha256) for video in ready.videos}
    listing, held = ready.listing or Listing([]), []
    listed, roots = {*listing.names.values()}, {s.prefix: s.root for s in listing.sources}
    for video in previous.videos:
        if not video.path or printable(video.id) in ids:
            continue
        source = previous.manifest.origin.source_of(video.path)
        is_moved = video.path not in listed and video.key in contents
        if source.prefix in listing.offline or (source.prefix in roots and not is_moved):
            if roots[source.prefix] != source.root and video.path not in listed:
                return None
            held.append(video.id)
    table, origin = with_published(store, ready, held)
    return (table, origin) if _finds_as_much(store, previous, table, cards) else None


def _finds_as_much(
    store: Store, previous: Generation, table: ShotTable, cards: Mapping[str, Card]
) -> bool:
    """Videos that are not yet reached may lack a new model's features, or have imported shots."""
    before = previous.shots
    has_no_file = np.array([not video.path for video in before.videos], bool)[before.video_of]
    if not np.isin(before.keys[has_no_file], table.keys).all():
        return False
    new = [card for card in cards.values() if card.id not in previous.manifest.models.values()]
    if not previous.manifest.models or not new:
        return True
    keys = table.keys[np.isin(table.keys, before.keys)]
    return all(store.column(column).has(keys).all() for card in new for column in card.inputs)
