"""Read NIST's submission XML."""

from pathlib import Path
from xml.parsers import expat

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.formats.submission import ITEM, RUN, TOPIC
from shotseek.pipeline.formats.trec import run_field


def read_xml_scores(path: Path, text: str) -> dict[str, dict[str, float]]:
    """Scores by topic and shot. The XML has none, so a shot's is minus its `seqNum`."""
    return _Reader(path, text).read()


class _Reader:
    """Expat itself, because it gives line numbers and never fetches the DTD that a file names."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._scores: dict[str, dict[str, float]] = {}
        self._runs = 0
        self._topic: str | None = None
        self._ranks: set[int] = set()
        self._parser = expat.ParserCreate(namespace_separator=" ")
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.EntityDeclHandler = self._refuse_entity
        self._text = text.lstrip()  # XML allows no empty line above its declaration
        self._lines_above = text.count("\n") - self._text.count("\n")

    def read(self) -> dict[str, dict[str, float]]:
        try:
            self._parser.Parse(self._text, True)
        except expat.ExpatError as error:
            raise self._error(f"the XML is faulty: {expat.ErrorString(error.code)}") from None
        if not any(self._scores.values()):
            raise InputError(f"{self._path} holds no <{TOPIC}> with an <{ITEM}>.")
        return self._scores

    def _error(self, cause: str) -> InputError:
        line = self._lines_above + self._parser.CurrentLineNumber
        return InputError(f"{self._path}, line {line}: {cause}.")

    def _refuse_entity(self, name: str, *declaration: object) -> None:
        # An entity can expand without bound, or name another file.
        raise self._error(f"a run may not declare entities, such as {name!r}")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if _is(name, RUN):
            self._runs += 1
            if self._runs > 1:
                raise self._error("a second run starts here; save each in a file of its own")
        elif _is(name, TOPIC):
            self._topic, self._ranks = self._value(attributes, "tNum"), set()
            if self._topic in self._scores:
                raise self._error(f"topic {self._topic} is there twice")
            self._scores[self._topic] = {}
        elif _is(name, ITEM):
            self._add_item(self._value(attributes, "seqNum"), self._value(attributes, "shotId"))

    def _end(self, name: str) -> None:
        if _is(name, TOPIC):
            self._topic = None

    def _add_item(self, rank: str, shot: str) -> None:
        if self._topic is None:
            raise self._error(f"this <{ITEM}> is in no <{TOPIC}>")
        if not rank.isdecimal() or len(rank) > 9:
            raise self._error(f"seqNum should be a rank, not {rank!r}")
        if int(rank) in self._ranks:
            raise self._error(f"topic {self._topic} has seqNum {rank} twice")
        self._ranks.add(int(rank))
        self._scores[self._topic][run_field(shot)] = -int(rank)

    def _value(self, attributes: dict[str, str], wanted: str) -> str:
        for name, value in attributes.items():
            if _is(name, wanted) and value.strip():
                return value.strip()
        raise self._error(f"{wanted} is missing")


def _is(name: str, wanted: str) -> bool:
    """In any namespace and letter case."""
    return name.rpartition(" ")[2].lower() == wanted.lower()
