"""Choices that belong to the machine at hand and do not change what the results mean."""

import os
from dataclasses import dataclass
from pathlib import Path

from shotseek.pipeline.common.choices import Decoder
from shotseek.pipeline.common.paths import PathLike, absolute


@dataclass(frozen=True)
class Machine:
    weights: Path | None = None  # a folder with a subfolder for each backbone
    device: str = "auto"
    decoder: Decoder = "pyav"
    one_off: bool = False  # few sentences will be asked, so a quick start counts for most
    workers: int = 1  # the processes that share the device and the cores


def weights_folder(given: PathLike | None, remembered: str | None) -> Path | None:
    if folder := given or os.environ.get("SHOTSEEK_WEIGHTS"):
        return absolute(folder)
    # The store may have come from another machine.
    return Path(remembered) if remembered and Path(remembered).is_dir() else None
