"""What the check does, and how much of it. This imports nothing that a bare host may lack."""

import re
import tomllib
from dataclasses import dataclass
from importlib import metadata, util
from pathlib import Path

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Size:
    paper_backbones: list[str] | None  # in the place of vireo21's, if given
    siglip_layers: int  # if it is seeded
    height: int
    clip_frames: int  # of each captioned clip
    scene_frames: int  # of the video with cuts that lies beside them
    model: str
    epochs: int
    compared: list[str]  # the profiles that are timed against the scripts
    timed_frames: int  # of the file whose copies are timed
    copies_for_scripts: int
    copies_for_workers: int


SIZES = {
    "full": Size(None, 12, 720, 25, 150, "paper", 8, ["vireo21", "zero-shot"], 1500, 16, 128),
    "small": Size(["resnet50"], 1, 144, 12, 25, "small", 2, ["vireo21"], 25, 1, 2),
}


@dataclass(frozen=True)
class Plan:
    work: Path
    device: str
    size: Size
    data: Path | None  # may hold open-videos and trecvid
    weights: Path | None
    seeded: bool  # even if the published weights are at hand
    workers: int


@dataclass(frozen=True)
class Step:
    name: str
    module: str  # its function of that name takes the plan and the earlier steps' figures
    seconds: int  # its time limit
    after: tuple[str, ...] = ()  # the steps that must have passed
    package: str | None = None  # that only this step needs


INPUTS, RESULTS, SPEED = (f"{__package__}.{name}" for name in ("inputs", "results", "speed"))
READY = ("machine", "footage", "weights")
STEPS = [
    Step("machine", INPUTS, 90),
    Step("footage", INPUTS, 90, ("machine",)),
    Step("weights", INPUTS, 90, ("machine",)),
    Step("index-vireo21", RESULTS, 150, READY),
    Step("index-zero-shot", RESULTS, 120, READY),
    Step("train", RESULTS, 120, ("index-vireo21", "index-zero-shot")),
    Step("search", RESULTS, 90, ("train",)),
    Step("agreement", RESULTS, 150, ("search",)),
    Step("several-workers", SPEED, 150, READY),
    Step("one-worker", SPEED, 150, READY),
    Step("engine", SPEED, 120, READY),
    Step("script", SPEED, 150, ("engine",), "decord"),
    Step("torchcodec", SPEED, 120, ("engine",), "torchcodec"),
]
USUAL_SECONDS = 570  # for all of them together
NOT_USED = {"ffmpeg-python", "opentimelineio", "scikit-image"}  # for exports and the demo


def is_installed(package: str) -> bool:
    if package == "faiss-cpu":  # faiss-gpu does as well
        return util.find_spec("faiss") is not None
    return any(metadata.distributions(name=package))


def missing_packages() -> list[str]:
    """Of those without which nothing can run. Their versions are the host's business."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = [re.split(r"[^\w.-]", each)[0] for each in [*listed, "transformers"]]
    return [name for name in names if name not in NOT_USED and not is_installed(name)]
