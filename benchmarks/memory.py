"""Peak memory of extraction on a video, and on one ten times as long.

A stand-in of ResNet-50's width replaces the network, whose own memory is the same for both.
The work is done in the measured process itself, as the supervised worker would do it.
"""

import multiprocessing
import subprocess
import tempfile
from pathlib import Path

import torch

from shotseek.extractors.backbones.catalogue import BACKBONES, Backbone
from shotseek.operating_system import peak_memory_bytes
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.indexing.stages.extract import extract_here
from shotseek.pipeline.indexing.stages.plan import plan_batches
from shotseek.pipeline.sources.collection import read_collection
from shotseek.pipeline.store.features import backbone_column
from shotseek.pipeline.store.store import Store

MINUTES = (20, 200)
STAND_IN = Backbone("stand-in", f"{__name__}:load", "benchmarks", 2048, True, files=("weights",))


class FirstPixels(torch.nn.Module):
    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        return pictures[:, 0, :32, :64].flatten(1)


def load(backbone: Backbone, weights: Path) -> torch.nn.Module:
    return FirstPixels()


def peak_megabytes(video: Path) -> float:
    BACKBONES[STAND_IN.name] = STAND_IN
    weights = video.with_suffix(".weights")
    (weights / STAND_IN.name).mkdir(parents=True)
    (weights / STAND_IN.name / "weights").touch()
    store = Store.open_or_create(video.with_suffix(".store"))
    videos = read_collection(video, "detect", None).videos
    column = backbone_column(STAND_IN.name, weights)
    for batch in plan_batches(store, videos, [column], on_gpu=False):
        assert not extract_here(store, batch, Machine(device="cpu", weights=weights)).failed
    return peak_memory_bytes() / 2**20


def main() -> None:
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        for minutes in MINUTES:
            video = Path(folder, f"{minutes}.mp4")
            source = f"testsrc=size=160x90:rate=2:duration={60 * minutes}"
            command = ["ffmpeg", "-v", "error", "-f", "lavfi", "-i", source, "-preset", "ultrafast"]
            subprocess.run([*command, video], check=True)
            with multiprocessing.get_context("spawn").Pool(1) as process:
                peaks.append(process.apply(peak_megabytes, [video]))
            print(f"{minutes} minutes: {peaks[-1]:.0f} MB")
    print(f"ratio: {peaks[1] / peaks[0]:.2f}")


if __name__ == "__main__":
    main()
