"""The time of a search by words over a million shots, beside FTS5's own ranking of the same words.

DATA holds captions/, whose sentences stand in for what is said: one in each shot.
"""

import argparse
import json
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.hardware import hardware
from shotseek.indexes.text.index import DATABASE, Passage, build_text_index
from shotseek.indexes.text.terms import stems
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.formats.captions import read_captions
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.searcher import Searcher
from shotseek.pipeline.store.generation import (
    TEXT,
    Generation,
    Manifest,
    Origin,
    VideoFacts,
    save_facts,
)
from shotseek.pipeline.store.locks import share
from shotseek.pipeline.store.shot_table import ShotTable, Video
from shotseek.pipeline.store.store import Store

SHOTS_A_VIDEO, SHOT_SECONDS = 145, 3.3  # as in V3C1
QUERIES = 40


def table_of(count: int) -> ShotTable:
    video_of, place = np.divmod(np.arange(count, dtype=np.int32), SHOTS_A_VIDEO)
    videos = [Video(f"{n}", f"{n}.mp4", key=f"{n:016x}") for n in range(video_of[-1] + 1)]
    ids, starts = [f"shot{row}" for row in range(count)], place * SHOT_SECONDS
    keys = np.arange(count, dtype=np.uint64)
    return ShotTable(videos, ids, keys, video_of, starts, starts + SHOT_SECONDS)


def said(sentences: Sequence[str], table: ShotTable) -> Iterator[Passage]:
    drawn = np.random.default_rng(0).integers(len(sentences), size=len(table))
    for row, (at, start) in enumerate(zip(drawn.tolist(), table.starts.tolist(), strict=True)):
        yield Passage(0, row, "en", f"{sentences[at]} ", [(0, start, start + 3)], start > 0)


def milliseconds(search: Callable[[str], object], queries: Sequence[str]) -> dict[str, float]:
    times = []
    for query in (queries[0], *queries):
        started = time.perf_counter()
        search(query)
        times.append(1000 * (time.perf_counter() - started))
    return {f"p{p}": round(float(np.percentile(times[1:], p)), 1) for p in (50, 95)}


def measure(sentences: Sequence[str], count: int, folder: Path) -> dict[str, object]:
    table, started = table_of(count), time.perf_counter()
    if not (folder / TEXT).exists():
        table.save(folder)
        build_text_index(folder / TEXT, said(sentences, table))
        save_facts(folder, [VideoFacts()] * len(table.videos))
    built, database = time.perf_counter() - started, folder / TEXT / DATABASE
    manifest = Manifest(Origin("", [], []), len(table.videos), count, "", {}, {}, {}, [], "words")
    store = Store.open_or_create(folder / "store")
    searcher = Searcher(Generation(1, folder, manifest, store, share(database)), Machine())
    plain = sqlite3.connect(database)

    def ours(query: str) -> object:
        return searcher.search(SearchRequest(said=query))

    def by_bm25(query: str) -> object:
        wanted = " OR ".join(f'"{term}"' for term in stems(query, "en"))
        statement = "SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY rank LIMIT 10"
        return plain.execute(statement, [wanted]).fetchall()

    random = np.random.default_rng(1)
    long = [words for each in sentences if len(words := each.split()) >= 6]
    drawn = [long[at] for at in random.integers(len(long), size=QUERIES)]
    triples = [" ".join(w[(at := random.integers(len(w) - 2)) : at + 3]) for w in drawn]
    kinds = {
        "a word": [max(words, key=len) for words in drawn],
        "three words": triples,
        "three words in quotes": [f'"{each}"' for each in triples],
        "a sentence": [" ".join(words) for words in drawn],
    }
    return {
        "hardware": hardware(),
        "build_seconds": round(built),
        "megabytes": database.stat().st_size // 10**6,
        "milliseconds": {kind: milliseconds(ours, queries) for kind, queries in kinds.items()},
        "three words by BM25": milliseconds(by_bm25, triples[:10]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--shots", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the index for another run")
    options = parser.parse_args()
    files = sorted((options.data / "captions").iterdir())
    sentences = [caption.sentence for file in files for caption in read_captions(file)]
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        print(json.dumps(measure(sentences, options.shots, folder), indent=1))


if __name__ == "__main__":
    main()
