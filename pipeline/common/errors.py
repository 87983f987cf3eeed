"""Errors that a user can act on. Each message is one sentence and needs no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shotseek.extractors.errors import ExtractorError
from shotseek.pipeline.common.reports import IndexSummary


class ShotseekError(Exception):
    """The base of every error that shotseek raises on purpose."""


class InputError(ShotseekError):
    """A path, file or option is not what it should be."""


class NotFoundError(InputError):
    """The store has no such shot or video, or the file that it came from is not there."""


class StoreError(ShotseekError):
    """The store is missing, damaged, or lacks what was asked for."""


class StoreDamaged(StoreError):
    """A sealed folder is not what was written."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return (
            f"The store is damaged: {self.path} {self.reason}; "
            "run `shotseek verify`, then `shotseek index`."
        )


class StoreBusy(StoreError):
    """Another run is writing to the store."""


class ModelError(ShotseekError):
    """A model folder is unreadable, or does not fit the features at hand."""


class FolderTaken(ModelError):
    """A model folder holds a run on other data or settings."""


class VideosFailed(ShotseekError):
    """A strict run published what it could, but some videos failed.

    Args:
        summary: What the run did. It is kept as an attribute.
    """

    def __init__(self, summary: IndexSummary) -> None:
        super().__init__(summary)
        self.summary = summary

    def __str__(self) -> str:
        failed = self.summary.failed
        return (
            f"{len(failed)} of the videos failed, such as {failed[0].video}; the rest are indexed."
        )


@contextmanager
def as_shotseek_errors() -> Iterator[None]:
    """For the program's edges: `extractors` and the operating system have their own errors."""
    try:
        yield
    except ExtractorError as error:
        raise InputError(str(error)) from error
    except OSError as error:
        if error.strerror is None or isinstance(error, BrokenPipeError):
            raise
        where = f": {error.filename}" if error.filename else ""
        raise InputError(f"{error.strerror}{where}.") from error
