"""A run as the XML that NIST takes."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Literal
from urllib.parse import quote
from xml.etree import ElementTree

from shotseek.pipeline.common.options import Request, option
from shotseek.pipeline.formats.trec import Answer, run_shot

ROOT = "videoAdhocSearchResults"
RUN = "videoAdhocSearchRunResult"
TOPIC = "videoAdhocSearchTopicResult"
ITEM = "item"
DTD = "https://www-nlpir.nist.gov/projects/tv{year}/dtds/videoAdhocSearchResults.dtd"
# What that DTD allows. Earlier campaigns had the training types B and C too.
TRAINING_TYPES, LAST_PRIORITY = ("A", "D", "E", "F"), 15

TrainingType = Literal["A", "B", "C", "D", "E", "F"]
RunClass = Literal["F", "M"]  # fully automatic, manually assisted
Task = Literal["M", "P"]  # main, progress
Novelty = Literal["C", "N"]  # common, novel

# XML cannot hold these, even escaped. A surrogate is a file name's byte that was not text.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class RunAttributes(Request):
    """What the XML says about a run."""

    training_type: TrainingType = option("D", "For XML: what NIST calls trType.")
    run_class: RunClass | None = option(
        None, "For XML: F for automatic, M for manual. By default the queries tell.", name="class"
    )
    task: Task = option("M", "For XML: M for the main task, P for the progress task.")
    novelty: Novelty | None = option(
        None, "For XML: C for a common run, N for a novel one. By default C, or as the preset is."
    )
    pid: str | None = option(None, "For XML: your team's id. By default the tag.", "NAME")
    priority: int | None = option(
        None, "For XML: its place among your runs. By default 1, or the preset's.", "N", ge=1
    )
    desc: str = option("Searched with shotseek", "For XML: a description of the run.", "TEXT")
    year: int = option(2024, "For XML: the campaign whose DTD the file names.", ge=2016, le=2099)


def submission_xml(answers: Iterable[Answer], attributes: RunAttributes) -> str:
    from shotseek.pipeline.common.progress import log

    answers = list(answers)
    for reason in _objections(answers, attributes):
        log.warning("NIST's checker will refuse this run: %s.", reason)
    root = ElementTree.Element(ROOT)
    described = {
        "trType": attributes.training_type,
        "class": attributes.run_class,
        "task": attributes.task,
        "novelty": attributes.novelty,
        "pid": attributes.pid,
        "priority": attributes.priority,
        "desc": attributes.desc,
    }
    run = ElementTree.SubElement(
        root, RUN, {name: _FORBIDDEN.sub(" ", str(value)) for name, value in described.items()}
    )
    for answer in answers:
        number, seconds = _topic_number(answer.topic), math.ceil(answer.seconds)
        topic = ElementTree.SubElement(run, TOPIC, tNum=number, elapsedTime=str(seconds))
        for rank, hit in enumerate(answer.hits, start=1):
            ElementTree.SubElement(topic, ITEM, seqNum=str(rank), shotId=_shot_id(hit.shot))
    ElementTree.indent(root)
    # Other letters become character references, so the declaration holds in any locale.
    body = ElementTree.tostring(root, encoding="us-ascii").decode()
    doctype = f'<!DOCTYPE {ROOT} SYSTEM "{DTD.format(year=attributes.year)}">'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}\n{body}\n'


def _objections(answers: list[Answer], attributes: RunAttributes) -> Iterator[str]:
    """Such a run is written all the same, since other evaluators take it."""
    if attributes.training_type not in TRAINING_TYPES:
        allowed = ", ".join(TRAINING_TYPES)
        yield f"its training type is {attributes.training_type}, not one of {allowed}"
    if (attributes.priority or 1) > LAST_PRIORITY:
        yield f"its priority is above {LAST_PRIORITY}"
    if odd := [answer.topic for answer in answers if not answer.topic.isdecimal()]:
        yield f"the topic {odd[0]} is not a number"


def _topic_number(topic: str) -> str:
    """Topic 1661 of runs and qrels is 661 here."""
    return topic[1:] if re.fullmatch(r"1\d{3}", topic) else topic


def _shot_id(shot: str) -> str:
    return _FORBIDDEN.sub(lambda c: quote(c[0], errors="surrogateescape"), run_shot(shot))
