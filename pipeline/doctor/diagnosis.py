"""What `shotseek doctor` reports. The field names are the keys of its JSON."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from shotseek.pipeline.common.reports import SourceStatus


@dataclass(frozen=True)
class Torch:
    version: str
    cuda: str | None  # the CUDA that it was built for


@dataclass(frozen=True)
class Gpu:
    device: str
    name: str
    memory_bytes: int


@dataclass(frozen=True)
class PyAV:
    version: str
    ffmpeg: str


@dataclass(frozen=True)
class Faiss:
    version: str
    build: Literal["cpu", "gpu"]
    gpus: int


@dataclass(frozen=True)
class Weights:
    backbone: str
    state: Literal["folder", "downloaded", "to download", "unusable"]
    location: str | None  # the weights file, or the publisher that it would come from


@dataclass(frozen=True)
class Diagnosis:
    """What `doctor` found. A part that does not work is None, and `problems` says why.

    Attributes:
        torch: Its version, and the CUDA that it was built for.
        gpus: Those that torch sees.
        device: Where the networks would run.
        precision: The type of number that they would compute in.
        pyav: The versions of PyAV and of its FFmpeg.
        nvdec: Whether the GPU decoded a test clip. None if that was not tried.
        decord: Its version. It is optional.
        faiss: Its version and build.
        weights: Where each backbone's weights are, or would come from.
        problems: A sentence for each.
        open_clip: The version of that library. It is optional.
        sources: Those that were tried, with the videos that each holds.
    """

    torch: Torch | None
    gpus: list[Gpu]
    device: str | None
    precision: str | None
    pyav: PyAV | None
    nvdec: bool | None
    decord: str | None
    faiss: Faiss | None
    weights: list[Weights]
    problems: list[str]
    open_clip: str | None = None
    sources: list[SourceStatus] = field(default_factory=list)


BROKEN = "does not work"
NVDEC = {True: "decoded a test clip", False: BROKEN, None: "not tried; the CPU will decode"}
WEIGHTS = {
    "folder": "{}",
    "downloaded": "already downloaded, {}",
    "to download": "would be downloaded from {}",
    "unusable": "cannot be used",
}


def diagnosis_lines(diagnosis: Diagnosis) -> Iterator[str]:
    torch, pyav, faiss = diagnosis.torch, diagnosis.pyav, diagnosis.faiss
    if torch:
        build = f"for CUDA {torch.cuda}" if torch.cuda else "without CUDA"
        yield f"torch: {torch.version}, built {build}"
    else:
        yield f"torch: {BROKEN}"
    for gpu in diagnosis.gpus:
        yield f"GPU: {gpu.device}, {gpu.name}, {gpu.memory_bytes / 2**30:.1f} GiB"
    if torch and not diagnosis.gpus:
        yield "GPU: none, so the CPU will be used"
    if diagnosis.device:
        yield f"Networks: on {diagnosis.device} in {diagnosis.precision}"
    yield f"PyAV: {pyav.version}, with FFmpeg {pyav.ffmpeg}" if pyav else f"PyAV: {BROKEN}"
    yield f"NVDEC: {NVDEC[diagnosis.nvdec]}"
    yield f"decord: {diagnosis.decord or 'not available; only --decoder decord needs it'}"
    yield f"OpenCLIP: {diagnosis.open_clip or 'not available; only encoders of that kind need it'}"
    if faiss:
        yield f"FAISS: {faiss.version}, {faiss.build.upper()} build, GPUs seen: {faiss.gpus}"
    else:
        yield f"FAISS: {BROKEN}"
    for weights in diagnosis.weights:
        yield f"Weights of {weights.backbone}: {WEIGHTS[weights.state].format(weights.location)}"
    for source in diagnosis.sources:
        state = f"can be read, videos: {source.videos:,}" if source.connected else BROKEN
        yield f"Source {source.place}: {state}"
    for problem in diagnosis.problems:
        yield f"Problem: {problem}"
    if not diagnosis.problems:
        yield "No problems found."
