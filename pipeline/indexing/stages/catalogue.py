"""Join a collection with what the store knows: each video's spans, and each shot's key."""

import re
from collections.abc import Container, Iterator, Sequence

import numpy as np

from shotseek.extractors.frames import Span
from shotseek.pipeline.common.digests import keys_of
from shotseek.pipeline.indexing.spans import known_spans
from shotseek.pipeline.indexing.work import VideoShots
from shotseek.pipeline.sources.collection import Collection, SourceVideo
from shotseek.pipeline.sources.files import printable
from shotseek.pipeline.store.columns import ADOPTED_KEYS, IMPORTED_SHOTS
from shotseek.pipeline.store.generation import undamaged_generation
from shotseek.pipeline.store.shot_table import ShotTable, Video, content_key
from shotseek.pipeline.store.store import Store

V3C_SHOT = re.compile(r"shot(\d+)_\d+")


def known_shots(store: Store, videos: Sequence[SourceVideo]) -> list[VideoShots | None]:
    """None for a video whose shots only decoding will tell."""
    spans = known_spans(store, videos)
    keys = np.concatenate(
        [
            keys_of([]),
            *(video.content_keys(each) for video, each in zip(videos, spans, strict=True)),
        ]
    )
    adopted = store.column(ADOPTED_KEYS).read(keys)
    keys[adopted.lengths > 0] = adopted.values[:, 0]
    keys_by_video = np.split(keys, np.cumsum([len(each) for each in spans], dtype=int))
    return [
        VideoShots(each, video.shot_ids(len(each)), its_keys) if each else None
        for video, each, its_keys in zip(videos, spans, keys_by_video, strict=False)
    ]


def shots_without_video(store: Store) -> dict[str, np.uint64]:
    """The key of each imported shot that no video has claimed, by its id."""
    keys, ids = store.column(IMPORTED_SHOTS).entries()
    if not ids:
        return {}
    adopted = store.column(ADOPTED_KEYS)
    claimed = np.isin(keys, adopted.read(adopted.entries()[0]).values)
    return {id_: key for id_, key, taken in zip(ids, keys, claimed, strict=True) if not taken}


def _as_published(store: Store, ids: Container[str]) -> Iterator[tuple[Video, VideoShots]]:
    """A video that is offline, or waits for the next run, stays searchable as it was."""
    if not (generation := undamaged_generation(store)):
        return
    table = generation.shots
    order = np.argsort(table.video_of, kind="stable")
    bounds = np.searchsorted(table.video_of[order], np.arange(len(table.videos) + 1))
    for number, video in enumerate(table.videos):
        if video.id in ids and video.path:
            rows = order[bounds[number] : bounds[number + 1]]
            spans = [*map(Span, table.starts[rows].tolist(), table.ends[rows].tolist())]
            yield video, VideoShots(spans, [table.ids[row] for row in rows], table.keys[rows])


def _listed(video: SourceVideo, path: str) -> Video:
    sidecars = {printable(file.name): key for file, key in video.sidecars}
    return Video(video.id, path, video.title, content_key(video.sha256), sidecars)


def shot_table(store: Store, collection: Collection, with_imported: bool = True) -> ShotTable:
    """The collection's shots as far as they are known, then imported ones with no video."""
    videos: list[Video] = []
    ids: list[str] = []
    keys = [keys_of([])]
    video_of: list[int] = []
    spans: list[Span] = []
    known = [
        (_listed(video, collection.listing.names[video.path]), shots)
        for video, shots in zip(
            collection.videos, known_shots(store, collection.videos), strict=True
        )
        if shots and collection.listing
    ]
    if collection.waiting:
        known += _as_published(store, {*collection.waiting})
        known.sort(key=lambda each: (each[0].path or "").split("/"))
    for video, shots in known:
        video_of += [len(videos)] * len(shots.ids)
        videos.append(video)
        ids += shots.ids
        keys.append(shots.keys)
        spans += shots.spans

    taken = set(ids)
    imported = shots_without_video(store) if with_imported else {}
    loose = {id_: key for id_, key in imported.items() if id_ not in taken}
    numbers = {video.id: number for number, video in enumerate(videos)}
    for id_ in loose:
        video_id = match[1] if (match := V3C_SHOT.fullmatch(id_)) else id_
        if video_id not in numbers:
            numbers[video_id] = len(videos)
            videos.append(Video(video_id))
        video_of.append(numbers[video_id])
    ids += loose
    keys.append(np.array(list(loose.values()), np.uint64))
    spans += [Span(np.nan, np.nan)] * len(loose)
    starts, ends = np.array(spans, np.float64).reshape(-1, 2).T
    return ShotTable(videos, ids, np.concatenate(keys), np.array(video_of, np.int32), starts, ends)
