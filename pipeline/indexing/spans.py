"""The shots that decoding found. A video keeps them, whichever release did, until asked not to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from shotseek.extractors.frames import Span
from shotseek.extractors.recipes import detection_settings
from shotseek.pipeline.common.digests import fingerprint, keys_of
from shotseek.pipeline.sources.collection import SourceVideo
from shotseek.pipeline.store.columns import SPANS, ColumnSpec
from shotseek.pipeline.store.log import Entry
from shotseek.pipeline.store.store import Store

GIVEN_UP = "detectors_given_up"  # in the log: the ids of their columns


@cache
def detected_spans() -> ColumnSpec:
    return replace(SPANS, recipe={"detector": fingerprint(detection_settings())})


def spans_column(video: SourceVideo) -> ColumnSpec:
    return detected_spans() if video.shots == "detect" else SPANS


def _older_columns(store: Store) -> list[ColumnSpec]:
    """Those of earlier detectors that still count."""
    given_up = {detected_spans().id, *(store.latest(GIVEN_UP) or ())}
    return [c for c in store.history.segments if c.name == SPANS.name and c.id not in given_up]


def known_spans(store: Store, videos: Sequence[SourceVideo]) -> list[Sequence[Span]]:
    """Empty for a video whose shots only decoding will tell."""
    spans = [() if isinstance(video.shots, str) else video.shots for video in videos]
    sought = [
        ("whole", SPANS),
        *(("detect", c) for c in (detected_spans(), *_older_columns(store))),
    ]
    for mode, column in sought:
        places = [at for at, video in enumerate(videos) if video.shots == mode and not spans[at]]
        stored = store.column(column).read(keys_of(videos[at].key for at in places))
        for at, found in zip(places, stored, strict=True):
            spans[at] = [Span(*row) for row in found.tolist()]
    return spans


def count_older(store: Store, videos: Sequence[SourceVideo]) -> int:
    """The videos whose shots an earlier detector found."""
    keys = keys_of(video.key for video in videos if video.shots == "detect")
    older = np.any([store.column(column).has(keys) for column in _older_columns(store)], axis=0)
    return int(np.count_nonzero(older & ~store.column(detected_spans()).has(keys)))


def redetection(store: Store) -> Entry:
    """The commit after which only today's detector counts. Empty if that is so already."""
    older = [column.id for column in _older_columns(store)]
    return {GIVEN_UP: [*(store.latest(GIVEN_UP) or ()), *older]} if older else {}
