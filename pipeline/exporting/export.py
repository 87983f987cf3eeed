"""Write shots in one of the formats. Nothing appears under its name until all is done."""

import os
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from extractors.frames import Span
from pipeline.errors import InputError
from pipeline.exporting import tables
from pipeline.exporting.formats import ExportFormat
from pipeline.exporting.sources import Sources
from pipeline.progress import Progress
from pipeline.search.results import Export, Hit
from pipeline.search.shots import Shots

MOST_NAME_BYTES = 200


def export(
    sources: Sources,
    picks: Iterable[Hit | str],
    out: Path,
    format: ExportFormat,
    topic: str,
    tag: str,
    overwrite: bool,
) -> Export:
    if not (hits := [_looked_up(sources.shots, pick) for pick in picks]):
        raise InputError("There are no shots to export.")
    if format not in ("json", "trec"):  # one has a place for the later shot, and one no use for it
        hits = [each for hit in hits for each in (hit, hit.then) if each]
    if format == "trec":  # which lists a shot once
        hits = list({hit.shot: hit for hit in hits}.values())
    files = _clip_names(out, hits) if format == "clips" else [out]
    # A link is written through, not replaced: /dev/stdout is one, and may lead to a plain file.
    is_link = format != "clips" and out.is_symlink() and (out.is_file() or not out.exists())
    with _drafts([Path(os.path.realpath(out))] if is_link else files, overwrite) as drafts:
        if format == "clips":
            _write_clips(sources, hits, drafts)
        else:
            drafts[0].write_bytes(_content(sources, hits, out, format, topic, tag))
    return Export(format, len(hits), [str(file) for file in files])


def _looked_up(shots: Shots, pick: Hit | str) -> Hit:
    """A hit may be another generation's, so only its id and its scores count."""
    if isinstance(pick, str):
        return shots.hit(shots.row(pick))
    hit = shots.hit(shots.row(pick.shot), pick.score, pick.concepts)
    return replace(hit, then=_looked_up(shots, pick.then)) if pick.then else hit


def _content(
    sources: Sources, hits: Sequence[Hit], out: Path, format: ExportFormat, topic: str, tag: str
) -> bytes:
    if format == "otio":
        from pipeline.exporting.timeline import timeline_bytes

        return timeline_bytes(sources, hits, out.stem)
    if format == "sheet":
        from pipeline.exporting.sheet import sheet_bytes

        return sheet_bytes(sources.shots, hits, as_png=out.suffix.lower() == ".png")
    if format == "trec":
        return tables.trec_bytes(hits, topic, tag)
    return tables.csv_bytes(hits) if format == "csv" else tables.json_bytes(hits)


def _clip_names(folder: Path, hits: Sequence[Hit]) -> list[Path]:
    """They sort in the hits' order, and hold nothing that a file system refuses."""
    digits = max(3, len(str(len(hits))))
    names = (re.sub(r"[^\w.-]+", "_", hit.shot).encode()[-MOST_NAME_BYTES:] for hit in hits)
    return [
        folder / f"{rank:0{digits}}_{name.decode(errors='ignore')}.mp4"
        for rank, name in enumerate(names, start=1)
    ]


def _write_clips(sources: Sources, hits: Sequence[Hit], files: Sequence[Path]) -> None:
    from pipeline.exporting.cutting import FULL, cut
    from pipeline.exporting.footage import open_footage

    wanted: dict[Path, list[tuple[Span, Path]]] = defaultdict(list)
    for hit, file in zip(hits, files, strict=True):
        video, span = sources.locate(hit.shot)
        wanted[video].append((span, file))
    with Progress("Cutting", len(hits), "clips") as progress:
        for video, clips in wanted.items():
            with open_footage(video) as footage:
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
