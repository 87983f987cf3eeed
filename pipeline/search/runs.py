"""Answer a file of topics."""

import time
from pathlib import Path
from typing import Any

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import Progress, log
from shotseek.pipeline.formats.given import with_plain_ids
from shotseek.pipeline.formats.runs import read_run
from shotseek.pipeline.formats.submission import submission_xml
from shotseek.pipeline.formats.trec import (
    Answer,
    read_topics,
    run_lines,
    run_shot,
    topic_key,
    with_manual_queries,
)
from shotseek.pipeline.formats.vectors import read_numbers
from shotseek.pipeline.search.query import check_queries
from shotseek.pipeline.search.request import SearchOptions, SearchRequest
from shotseek.pipeline.search.run_request import RunRequest
from shotseek.pipeline.search.searcher import Searcher


def run_text(searcher: Searcher, request: RunRequest) -> str:
    queries = read_topics(request.topics)
    if request.manual:
        queries = with_manual_queries(queries, request.manual)
    check_queries(queries)
    options = {name: getattr(request, name) for name in SearchOptions.model_fields}
    options["text"] = bool(request.text)
    answers, asked = [], _asked(queries, request)
    with Progress("Searching", len(queries), "topics") as progress:
        for topic, own in asked.items():
            started = time.perf_counter()
            results = searcher.search(SearchRequest.of(k=request.k, **own, **options))
            # Ties go as evaluators put them, so that XML, which has no scores, fares the same.
            hits = sorted(results, key=lambda hit: (hit.score, run_shot(hit.shot)), reverse=True)
            answers.append(Answer(topic, hits, time.perf_counter() - started))
            for note in results.notes:
                log.info("Topic %s: %s", topic, note)
            if saved := results.saved_concepts:  # which any of the store's users may have added
                log.warning("Topic %s used the saved concepts: %s.", topic, ", ".join(saved))
            progress.advance()
    if request.format == "xml":
        return submission_xml(answers, request.attributes)
    lines = (run_lines(answer.topic, answer.hits, request.tag) for answer in answers)
    return "".join(line for each in lines for line in each)


def _asked(queries: dict[str, str], request: RunRequest) -> dict[str, dict[str, Any]]:
    """The options of a search that differ from topic to topic."""
    asked: dict[str, dict[str, Any]] = {topic: {"query": query} for topic, query in queries.items()}
    if request.vectors is not None:
        vectors = read_numbers(request.vectors)
        if vectors.ndim != 2 or len(vectors) != len(queries):
            raise InputError(
                f"The vectors should be a row for each of the {len(queries):,} topics, "
                f"and not an array of the shape {vectors.shape}."
            )
        asked = {topic: {"vector": vector} for topic, vector in zip(queries, vectors, strict=True)}
    if request.fuse is not None:
        run = read_run(request.fuse) if isinstance(request.fuse, Path) else request.fuse
        by_key = {topic_key(topic): scores for topic, scores in run.items()}
        if len(lacking := [t for t in asked if topic_key(t) not in by_key]) == len(asked):
            raise InputError(f"The run to fuse has none of the topics, such as {lacking[0]}.")
        for topic, own in asked.items():
            if topic in lacking:
                log.warning("The run to fuse lacks topic %s, which keeps our order.", topic)
            else:
                own["fuse"] = with_plain_ids(by_key[topic_key(topic)])
    return asked
