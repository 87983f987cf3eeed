"""From a hit to an item, and from an item to what its footage is in one generation."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from shotseek.pipeline.collecting.records import Item, as_text
from shotseek.pipeline.collecting.results import CollectionItem, Order
from shotseek.pipeline.common.errors import InputError, NotFoundError
from shotseek.pipeline.common.paths import composed
from shotseek.pipeline.common.results import Hit, Part
from shotseek.pipeline.exporting.resolving import resolve
from shotseek.pipeline.exporting.video_files import VideoFiles
from shotseek.pipeline.formats.hit_tables import further_text
from shotseek.pipeline.sources.files import printable


def _times(hit: Hit) -> Part | None:
    return None if hit.start is None or hit.end is None else Part(hit.start, hit.end)


def as_item(hit: Hit, note: str = "", query: str = "") -> Item:
    """Whether or not the store has its footage."""
    note, query = note or further_text(hit, "note"), query or further_text(hit, "query")
    return Item(
        shot=printable(hit.shot),
        video=printable(hit.video),
        key=hit.key,
        start=hit.start,
        end=hit.end,
        picked=_times(hit),
        title=hit.title and printable(hit.title),
        score=float(hit.score),
        part=hit.part,
        note=as_text(note, "note"),
        query=as_text(query, "query"),
    )


def items_of(video_files: VideoFiles, pick: Hit | str, note: str, query: str) -> Iterator[Item]:
    """A hit of one thing and then another gives two."""
    found = resolve(video_files, pick)
    for hit in filter(None, (found, found.then)):
        if not hit.key:
            with suppress(NotFoundError):  # reading the file tells the key that the store could not
                video_files.file(hit)
                hit = resolve(video_files, replace(hit, path=None))
        item = as_item(hit, note, query)
        yield item if hit.key else replace(item, picked=_times(resolve(video_files, hit.shot)))


def _as_hit(item: Item) -> Hit:
    named = Hit(item.shot, item.video, item.start, item.end, item.score, None, item.title)
    return replace(named, key=item.key, part=item.part)


def hit_of(video_files: VideoFiles, item: Item) -> Hit:
    """An item with no key has only its shot's id, and is trusted if that has its old times."""
    if not item.key and item.picked:
        shot = resolve(video_files, item.shot)
        if (composed(shot.video), _times(shot)) != (composed(item.video), item.picked):
            raise NotFoundError(f"{item.shot} is now other footage than was picked.")
    return resolve(video_files, _as_hit(item))


def as_they_are(
    video_files: VideoFiles, items: Iterable[Item], check_files: bool
) -> Iterator[CollectionItem]:
    unreadable: dict[str, str | None] = {}  # by video
    for item in items:
        about = item.picked, item.note, item.query
        try:
            hit = hit_of(video_files, item)
        except InputError as error:
            yield CollectionItem(item.id, _as_hit(item), *about, True, str(error))
            continue
        if check_files and hit.video not in unreadable:
            unreadable[hit.video] = _why_unreadable(video_files, hit)
        yield CollectionItem(item.id, hit, *about, False, unreadable.get(hit.video))


def _why_unreadable(video_files: VideoFiles, hit: Hit) -> str | None:
    try:
        video_files.file(hit)
    except InputError as error:
        return str(error)
    return None


def sort_key(video_files: VideoFiles, item: Item, order: Order) -> tuple[Any, ...]:
    hit = _as_hit(item)
    with suppress(InputError):
        hit = hit_of(video_files, item)
    place = hit.video.casefold(), hit.video, hit.start or 0
    keys: dict[Order, tuple[Any, ...]] = {
        "video": place,
        "recorded": (hit.recorded is None, hit.recorded or "", *place),
        "score": (-hit.score,),
        "added": (item.added,),
    }
    return keys[order]
