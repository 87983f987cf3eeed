"""Read what videos' headers state. A header can hang or crash FFmpeg too."""

from collections.abc import Callable, Sequence
from pathlib import Path

from shotseek.extractors import vitals
from shotseek.extractors.decoders import passing
from shotseek.extractors.decoders.containers import stated_seconds
from shotseek.extractors.errors import DecodeError, PassingError
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.indexing.worker.retrying import try_each
from shotseek.pipeline.store.texts import FileText


def read_lengths(paths: Sequence[Path]) -> dict[Path, float]:
    """Seconds. A video with an unreadable header is left out: decoding will report it."""
    with Progress("Reading headers", len(paths), "files") as progress:
        return try_each(_read_length, {path: (path,) for path in paths}, progress.advance)


def _read_length(path: Path) -> float:
    with vitals.doing(path):
        return stated_seconds(path)


def read_containers(paths: Sequence[Path], advance: Callable[[], None]) -> dict[Path, FileText]:
    """Facts and subtitle tracks. A video that is out of reach, hangs or crashes is left out."""
    return try_each(read_container, {path: (path,) for path in paths}, advance)


def read_container(path: Path) -> FileText:
    from shotseek.extractors.decoders.headers import read_facts
    from shotseek.extractors.text.tracks import read_tracks
    from shotseek.pipeline.sources.places import place_at

    facts, tracks, problem = None, [], None
    try:
        with vitals.doing(path):
            facts = read_facts(path)
            tracks = read_tracks(path)
    except DecodeError as error:
        if isinstance(judged := passing.judged(error, path), PassingError):
            raise judged from error
        problem = f" {error}, so its {'subtitles' if facts else 'facts'} are not known."
    place = None
    if facts and facts.latitude is not None and facts.longitude is not None:
        place = place_at(facts.latitude, facts.longitude)
    return FileText(tracks, facts, [place.name, *place.also] if place else [], problem=problem)
