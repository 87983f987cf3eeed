"""A generation's index of words, and the facts of its videos."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shotseek.indexes.building import link
from shotseek.indexes.text.index import Passage, build_text_index
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.common.reports import Problem, TextStatus
from shotseek.pipeline.indexing.stages.passages import ShotTimes, passages
from shotseek.pipeline.search.order import TimeOrder
from shotseek.pipeline.store.generation import TEXT, Generation, VideoFacts, save_facts
from shotseek.pipeline.store.shot_table import ShotTable
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.texts import text_columns, text_keys
from shotseek.pipeline.store.video_texts import video_texts

VERSION = 1  # raise it when the same words would give another index


def text_digest(store: Store, table: ShotTable) -> str:
    """Of which entries the store has for these videos. It reads none."""
    keys, digest = text_keys(table.videos), hashlib.sha256(str(VERSION).encode())
    for column in sorted(text_columns(store), key=lambda column: column.id):
        if (held := store.column(column).has(keys)).any():
            digest.update(column.id.encode() + held.tobytes())
    return digest.hexdigest()[:16]


def reuse_text(draft: Path, earlier: Generation) -> TextStatus:
    link(earlier.folder / TEXT, draft / TEXT)
    return earlier.manifest.text


def build_text(store: Store, table: ShotTable, draft: Path) -> TextStatus:
    order, facts, problems, counts = (
        TimeOrder(table),
        list[VideoFacts](),
        list[Problem](),
        Counter[str](),
    )

    def all_passages() -> Iterator[Passage]:
        for number, text in enumerate(video_texts(store, table.videos)):
            rows = order.of_video(number)
            rows = rows[~np.isnan(table.starts[rows])]
            shots = ShotTimes(rows.tolist(), table.starts[rows].tolist(), table.ends[rows].tolist())
            yield from passages(text, number, shots)
            container = text.container
            known = container and container.facts
            facts.append(
                VideoFacts(**vars(known), places=container.places)
                if container and known
                else VideoFacts()
            )
            problems.extend(Problem(text.video.id, each) for each in text.problems)
            counts.update(
                subtitled=int(bool(text.subtitles)),
                transcribed=int(text.speech is not None),
                untranscribed=int(text.speech is None and text.wants_speech),
                screen_read=int(text.screen is not None),
            )
            progress.advance()

    with Progress("Indexing words", len(table.videos), "videos") as progress:
        build_text_index(draft / TEXT, all_passages())
    save_facts(draft, facts)
    return TextStatus(**counts, problems=problems)
