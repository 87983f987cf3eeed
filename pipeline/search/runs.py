"""Answer a file of topics."""

import time

from shotseek.pipeline.common.progress import Progress, log
from shotseek.pipeline.formats.submission import submission_xml
from shotseek.pipeline.formats.trec import (
    Answer,
    read_topics,
    run_lines,
    run_shot,
    with_manual_queries,
)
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
    answers = []
    with Progress("Searching", len(queries), "topics") as progress:
        for topic, query in queries.items():
            started = time.perf_counter()
            results = searcher.search(SearchRequest.of(query=query, k=request.k, **options))
            # Ties go as evaluators put them, so that XML, which has no scores, fares the same.
            hits = sorted(results, key=lambda hit: (hit.score, run_shot(hit.shot)), reverse=True)
            answers.append(Answer(topic, hits, time.perf_counter() - started))
            for note in results.notes:
                log.info("Topic %s: %s", topic, note)
            progress.advance()
    if request.format == "xml":
        return submission_xml(answers, request.attributes)
    lines = (run_lines(answer.topic, answer.hits, request.tag) for answer in answers)
    return "".join(line for each in lines for line in each)
