"""Time the building and searching of a generation of V3C1's size, beside exact scans.

DATA holds msrvtt-sample. The full size needs 25 GB of disk and 20 GB of memory.
"""

import argparse
import json
import multiprocessing
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import faiss
import numpy as np
from numpy.typing import NDArray

from benchmarks.hardware import hardware
from benchmarks.recall import first_captions
from benchmarks.synthetic import CARD, CONCEPTS, DIM, THETA, Synthesiser, shot_table
from shotseek.operating_system import own_memory_bytes, peak_memory_bytes
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.results import Results
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.formats.captions import read_captions
from shotseek.pipeline.formats.trec import read_topics
from shotseek.pipeline.indexing.stages.publish import publish
from shotseek.pipeline.models.yardstick import HUB_PENALTY, Usual
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.rerank import rerank
from shotseek.pipeline.search.retrieve import retrieve
from shotseek.pipeline.search.searcher import Searcher
from shotseek.pipeline.store.generation import Origin, current_generation
from shotseek.pipeline.store.store import Store

K = 1000
SENTENCES, OTHER_QUERIES, FLAT_QUERIES = 40, 12, 5
MODELS = ("first", "second", "third")  # one index under three names, each scanned for itself
Result = TypeVar("Result")


class Query(NamedTuple):
    kind: str
    text: str
    without: str | None = None
    folders: tuple[str, ...] = ()


def queries_of(sentences: Sequence[str]) -> list[Query]:
    some = list(enumerate(sentences[:OTHER_QUERIES]))
    return [
        *(Query("plain", text) for text in sentences),
        *(Query("ensemble", text) for _, text in some),
        *(Query("not", text, without=sentences[-1 - at]) for at, text in some),
        *(Query("folder", text, folders=("0", "1")[: 1 + at % 2]) for at, text in some),
    ]


