"""All the words and facts that a store has of a video, from whichever file and column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from shotseek.extractors.text.cues import Track
from shotseek.extractors.text.languages import language_code
from shotseek.pipeline.common.results import MatchKind
from shotseek.pipeline.store.shot_table import UNREADABLE, Video
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.texts import (
    CONTAINERS,
    SCREEN_TEXT,
    SIDECARS,
    SPEECH,
    FileText,
    texts_of,
)


class NamedTrack(NamedTuple):
    kind: MatchKind
    source: str  # where its words come from, for people to read
    track: Track


@dataclass(frozen=True)
class VideoText:
    """None stands for what has not been read."""

    video: Video
    container: FileText | None
    sidecars: dict[str, FileText | None]  # by file name
    speech: FileText | None
    screen: FileText | None

    @property
    def subtitles(self) -> list[NamedTrack]:
        beside = [
            NamedTrack(
                "said", name, replace(track, language=self._language(name) or track.language)
            )
            for name, text in self.sidecars.items()
            for track in (text.tracks if text else ())
        ]
        inside = [
            NamedTrack("said", f"track {number}", track)
            for number, track in enumerate(self.container.tracks if self.container else (), 1)
        ]
        return [each for each in beside + inside if each.track.cues]

    @property
    def tracks(self) -> list[NamedTrack]:
        """Subtitles take the place of speech, which would only say it all again."""
        heard = [NamedTrack("said", "speech", t) for t in (self.speech or FileText()).tracks]
        seen = [NamedTrack("written", "screen", t) for t in (self.screen or FileText()).tracks]
        return [each for each in (self.subtitles or heard) + seen if each.track.cues]

    @property
    def wants_speech(self) -> bool:
        """Whether it may have speech of which there is no other record."""
        facts = self.container and self.container.facts
        may_have_sound = facts.has_sound if facts else bool(self.video.path)
        return may_have_sound and not self.subtitles

    @property
    def problems(self) -> list[str]:
        files = {PurePosixPath(self.video.path or "").name: self.container, **self.sidecars}
        found = [f"{name}{text.problem}" for name, text in files.items() if text and text.problem]
        unread = [name for name, key in self.video.sidecars.items() if key == UNREADABLE]
        return found + [f"{name} cannot be opened." for name in unread]

    def _language(self, name: str) -> str | None:
        """As in `talk.en.srt`."""
        own_dots = PurePosixPath(self.video.path or "").stem.count(".")
        return next(filter(None, map(language_code, name.split(".")[own_dots + 1 : -1])), None)


def video_texts(store: Store, videos: Sequence[Video]) -> Iterator[VideoText]:
    keys = [video.key or "" for video in videos]
    beside = texts_of(store, SIDECARS.name, [k for v in videos for k in v.sidecars.values()])
    own = (texts_of(store, name, keys) for name in (CONTAINERS.name, SPEECH, SCREEN_TEXT))
    for video, container, speech, screen in zip(videos, *own, strict=True):
        sidecars = {name: next(beside) for name in video.sidecars}
        yield VideoText(video, container, sidecars, speech, screen)
