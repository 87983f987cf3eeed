"""Captions in JSON: MSR-VTT's object of `sentences` and `videos`, or VATEX's list of clips."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.formats.caption_fields import (
    CLIP_FIELDS,
    SENTENCE_FIELDS,
    Caption,
    clip_id,
    field_name,
    first_of,
)

Split = Literal["train", "validate"]

SPLIT_SPELLINGS = {"training": "train"} | dict.fromkeys(("val", "valid", "validation"), "validate")
NO_SPLIT = "unassigned"

_key_name = cache(field_name)  # every entry repeats the same few keys


def json_captions(path: Path, text: str, split: Split | None) -> list[Caption]:
    try:
        content = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: this is not JSON ({error.msg})."
        ) from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} cannot be read as JSON: {error}.") from None
    if isinstance(content, list):
        return list(_captions(path, content, "the list"))
    parts = {field_name(key): value for key, value in content.items()}
    if "sentences" not in parts:
        raise InputError(
            f"{path} should be an object with `sentences` (MSR-VTT), "
            "or a list of entries with `videoID` and `enCap` (VATEX)."
        )
    captions = list(_captions(path, parts["sentences"], "`sentences`"))
    if split is None or not captions:
        return captions
    return _of_split(path, captions, _splits(path, parts.get("videos") or []), split)


def _entries(path: Path, entries: Any, title: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Where each entry is, its clip, and its fields."""
    if not isinstance(entries, list):
        raise InputError(f"{path}: {title} should be a list.")
    for number, entry in enumerate(entries, start=1):
        where = f"{path}, entry {number} of {title}"
        if not isinstance(entry, dict):
            raise InputError(f"{where}: expected an object, not {entry!r:.60}.")
        fields = {_key_name(key): value for key, value in entry.items()}
        written = fields.get(first_of(CLIP_FIELDS, fields) or "videoid")
        if type(written) not in (str, int) or not (clip := clip_id(str(written).strip())):
            raise InputError(f"{where}: expected a clip id in `video_id` or `videoID`.")
        yield where, clip, fields


def _captions(path: Path, entries: Any, title: str) -> Iterator[Caption]:
    for where, clip, fields in _entries(path, entries, title):
        if not (name := first_of(SENTENCE_FIELDS, fields)):
            raise InputError(
                f"{where}: {clip} has no `caption` or `enCap`; "
                "a test set may be published without its sentences."
            )
        sentences = fields[name] if isinstance(fields[name], list) else [fields[name]]
        for sentence in sentences or [None]:
            if not isinstance(sentence, str | None):
                raise InputError(f"{where}: a caption should be text, not {sentence!r:.60}.")
            yield Caption(clip, (sentence or "").strip())


def _splits(path: Path, videos: Any) -> dict[str, str]:
    splits: dict[str, str] = {}
    for where, clip, fields in _entries(path, videos, "`videos`"):
        split = field_name(str(fields.get("split") or NO_SPLIT))
        split = SPLIT_SPELLINGS.get(split, split)
        if splits.setdefault(clip, split) != split:
            raise InputError(f"{where}: {clip} is in two splits, {splits[clip]} and {split}.")
    return splits


def _of_split(
    path: Path, captions: list[Caption], listed: dict[str, str], wanted: Split
) -> list[Caption]:
    splits = {clip: listed.get(clip, NO_SPLIT) for clip, _ in captions}
    others = Counter(split for split in splits.values() if split != wanted)
    counts = ", ".join(f"{count:,} {split}" for split, count in sorted(others.items()))
    if wanted not in splits.values():
        if len(others) > 1:
            raise InputError(f"{path} has no {wanted} clips, only others: {counts}.")
        log.warning("%s has no %s clips, so all its clips are used: %s.", path, wanted, counts)
        return captions
    if others:
        log.info("%s: using the %s clips, and left out the others: %s.", path, wanted, counts)
    return [caption for caption in captions if splits[caption.clip] == wanted]
