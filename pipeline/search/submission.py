"""A run as the XML that NIST takes."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import quote
from xml.etree import ElementTree

from pipeline.choices import check_choice
from pipeline.errors import InputError
from pipeline.search.trec import Answer, run_shot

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


@dataclass(frozen=True)
class RunAttributes:
    pid: str
    training_type: TrainingType = "D"
    run_class: RunClass = "F"
    task: Task = "M"
    novelty: Novelty = "C"
    priority: int = 1
    desc: str = "Searched with shotseek"
    year: int = 2024  # of the campaign, whose DTD the file names

    def __post_init__(self) -> None:
        check_choice("training type", self.training_type, get_args(TrainingType))
        check_choice("class", self.run_class, get_args(RunClass))
        check_choice("task", self.task, get_args(Task))
        check_choice("novelty", self.novelty, get_args(Novelty))
        if not isinstance(self.priority, int) or self.priority < 1:
            raise InputError(f"priority should be a whole number from 1, not {self.priority!r}.")
        if not isinstance(self.year, int) or not 2016 <= self.year <= 2099:
            raise InputError(f"year should be a campaign's, from 2016, not {self.year!r}.")
        if not self.pid.strip():
            raise InputError("A run's pid cannot be empty.")


def submission_xml(answers: Iterable[Answer], attributes: RunAttributes) -> str:
    from pipeline.progress import log

    answers = list(answers)
    for reason in _objections(answers, attributes):
        log.warning("NIST's checker will refuse this run: %s.", reason)
    root = ElementTree.Element(ROOT)
    run = ElementTree.SubElement(
        root,
        RUN,
        {
            "trType": attributes.training_type,
            "class": attributes.run_class,
            "task": attributes.task,
            "novelty": attributes.novelty,
            "pid": _FORBIDDEN.sub(" ", attributes.pid),
            "priority": str(attributes.priority),
            "desc": _FORBIDDEN.sub(" ", attributes.desc),
        },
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
    if attributes.priority > LAST_PRIORITY:
        yield f"its priority is above {LAST_PRIORITY}"
    if odd := [answer.topic for answer in answers if not answer.topic.isdecimal()]:
        yield f"the topic {odd[0]} is not a number"


def _topic_number(topic: str) -> str:
    """Topic 1661 of runs and qrels is 661 here."""
    return topic[1:] if re.fullmatch(r"1\d{3}", topic) else topic


def _shot_id(shot: str) -> str:
    return _FORBIDDEN.sub(lambda c: quote(c[0], errors="surrogateescape"), run_shot(shot))
