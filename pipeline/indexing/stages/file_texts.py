"""Read what costs next to nothing: each video's header and subtitles, and the files beside it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from shotseek.pipeline.common.digests import file_sha256
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.formats.subtitles import SUFFIXES, read_subtitles
from shotseek.pipeline.indexing.worker.headers import read_containers
from shotseek.pipeline.sources import v3c
from shotseek.pipeline.sources.collection import SourceVideo
from shotseek.pipeline.store.shot_table import UNREADABLE, content_key
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.texts import CONTAINERS, SIDECARS, FileText, lacking, save_texts

COMMITTED_AT_ONCE = 1000


def unread_files(
    store: Store, videos: Sequence[SourceVideo]
) -> tuple[dict[str, SourceVideo], dict[str, Path]]:
    """The videos, and the files beside them, by content key."""
    own = {content_key(video.sha256): video for video in videos}
    beside = {key: path for video in videos for path, key in video.sidecars if key != UNREADABLE}
    return (
        {key: own[key] for key in lacking(store, CONTAINERS, own)},
        {key: beside[key] for key in lacking(store, SIDECARS, beside)},
    )


def read_files(store: Store, videos: Sequence[SourceVideo]) -> None:
    """A file that is out of reach, or has changed meanwhile, is left for the next run."""
    unread = unread_files(store, videos)
    own, beside = list(unread[0].items()), list(unread[1].items())
    with Progress("Reading facts and subtitles", len(own) + len(beside), "files") as progress:
        for start in range(0, len(own), COMMITTED_AT_ONCE):
            some = own[start : start + COMMITTED_AT_ONCE]
            read = read_containers([video.path for _, video in some], progress.advance)
            texts = {key: read[v.path] for key, v in some if v.path in read and v.is_unchanged()}
            save_texts(store, CONTAINERS, texts)
        for start in range(0, len(beside), COMMITTED_AT_ONCE):
            texts = {}
            for key, path in beside[start : start + COMMITTED_AT_ONCE]:
                with suppress(OSError):
                    text = _read_sidecar(path)
                    if content_key(file_sha256(path)) == key:
                        texts[key] = text
                progress.advance()
            save_texts(store, SIDECARS, texts)


def _read_sidecar(path: Path) -> FileText:
    if path.suffix.lower() not in SUFFIXES:
        return FileText(about=v3c.read_description(path))
    try:
        return FileText([read_subtitles(path)])
    except InputError as error:  # with no path, since a file of this content may move
        if isinstance(error.__context__, OSError):  # which may pass, so it is not stored
            raise error.__context__ from None
        said = str(error)
        return FileText(
            problem=said.removeprefix(str(path)) if said.startswith(str(path)) else f": {said}"
        )
