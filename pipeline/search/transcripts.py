"""A video's words, in the order in which they come."""

from shotseek.pipeline.common.results import Line, Transcript, TranscriptTrack
from shotseek.pipeline.search.shot_lookup import ShotLookup
from shotseek.pipeline.store.video_texts import video_texts


def transcript(shots: ShotLookup, video: str) -> Transcript:
    listed = shots.table.videos[shots.video_number(video)]
    with shots.opening:
        [text] = video_texts(shots.generation.store, [listed])
    tracks = [
        TranscriptTrack(
            kind,
            source,
            track.language,
            [Line(round(cue.start, 3), round(cue.end, 3), cue.text) for cue in track.cues],
        )
        for kind, source, track in text.tracks
    ]
    return Transcript(listed.id, tracks)