def timed(work: Callable[..., Result], *arguments: Any) -> tuple[float, Result]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def apart(work: Callable[..., Result], *arguments: Any) -> Result:
    """In a new process, so that its memory is its own and it starts with nothing open."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(work, *arguments).result()


def build(path: Path, shots: int) -> tuple[float, float]:
    """Seconds from sealed segments to a published generation, and peak GB with mapped files."""
    table, origin, cards = shot_table(shots), Origin("/v3c1", [], []), dict.fromkeys(MODELS, CARD)
    seconds, _ = timed(publish, Store(path), table, origin, cards, MODELS[:1], True, Machine())
    return seconds, peak_memory_bytes() / 1e9


def search(path: Path, queries: Sequence[Query]) -> dict[str, Any]:
    generation = current_generation(Store(path))
    searcher = Searcher(generation, Machine(device="cpu"))

    def best(query: Query, exact: bool = False) -> NDArray:
        text = f"{query.text} NOT {query.without}" if query.without else query.text
        models = MODELS if query.kind == "ensemble" else ()
        request = SearchRequest.of(query=text, models=models, exact=exact, folders=query.folders)
        retrieved = retrieve(searcher.models, searcher.shots, request)
        return rerank(retrieved, searcher.shots, request).best(K)[0]

    def hits(query: Query) -> Results:
        return searcher.search(SearchRequest.of(query=query.text, k=K))

    first, _ = timed(hits, queries[0])
    best(Query("ensemble", queries[0].text), True)  # into the page cache, as the peers' rows are
    best(Query("ensemble", queries[0].text))
    seconds, rows = zip(*(timed(best, query) for query in queries), strict=True)
    plain = [query for query in queries if query.kind == "plain"]
    with_hits = [timed(hits, query)[0] for query in plain]
    exactly = [timed(best, query, True)[0] for query in plain[:FLAT_QUERIES]]
    times = {"first": first, "seconds": seconds, "with_hits": with_hits, "exact": exactly}
    return times | {"rows": rows, "gb": own_memory_bytes() / 1e9}


def peers(path: Path, queries: Sequence[Query]) -> dict[str, Any]:
    """Float32 rows in memory, straight from the segments, and dense columns of concept scores."""
    generation = current_generation(Store(path))
    keys, (embeddings, concepts) = generation.shots.keys, map(Store(path).column, CARD.columns)
    scorer = Searcher(generation, Machine(device="cpu")).models.scorer(MODELS[0])
    model, penalties = scorer.model, HUB_PENALTY * Usual(*scorer.index.figures).hubness
    named = {query.text: list(model.concept_weights(query.text)) for query in queries}
    numbers = sorted({number for each in named.values() for number in each})
    column_of = np.full(CONCEPTS, -1)
    column_of[numbers] = np.arange(len(numbers))
    flat, dense = faiss.IndexFlatIP(DIM), np.zeros((len(numbers), len(keys)), np.float32)
    flat.codes.resize(len(keys) * flat.code_size)
    flat.ntotal = len(keys)
    matrix = faiss.rev_swig_ptr(flat.get_xb(), len(keys) * DIM).reshape(-1, DIM)
    for start in range(0, len(keys), 8192):
        matrix[start : start + 8192] = embeddings.read(keys[start : start + 8192]).values
        cells = concepts.read(keys[start : start + 8192])
        rows = start + np.arange(len(cells)).repeat(cells.lengths)
        wanted = (columns := column_of[cells.values[:, 0].astype(int)]) >= 0
        dense[columns[wanted], rows[wanted]] = cells.values[wanted, 1].astype(np.float16)

    def fused(text: str) -> NDArray:
        cosines, sums = matrix @ model.embed_texts([text])[0], dense[column_of[named[text]]].sum(0)
        cosines -= penalties
        first, second = ((each - each.min()) / (np.ptp(each) or 1) for each in (cosines, sums))
        return (1 - THETA) * first + THETA * second

    def best(query: Query) -> NDArray:
        scores = fused(query.text) - fused(query.without) if query.without else fused(query.text)
        if query.folders:
            inside = np.array([v.id.partition("/")[0] in query.folders for v in table.videos])
            scores[~inside[table.video_of]] = -np.inf
        top = np.argpartition(-scores, K)[:K]
        return top[np.argsort(-scores[top])]

    table = generation.shots
    seconds, found = zip(*(timed(best, query) for query in queries), strict=True)
    vectors = [model.embed_texts([query.text]) for query in queries[:FLAT_QUERIES]]
    by_flat = [timed(flat.search, vector, K)[0] for vector in vectors]
    return {"seconds": seconds, "rows": found, "flat": by_flat}


def milliseconds(seconds: Iterable[float], percentile: float = 50) -> float:
    return 1000 * float(np.percentile(list(seconds), percentile))


def compare(queries: Sequence[Query], ours: dict, theirs: dict) -> dict[str, float]:
    def of(kind: str, values: Iterable[Any]) -> list[Any]:
        return [value for query, value in zip(queries, values, strict=True) if query.kind == kind]

    shared = [
        len(np.intersect1d(a, b)) / K for a, b in zip(ours["rows"], theirs["rows"], strict=True)
    ]
    overlaps = {kind: float(np.mean(of(kind, shared))) for kind in ("plain", "not", "folder")}
    median, numpy = (milliseconds(of("plain", each["seconds"])) for each in (ours, theirs))
    return {
        "speedup": numpy / median,
        "median_ms": median,
        "p95_ms": milliseconds(of("plain", ours["seconds"]), 95),
        "numpy_ms": numpy,
        "faiss_flat_ms": milliseconds(theirs["flat"]),
        **{f"{k}_ms": milliseconds(of(k, ours["seconds"])) for k in ("ensemble", "not", "folder")},
        "exact_ms": milliseconds(ours["exact"]),
        "with_hits_ms": milliseconds(ours["with_hits"]),
        "first_query_ms": 1000 * ours["first"],
        "overlap_at_1000": min(overlaps.values()),
        **{f"overlap_{kind}": overlap for kind, overlap in overlaps.items()},
        "overlap_of_worst_query": min(shared),
        "search_memory_gb": ours["gb"],
    }


def real_sentences(sample: Path, split: str) -> list[str]:
    """Topics and captions that name a concept, so that every query is fused."""
    topics = list(read_topics(sample / "test.topics").values()) if split == "test" else []
    captions = [c.sentence for c in first_captions(read_captions(sample / f"{split}.caption.txt"))]
    bank, texts = (
        ConceptBank(CARD.concepts),
        (" ".join(t.lower().split()) for t in topics + captions),
    )
    return [text for text in dict.fromkeys(texts) if bank.named_in(text)][:SENTENCES]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--shots", type=int, default=1_082_657)
    parser.add_argument("--split", default="test", help="whose sentences to ask; tune on another")
    parser.add_argument("--growth", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args(arguments)
    sample, out, shots = options.data / "msrvtt-sample", options.build / "bench", options.shots

    synthesiser = Synthesiser(sample / "val", out / "stores/val")
    queries = queries_of(sentences := real_sentences(sample, options.split))
    plain, path = queries[: len(sentences)], (out / "stores/synthetic").absolute()
    # No two alike, and in no cache.
    encoding = [timed(synthesiser.sentences.encode, [f"{t}!"])[0] for t in sentences[:10]]

    def filled(count: int) -> Store:
        shutil.rmtree(path, ignore_errors=True)
        synthesiser.add_shots(store := synthesiser.new_store(path, sentences), 0, count)
        return store

    store = filled(shots)
    build_seconds, build_gb = apart(build, path, shots)
    results = compare(queries, apart(search, path, queries), apart(peers, path, queries))
    results |= {
        "text_encoding_ms": milliseconds(encoding),
        "build_seconds": build_seconds,
        "build_memory_gb": build_gb,
    }
    if options.growth:
        synthesiser.add_shots(store, shots, shots + shots // 100)
        add_seconds, _ = apart(build, path, shots + shots // 100)
        after_adding = milliseconds(apart(search, path, plain)["seconds"])
        filled(shots // 10)
        tenth_build, _ = apart(build, path, shots // 10)
        tenth_query = milliseconds(apart(search, path, plain)["seconds"])
        results |= {
            "build_growth": build_seconds / tenth_build,  # 10 is linear
            "query_growth": results["median_ms"] / tenth_query,
            "add_seconds": add_seconds,
            "add_share_of_build": add_seconds / build_seconds,
            "median_after_adding_ms": after_adding,
        }
    shutil.rmtree(path)
    sizes = {"shots": shots, "dimensions": DIM, "concepts": CONCEPTS}
    rounded = {key: round(value, 4) for key, value in results.items()}
    (out / "query.json").write_text(
        json.dumps(sizes | rounded | {"hardware": hardware()}, indent=1)
    )
    print((out / "query.json").read_text())


if __name__ == "__main__":
    main()
