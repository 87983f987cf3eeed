"""Caption files: `clip#3 a sentence`, or MSVD's `clip a sentence`."""

import re
from pathlib import Path
from typing import NamedTuple

from pipeline.errors import InputError
from pipeline.text_files import numbered_lines, unquoted

_LINE = re.compile(r'"?(?P<clip>[^\s#,;"]+)(#[^\s,;"]*)?"?[\s,;]+(?P<sentence>.*\w.*)')


class Caption(NamedTuple):
    clip: str
    sentence: str


def read_captions(path: Path) -> list[Caption]:
    captions = []
    for number, line in numbered_lines(path):
        if match := _LINE.fullmatch(line):
            captions.append(Caption(match["clip"], unquoted(match["sentence"])))
        elif captions:  # above the first caption it is a title
            raise InputError(
                f"{path}, line {number}: expected a clip id and a sentence, not {line!r}."
            )
    if not captions:
        raise InputError(f"{path} holds no line of the form `clip-id a sentence`.")
    return captions
