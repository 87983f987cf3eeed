"""Read a caption file of any known format, which its content tells."""

import re
from pathlib import Path

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.formats.caption_fields import Caption
from shotseek.pipeline.formats.caption_json import Split, json_captions
from shotseek.pipeline.formats.caption_lines import line_captions
from shotseek.pipeline.formats.caption_tables import find_header, table_captions
from shotseek.pipeline.formats.text_files import numbered, read_text

_JSON_START = re.compile(r"""\s*[{\[]\s*([\[\]{}"']|$)""")  # not a title such as `[draft] captions`
_WORD = re.compile(r"\w")


def read_captions(path: Path, split: Split | None = None) -> list[Caption]:
    """`split` chooses among the clips of MSR-VTT's JSON. Other formats have no splits."""
    text = read_text(path)
    lines = list(numbered(text.split("\n"), path, keep_indent=True))  # a leading tab is a cell
    if any(_JSON_START.match(line) for _, line in lines[:2]):  # below a comment, it is bad JSON
        captions = json_captions(path, text, split)
    elif header := find_header(path, lines):
        captions = table_captions(path, lines, header)
    else:
        captions = line_captions(path, lines)
    worded = [
        Caption(clip, sentence.replace("\N{NO-BREAK SPACE}", " "))
        for clip, sentence in captions
        if _WORD.search(sentence)
    ]
    if not worded:
        raise InputError(f"{path} holds no captions{', only empty ones' if captions else ''}.")
    if empty := [clip for clip, sentence in captions if not _WORD.search(sentence)]:
        log.warning("%s: left out %d empty captions, the first of %s.", path, len(empty), empty[0])
    return worded
