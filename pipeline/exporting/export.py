"""Write shots in one of the formats. Nothing appears under its name until all is done."""

import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name

from shotseek.extractors.frames import Span
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.common.results import Export, Hit
from shotseek.pipeline.exporting.formats import CLIPS, FORMATS
from shotseek.pipeline.exporting.resolving import resolve
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.exporting.stopping import Check
from shotseek.pipeline.exporting.video_files import VideoFiles

MOST_NAME_BYTES = 200


def export(
    video_files: VideoFiles,
    picks: Iterable[Hit | str],
    out: Path | None,
    format: str,
    topic: str,
    tag: str,
    overwrite: bool,
    check: Check,
) -> Export:
    """With no `out`, to standard output."""
    if not (hits := [resolve(video_files, pick) for pick in picks]):
        raise InputError("There are no shots to export.")
    if format not in ("json", "trec"):  # one has a place for the later shot, and one no use for it
        hits = [each for hit in hits for each in (hit, hit.then) if each]
    if format == "trec":  # which lists a shot once
        hits = list({hit.shot: hit for hit in hits}.values())
    selection = Selection(hits, video_files, out or Path("shots"), topic, tag, check)
    if out is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(_content(format, selection))
        sys.stdout.buffer.flush()
        return Export(format, len(hits), ["-"])
    files = _clip_names(out, hits) if format == CLIPS else [out]
    # A link is written through, not replaced: /dev/stdout is one, and may lead to a plain file.
    is_link = format != CLIPS and out.is_symlink() and (out.is_file() or not out.exists())
    with _drafts([Path(os.path.realpath(out))] if is_link else files, overwrite) as drafts:
        if format == CLIPS:
            _write_clips(video_files, hits, drafts, check)
        else:
            drafts[0].write_bytes(_content(format, selection))
    return Export(format, len(hits), [str(file) for file in files])


def _content(format: str, selection: Selection) -> bytes:
    return resolve_name(f"{__package__}.{FORMATS[format].writer}")(selection)


def _clip_names(folder: Path, hits: Sequence[Hit]) -> list[Path]:
    """They sort in the hits' order, and hold nothing that a file system refuses."""
    digits = max(3, len(str(len(hits))))
    names = (re.sub(r"[^\w.-]+", "_", hit.shot).encode()[-MOST_NAME_BYTES:] for hit in hits)
    return [
        folder / f"{rank:0{digits}}_{name.decode(errors='ignore')}.mp4"
        for rank, name in enumerate(names, start=1)
    ]


def _write_clips(
    video_files: VideoFiles, hits: Sequence[Hit], files: Sequence[Path], check: Check
) -> None:
    from shotseek.pipeline.exporting.cutting import FULL, cut
    from shotseek.pipeline.exporting.footage import open_footage

    wanted: dict[Path, list[tuple[Span, Path]]] = defaultdict(list)
    for hit, file in zip(hits, files, strict=True):
        video, span = video_files.locate(hit)
        wanted[video].append((span, file))
    with Progress("Cutting", len(hits), "clips") as progress:
        for video, clips in wanted.items():
            with open_footage(video, check) as footage:
                for span, file in sorted(clips):
                    cut(footage, span, file, FULL)
                    progress.advance()


@contextmanager
def _drafts(files: Sequence[Path], overwrite: bool) -> Iterator[list[Path]]:
    """For files of one folder, which is made if need be."""
    _check_free(files, overwrite)
    folder = files[0].parent
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"The folder {nearest} cannot be written to.")
    with tempfile.TemporaryDirectory(prefix=".shotseek-", dir=nearest) as scratch:
        yield (drafts := [Path(scratch, file.name) for file in files])
        _check_free(files, overwrite)  # again, since cutting may take hours
        folder.mkdir(parents=True, exist_ok=True)
        for draft, file in zip(drafts, files, strict=True):
            with suppress(OSError):  # it may be new, or on a drive that has no modes
                shutil.copymode(file, draft)
            draft.replace(file)


def _check_free(files: Sequence[Path], overwrite: bool) -> None:
    for file in files:
        if file.exists() and not file.is_file():
            raise InputError(f"{file} is a folder or a device: name a file.")
        if file.exists() and file.stat().st_size and not overwrite:
            raise InputError(f"{file} exists: choose another name, or pass --overwrite.")
