"""TRECVID's topic and run files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Hit
from shotseek.pipeline.formats.text_files import numbered_lines, unquoted

RunFormat = Literal["trec", "xml"]

RUN_LENGTH = 1000
# A spreadsheet may save the id 661 as 661.0.
_TOPIC = re.compile(
    r'"?(?P<id>[A-Za-z_-]*\d[\w-]*)(\.0+(?=[\s,;|"]))?+"?[\s,;:.)|]+(?P<query>.*\w.*)'
)
_QUERY_HEADINGS = {"query", "text", "sentence", "description"}


@dataclass(frozen=True)
class Answer:
    topic: str
    hits: list[Hit]  # best first
    seconds: float


def read_topics(path: Path) -> dict[str, str]:
    """Queries by topic id."""
    return {topic: query for _, topic, query in _numbered_topics(path)}


def with_manual_queries(topics: dict[str, str], manual: Path) -> dict[str, str]:
    """`topics`, with the queries of those that the file `manual` rewrites."""
    ids = {topic_key(topic): topic for topic in topics}
    rewritten = dict(topics)
    for number, topic, query in _numbered_topics(manual):
        if topic_key(topic) not in ids:
            raise InputError(f"{manual}, line {number}: the topics file has no topic {topic}.")
        rewritten[ids[topic_key(topic)]] = query
    return rewritten


def _numbered_topics(path: Path) -> list[tuple[int, str, str]]:
    """Line, id and query. An id has a digit, which tells a topic from a title above the first."""
    topics: list[tuple[int, str, str]] = []
    lines: dict[str, int] = {}
    for number, line in numbered_lines(path):
        where = f"{path}, line {number}"
        if match := _TOPIC.fullmatch(line):
            first = lines.setdefault(topic_key(match["id"]), number)
            if first != number:
                raise InputError(f"{where}: topic {match['id']} is on line {first} too.")
            topics.append((number, match["id"], " ".join(unquoted(match["query"]).split())))
        elif line[0] == "#":
            continue
        elif topics or line[0].isdigit():
            raise InputError(f"{where}: expected a topic number and a query, not {line!r}.")
        else:
            _skip_heading(line, where)
    if not topics:
        raise InputError(f"{path} holds no line of the form `661 a query`.")
    (number, first_id, _), *rest = topics
    if first_id[0].isalpha() and len(rest) > 1 and all(topic.isdigit() for _, topic, _ in rest):
        raise InputError(
            f"{path}, line {number}: {first_id} is unlike the other topics' numbers; "
            "if this line is a title, start it with #."
        )
    return topics


def _skip_heading(line: str, where: str) -> None:
    from shotseek.pipeline.common.progress import log

    names = [name.strip('" ').lower() for name in re.split(r"[,;|\t]", line.rstrip(",;"))]
    is_header = len(names) > 1 and not _QUERY_HEADINGS.isdisjoint(names)
    if is_header and (len(names) > 2 or names[1] not in _QUERY_HEADINGS):
        raise InputError(f"{where}: expected two columns, the topic and then its query: {line!r}.")
    if not is_header:  # it may be a first topic that lost its number
        log.info("%s has no topic number, so it is taken for a title.", where)


def topic_key(topic: str) -> str:
    return run_topic(topic).casefold()


def run_topic(topic: str) -> str:
    """NIST's topic 661 is 1661 in runs and qrels."""
    return f"1{topic}" if re.fullmatch(r"\d{3}", topic) else topic


def run_field(text: str) -> str:
    """White space is percent-encoded, since it separates a run's columns."""
    return re.sub(r"\s", lambda space: quote(space[0]), text)


def run_shot(shot: str) -> str:
    """A % that would be read as such a code is encoded too, so no two ids are written alike."""
    return run_field(re.sub("%(?=[0-9A-Fa-f]{2})", "%25", shot))


def run_lines(topic: str, hits: Iterable[Hit], tag: str) -> Iterator[str]:
    # Evaluators sort by score, so it keeps every digit that float32 has.
    for rank, hit in enumerate(hits, start=1):
        shot = run_shot(hit.shot)
        yield f"{run_topic(topic)} 0 {shot} {rank} {hit.score:.9f} {run_field(tag)}\n"
