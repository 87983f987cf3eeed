"""The videos that could not be decoded, so that each run does not try them again."""

import json
from collections.abc import Iterable
from contextlib import suppress

from shotseek.pipeline.indexing.worker.extracting import BatchReport
from shotseek.pipeline.sources.collection import SourceVideo
from shotseek.pipeline.store.store import Store


class Failures:
    """Each goes by its content, and holds for one `reader`. Losing the file only costs time."""

    def __init__(self, store: Store, reader: str) -> None:
        self._path = store.path / "cache" / f"failures-{reader}.json"
        self._reasons: dict[str, str] = {}  # by video key
        with suppress(OSError, ValueError, TypeError):
            self._reasons = dict(json.loads(self._path.read_bytes()))

    def among(self, videos: Iterable[SourceVideo]) -> dict[str, str]:
        """The reasons, by video key."""
        return {v.key: self._reasons[v.key] for v in videos if v.key in self._reasons}

    def note(self, report: BatchReport) -> None:
        lasting = {key: why for key, why in report.failed.items() if key not in report.passing}
        self._save(self._reasons | lasting)

    def forget(self) -> None:
        self._save({})

    def _save(self, reasons: dict[str, str]) -> None:
        if reasons != self._reasons:
            self._reasons = reasons
            with suppress(OSError):
                self._path.parent.mkdir(exist_ok=True)
                (draft := self._path.with_suffix(".draft")).write_text(json.dumps(reasons))
                draft.replace(self._path)
