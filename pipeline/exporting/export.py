"""Write shots in one of the formats. Nothing appears under its name until all is done."""

import itertools
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.results import Export, Hit, Results
from shotseek.pipeline.exporting.formats import CLIPS, FORMATS, REEL
from shotseek.pipeline.exporting.meter import OnProgress
from shotseek.pipeline.exporting.request import ExportRequest
from shotseek.pipeline.exporting.resolving import resolve
from shotseek.pipeline.exporting.selection import Selection
from shotseek.pipeline.exporting.stopping import Check
from shotseek.pipeline.exporting.tables import write_sources
from shotseek.pipeline.exporting.video_files import VideoFiles

MOST_NAME_BYTES = 200


def export(
    video_files: VideoFiles,
    picks: Iterable[Hit | str],
    out: Path | None,
    format: str,
    request: ExportRequest,
    check: Check,
    on_progress: OnProgress | None,
) -> Export:
    """With no `out`, to standard output."""
    request.check_fits(format)
    if isinstance(picks, Results) and request.marker is None:
        request = request.model_copy(update={"marker": picks.rewritten or picks.query})
    if not (hits := [resolve(video_files, pick) for pick in picks]):
        raise InputError("There are no shots to export.")
    if format not in ("json", "trec"):  # one has a place for the later shot, and one no use for it
        hits = [each for hit in hits for each in (hit, hit.then) if each]
    if format == "trec":  # which lists a shot once
        hits = list({hit.shot: hit for hit in hits}.values())
    selection = Selection(hits, video_files, out or Path("shots"), request, check, on_progress)
    files, sources = [str(out or "-")], None
    if out is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(_writer(format)(selection))
        sys.stdout.buffer.flush()
    elif format == CLIPS:
        *files, sources = map(str, _write_folder(selection, request.overwrite))
    else:
        _write_file(selection, format, request.overwrite)
    return Export(format, len(hits), files, sources, tuple(selection.notes))


def _writer(format: str) -> Callable[..., bytes]:
    return resolve_name(f"{__package__}.{FORMATS[format].writer}")


def _write_file(selection: Selection, format: str, overwrite: bool) -> None:
    # A link is written through, not replaced: /dev/stdout is one, and may lead to a plain file.
    if (out := selection.out).is_symlink() and (out.is_file() or not out.exists()):
        out = Path(os.path.realpath(out))
    with _drafts([out], overwrite) as [draft]:
        if format == REEL:
            _writer(format)(selection, draft)
        else:
            draft.write_bytes(_writer(format)(selection))


def _write_folder(selection: Selection, overwrite: bool) -> list[Path]:
    """Gives the clips, and then their table. That of an earlier export stays beside its clips."""
    from shotseek.pipeline.exporting.clips import write_clips

    folder, clips = selection.out, _clip_names(selection.out, selection.picks)
    names = itertools.chain(["sources.csv"], (f"sources-{n}.csv" for n in itertools.count(2)))
    table = next(folder / name for name in names if overwrite or not (folder / name).exists())
    with _drafts([*clips, table], overwrite) as [*drafts, table_draft]:
        table_draft.write_bytes(write_sources(selection, [clip.name for clip in clips]))
        write_clips(selection, drafts)
    return [*clips, table]


def _clip_names(folder: Path, hits: Sequence[Hit]) -> list[Path]:
    """They sort in the hits' order, and hold nothing that a file system refuses."""
    digits = max(3, len(str(len(hits))))
    names = (re.sub(r"[^\w.-]+", "_", hit.shot).encode()[-MOST_NAME_BYTES:] for hit in hits)
    return [
        folder / f"{rank:0{digits}}_{name.decode(errors='ignore')}.mp4"
        for rank, name in enumerate(names, start=1)
    ]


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
