"""What the timed programs share. Each runs in a process of its own, so its start-up is its own."""

import json
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.backbones.catalogue import BACKBONES, Backbone
from shotseek.extractors.frames import Span
from shotseek.operating_system import peak_memory_bytes


@dataclass(frozen=True)
class Trial:
    source: str
    spans: dict[str, list[tuple[float, float]]]  # by the video's path
    names: list[str]  # of the backbones
    weights: str
    device: str
    folder: str  # for its output
    decoder: str = "decord"  # the script's

    @classmethod
    def given(cls) -> "Trial":
        return cls(**json.loads(Path(sys.argv[1]).read_text()))

    @property
    def backbones(self) -> list[Backbone]:
        return [BACKBONES[name] for name in self.names]

    @property
    def videos(self) -> dict[str, list[Span]]:
        return {path: [Span(*span) for span in spans] for path, spans in self.spans.items()}

    def run(self, program: str) -> dict[str, Any]:
        (folder := Path(self.folder)).mkdir(parents=True)
        (folder / "trial.json").write_text(json.dumps(asdict(self)))
        print(f"{folder.parent.name}, {folder.name}: starting.", file=sys.stderr)
        started = time.time()
        command = [sys.executable, "-m", f"{__package__}.{program}", str(folder / "trial.json")]
        subprocess.run(command, check=True)
        figures = json.loads((folder / "figures.json").read_text())
        figures = {"startup_seconds": figures.pop("ready") - started} | figures
        print(f"{folder.parent.name}, {folder.name}: {json.dumps(figures)}", file=sys.stderr)
        return figures

    def report(self, ready: float, seconds: float, **figures: Any) -> None:
        """`ready` is the time at which the networks were loaded and warm."""
        all_figures = {"ready": ready, "seconds": seconds} | figures
        Path(self.folder, "figures.json").write_text(json.dumps(all_figures))

    def save_means(self, name: str, shots: list[NDArray]) -> None:
        np.save(Path(self.folder, f"{name}.npy"), [shot.mean(0, np.float64) for shot in shots])

    def means(self, name: str) -> NDArray:
        return np.load(Path(self.folder, f"{name}.npy"))


def peak_gigabytes() -> float:
    return peak_memory_bytes() / 1e9
