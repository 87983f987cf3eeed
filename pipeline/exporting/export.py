"""Write shots in one of the formats. Nothing appears under its name until all is done."""

import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from extractors.frames import Span
from pipeline.errors import InputError
from pipeline.exporting import tables
from pipeline.exporting.formats import ExportFormat
from pipeline.exporting.resolving import resolve
from pipeline.exporting.sources import Sources
from pipeline.exporting.stopping import Check
from pipeline.progress import Progress
from pipeline.search.results import Export, Hit

MOST_NAME_BYTES = 200


def export(
    sources: Sources,
    picks: Iterable[Hit | str],
    out: Path | None,
    format: ExportFormat,
    topic: str,
    tag: str,
    overwrite: bool,
    check: Check,
) -> Export:
    """With no `out`, to standard output."""
    if not (hits := [resolve(sources, pick) for pick in picks]):
        raise InputError("There are no shots to export.")
    if format not in ("json", "trec"):  # one has a place for the later shot, and one no use for it
        hits = [each for hit in hits for each in (hit, hit.then) if each]
    if format == "trec":  # which lists a shot once
        hits = list({hit.shot: hit for hit in hits}.values())
    content = partial(_content, sources, hits, format, topic, tag, check)
    if out is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(content(Path("shots")))
        sys.stdout.buffer.flush()
        return Export(format, len(hits), ["-"])
    files = _clip_names(out, hits) if format == "clips" else [out]
    # A link is written through, not replaced: /dev/stdout is one, and may lead to a plain file.
    is_link = format != "clips" and out.is_symlink() and (out.is_file() or not out.exists())
    with _drafts([Path(os.path.realpath(out))] if is_link else files, overwrite) as drafts:
        if format == "clips":
            _write_clips(sources, hits, drafts, check)
        else:
            drafts[0].write_bytes(content(out))
    return Export(format, len(hits), [str(file) for file in files])


def _content(
    sources: Sources,
    hits: Sequence[Hit],
    format: ExportFormat,
    topic: str,
    tag: str,
    check: Check,
    out: Path,
) -> bytes:
    if format == "otio":
        from pipeline.exporting.timeline import timeline_bytes

        return timeline_bytes(sources, hits, out.stem)
    if format == "sheet":
        from pipeline.exporting.sheet import sheet_bytes

        return sheet_bytes(sources, hits, out.suffix.lower() == ".png", check)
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


def _write_clips(
    sources: Sources, hits: Sequence[Hit], files: Sequence[Path], check: Check
) -> None:
    from pipeline.exporting.cutting import FULL, cut
    from pipeline.exporting.footage import open_footage

    wanted: dict[Path, list[tuple[Span, Path]]] = defaultdict(list)
    for hit, file in zip(hits, files, strict=True):
        video, span = sources.locate(hit)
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
