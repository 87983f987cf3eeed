"""Words as a file: one track of a video, or what is said in a selection's shots, end to end."""

from functools import cache, partial
from typing import Literal

from shotseek.extractors.text.cues import Cue
from shotseek.pipeline.common.errors import InputError, NotFoundError
from shotseek.pipeline.common.results import Transcript
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.formats.subtitles import subtitle_text
from shotseek.pipeline.search.transcripts import transcript

LEAST_SECONDS = 0.2  # of a line that is only partly within a shot

SubtitleFormat = Literal["srt", "vtt", "text"]


def write_track(words: Transcript, track: int, format: SubtitleFormat) -> bytes:
    if track not in range(len(words.tracks)):
        raise NotFoundError(f"The transcript of {words.video!r} has no track {track}.")
    cues = [Cue(line.start, line.end, line.text) for line in words.tracks[track].lines]
    return subtitle_text(cues, format).encode()


def _cues(selection: Selection) -> list[Cue]:
    of_video = cache(partial(transcript, selection.video_files.shots))
    cues, reached = list[Cue](), 0.0
    for hit in selection.hits:
        if hit.start is None or hit.end is None:
            continue
        said = [track for track in of_video(hit.video).tracks if track.kind == "said"]
        for line in said[0].lines if said else ():
            start, end = max(line.start, hit.start), min(line.end, hit.end)
            if end - start < min(LEAST_SECONDS, line.end - line.start) - 1e-6:
                continue
            start, end = (reached + time - hit.start for time in (start, end))
            if (
                cues
                and cues[-1].text == line.text
                and line.start < hit.start
                and abs(cues[-1].end - start) < 0.01
            ):
                start = cues.pop().start  # it goes on over a cut
            cues.append(Cue(start, end, line.text))
        reached += hit.end - hit.start
    if not cues:
        raise InputError(
            "The store knows of nothing that is said in these shots: "
            "put subtitles beside the videos, or index them with --speech."
        )
    return cues


def write_srt(selection: Selection) -> bytes:
    return subtitle_text(_cues(selection), "srt").encode()


def write_vtt(selection: Selection) -> bytes:
    return subtitle_text(_cues(selection), "vtt").encode()


def write_text(selection: Selection) -> bytes:
    return subtitle_text(_cues(selection), "text").encode()
