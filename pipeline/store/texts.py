"""The columns that hold words and facts: a piece of JSON for each file, by its content's key."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from shotseek.extractors.facts import Facts
from shotseek.extractors.text.cues import Cue, Track, Word
from shotseek.pipeline.common.digests import Keys, keys_of
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.reading import blocks_of
from shotseek.pipeline.store.shot_table import Video
from shotseek.pipeline.store.store import Store

SPEECH, SCREEN_TEXT = "speech", "screen-text"
BLOCK_BYTES, BLOCK_FILES = 1 << 24, 4096


def text_column(name: str, recipe: Mapping[str, Any]) -> ColumnSpec:
    return ColumnSpec(name, "text", 1, "uint8", dict(recipe))


# A video's facts and its own subtitle tracks. Raising a version has all such files read again.
CONTAINERS = text_column("containers", {"version": 1})
# The files beside videos: subtitles, and V3C's descriptions.
SIDECARS = text_column("sidecars", {"version": 1})


@dataclass(frozen=True)
class FileText:
    tracks: list[Track] = field(default_factory=list)
    facts: Facts | None = None
    places: list[str] = field(default_factory=list)  # the place's name, and then others for it
    about: list[str] = field(default_factory=list)  # a description, and tags
    problem: str | None = None  # it follows the file's name

    @property
    def has_words(self) -> bool:
        return any(track.cues for track in self.tracks)

    def as_bytes(self) -> bytes:
        return json.dumps(self, default=vars, separators=(",", ":")).encode()

    @classmethod
    def of(cls, content: bytes) -> "FileText":
        def cue(saved: dict[str, Any]) -> Cue:
            return Cue(
                saved["start"], saved["end"], saved["text"], tuple(map(Word._make, saved["words"]))
            )

        saved = json.loads(content)
        tracks = [Track([*map(cue, each["cues"])], each["language"]) for each in saved["tracks"]]
        return cls(
            **saved | {"tracks": tracks, "facts": saved["facts"] and Facts(**saved["facts"])}
        )


def save_texts(store: Store, column: ColumnSpec, texts: Mapping[str, FileText]) -> None:
    """In one commit. `texts` goes by content key."""
    rows = [np.frombuffer(text.as_bytes(), np.uint8)[:, None] for text in texts.values()]
    with store.writing([column]) as writers:
        writers[column].add(keys_of(texts), list(texts), [*map(len, rows)], rows)


def lacking(store: Store, column: ColumnSpec, keys: Iterable[str]) -> list[str]:
    wanted = list(dict.fromkeys(keys))
    held = store.column(column).has(keys_of(wanted))
    return [key for key, has in zip(wanted, held, strict=True) if not has]


def text_columns(store: Store, name: str | None = None) -> list[ColumnSpec]:
    """The newest first."""
    columns = reversed(store.history.segments)
    return [each for each in columns if each.kind == "text" and name in (None, each.name)]


def texts_of(store: Store, name: str, keys: Sequence[str]) -> Iterator[FileText | None]:
    """Each from the newest column of that name that has it."""
    readers, wanted = [store.column(each) for each in text_columns(store, name)], keys_of(keys)
    sizes = sum((reader.lengths(wanted) for reader in readers), np.zeros(len(keys), np.int64))
    for block in blocks_of(sizes, BLOCK_BYTES, BLOCK_FILES):
        found = [reader.read(wanted[block]) for reader in readers]
        for at in range(block.stop - block.start):
            content = next((each[at] for each in found if len(each[at])), None)
            yield None if content is None else FileText.of(content.tobytes())


def text_keys(videos: Iterable[Video]) -> Keys:
    """Under which these videos and the files beside them have their entries."""
    return keys_of(key for video in videos for key in (video.key, *video.sidecars.values()) if key)
