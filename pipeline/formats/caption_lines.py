"""Captions a line each: `clip#3 a sentence`, MSVD's `clip a sentence`, TGIF's `URL a sentence`."""

import re
from pathlib import Path

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.formats.caption_fields import (
    CLIP_FIELDS,
    SENTENCE_FIELDS,
    Caption,
    clip_id,
    field_name,
)
from shotseek.pipeline.formats.text_files import MOST_TITLE_LINES, unquoted

_LINE = re.compile(r'"?(?P<id>[^\s#,;|"][^\s,;|"]*)"?[\s,;|]+(?P<sentence>.*\w.*)')
_PUBLISHED_ID = re.compile(r'"?([^\s#,;|]+#|https?://|[\w-]+_\d+_\d+\b)', re.IGNORECASE)
# A first word that ends in a digit, or is joined up in lower case, is a file's name and no title.
_FILE_NAME = re.compile(r'([^\s,;|]*\d|"?[a-z\d]+[-_/][^\s,;|]+)[\s,;|"]')
_COMMENT = re.compile(r'"?#(?!NAME\?)')  # a spreadsheet turns an id like `-4ws_5_15` into #NAME?


def line_captions(path: Path, lines: list[tuple[int, str]]) -> list[Caption]:
    lines = [(number, line.strip().lstrip("\ufeff")) for number, line in lines]
    lines = [(number, line) for number, line in lines if not _COMMENT.match(line)]
    if titles := _title_lines([line for _, line in lines]):
        log.info("%s: the captions start on line %d, below a title.", path, lines[titles][0])
    captions = []
    open_quote = None
    for number, line in lines[titles:]:
        if open_quote and line.endswith('"') and line.count('"') % 2:
            raise InputError(f"{path}, line {open_quote}: the sentence runs on to the next line.")
        match = _LINE.fullmatch(line)
        if not (match and (clip := clip_id(match["id"]))):
            raise InputError(
                f"{path}, line {number}: expected a clip id and a sentence, not {line[:200]!r}."
            )
        sentence = unquoted(match["sentence"])
        if "\t" in sentence:
            raise InputError(
                f"{path}, line {number}: expected only a clip id and then a sentence. "
                "Other columns, or another order, need a header with video_id and sentence."
            )
        open_quote = number if sentence.startswith('"') and sentence.count('"') % 2 else None
        if not (field_name(clip) in CLIP_FIELDS and field_name(sentence) in SENTENCE_FIELDS):
            captions.append(Caption(clip, sentence))
    return captions


def _title_lines(lines: list[str]) -> int:
    """`My captions` could caption a clip `My`, unless every id below it has a published form."""
    top = list(enumerate(lines[: MOST_TITLE_LINES + 1]))
    first = next((at for at, line in top if _PUBLISHED_ID.match(line) or "#NAME?" in line), None)
    if first is not None and (first == 0 or all(map(_PUBLISHED_ID.match, lines[first + 1 :]))):
        return next(at for at, line in top if at == first or _FILE_NAME.match(line))
    return next((at for at, line in top if at == first or _LINE.fullmatch(line)), 0)
