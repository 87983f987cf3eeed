"""TRECVID's topic and run files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from pipeline.errors import InputError
from pipeline.search.results import Hit
from pipeline.text_files import numbered_lines, unquoted

RUN_LENGTH = 1000
_TOPIC = re.compile(r'"?(?P<id>[A-Za-z_-]*\d[\w-]*)"?[\s,;:.)|]+(?P<query>.*\w.*)')


def read_topics(path: Path) -> dict[str, str]:
    """Queries by topic id. An id has a digit, which tells a topic from a title above the first."""
    topics: dict[str, str] = {}
    lines: dict[str, int] = {}
    for number, line in numbered_lines(path):
        match = _TOPIC.fullmatch(line)
        if match:
            first = lines.setdefault(run_topic(match["id"]), number)
            if first != number:
                raise InputError(
                    f"{path}, line {number}: topic {match['id']} is on line {first} too."
                )
            topics[match["id"]] = unquoted(match["query"])
        elif line[0] != "#" and (topics or line[0].isdigit()):
            raise InputError(
                f"{path}, line {number}: expected a topic number and a query, not {line!r}."
            )
    if not topics:
        raise InputError(f"{path} holds no line of the form `661 a query`.")
    return topics


def run_topic(topic: str) -> str:
    """NIST's topic 661 is 1661 in runs and qrels."""
    return f"1{topic}" if re.fullmatch(r"\d{3}", topic) else topic


def _field(text: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), text)


def run_lines(topic: str, hits: Iterable[Hit], tag: str) -> Iterator[str]:
    # Evaluators sort by score, so it keeps every digit that float32 has.
    for rank, hit in enumerate(hits, start=1):
        yield f"{run_topic(topic)} 0 {_field(hit.shot)} {rank} {hit.score:.9f} {_field(tag)}\n"
