"""Read the lengths that videos' headers state. A header can hang or crash FFmpeg too."""

from collections.abc import Sequence
from pathlib import Path

from shotseek.extractors import vitals
from shotseek.extractors.decoders.containers import stated_seconds
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.indexing.worker.retrying import try_each


def read_lengths(paths: Sequence[Path]) -> dict[Path, float]:
    """Seconds. A video with an unreadable header is left out: decoding will report it."""
    with Progress("Reading headers", len(paths), "files") as progress:
        return try_each(_read, {path: (path,) for path in paths}, progress.advance)


def _read(path: Path) -> float:
    with vitals.doing(path):
        return stated_seconds(path)
