"""Time extraction beside the usual script, and beside its own floor.

DATA holds open-videos and trecvid. The paper's four backbones run on seeded weights.
"""

import argparse
import importlib.util
import json
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from benchmarks.extraction.footage import Footage
from benchmarks.extraction.trial import Trial
from benchmarks.hardware import hardware
from benchmarks.seeded import publishers_network, save_network
from shotseek.extractors.runtime import choose_runtime
from shotseek.pipeline.indexing.profiles import PROFILES
from shotseek.pipeline.sources.collection import read_collection

# The first gives the headline figures. The last shows the cosine of a ResNet on its real weights.
CASES = {name: PROFILES[name].backbones for name in ("vireo21", "zero-shot")}
CASES["resnet50"] = ["resnet50"]
PIECE_SECONDS = 30
V3C1_HOURS = 1000


def trial_on(source: Path, names: list[str], weights: Path, device: str) -> Trial:
    videos = read_collection(source, "msb", None).videos
    spans: dict[str, Any] = {str(video.path): video.shots for video in videos}
    folder = source.with_name(f"{source.name}-{names[0]}")
    return Trial(str(source), spans, names, str(weights), device, str(folder))


def inside(trial: Trial, name: str, **changes: Any) -> Trial:
    return replace(trial, folder=f"{trial.folder}/{name}", **changes)


def least_cosine(first: Trial, second: Trial, name: str, centred: bool = False) -> float:
    """Seeded networks give all shots much the same features, so only centred ones can differ."""
    ours, theirs = (torch.from_numpy(trial.means(name)) for trial in (first, second))
    centre = theirs.mean(0) if centred else 0
    return float(torch.cosine_similarity(ours - centre, theirs - centre).min())


def against_floor(trial: Trial, seconds: float) -> dict[str, Any]:
    ours, floor = inside(trial, "ours").run("ours"), inside(trial, "floor").run("floor")
    return {
        "share_of_floor": floor["seconds"] / ours["seconds"],
        "peak_memory_gb": ours["peak_memory_gb"],
        "times_real_time": seconds / ours["seconds"],
        "v3c1_hours": V3C1_HOURS * ours["seconds"] / seconds,
        "shotseek": ours,
        "floor": floor,
    }


def against_peers(trial: Trial, seconds: float) -> dict[str, Any]:
    script, results = inside(trial, "script"), against_floor(trial, seconds)
    results["script"], ours = script.run("script"), results["shotseek"]["seconds"]
    if trial.device == "cuda" and importlib.util.find_spec("torchcodec"):
        results["torchcodec"] = inside(trial, "torchcodec", decoder="torchcodec").run("script")
        results["speedup_over_torchcodec"] = results["torchcodec"]["seconds"] / ours
    cosines = {name: least_cosine(inside(trial, "ours"), script, name) for name in trial.names}
    print(f"Least cosines: {cosines}", file=sys.stderr)
    results["centred_cosines"] = {
        name: least_cosine(inside(trial, "ours"), script, name, centred=True)
        for name in trial.names
    }
    speedup = results["script"]["seconds"] / ours
    return {"speedup": speedup, "min_cosine": min(cosines.values()), "cosines": cosines} | results


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--weights", type=Path, help="a folder of some, as `index` takes")
    parser.add_argument(
        "--seeded", action="store_true", help="for the other weights too, and download none"
    )
    parser.add_argument("--height", type=int, default=720)
    parser.add_argument(
        "--copies", type=int, default=28, help="of the footage, for a GPU's long run"
    )
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    runtime, out = choose_runtime(options.device), options.build.absolute() / "bench"
    device, work, weights = runtime.device.type, out / "extraction", out / "extraction/weights"
    shutil.rmtree(work, ignore_errors=True)
    weights.mkdir(parents=True)
    seeded = [n for c in options.cases if options.seeded or c == "vireo21" for n in CASES[c]]
    for folder in options.weights.iterdir() if options.weights else ():
        (weights / folder.name).symlink_to(folder.absolute())
    seeded = [name for name in seeded if not (weights / name).exists()]
    for name in seeded:
        print(f"Seeding the weights of {name}.", file=sys.stderr)
        torch.manual_seed(0)
        save_network(publishers_network(name), weights, name)

    sources = sorted((options.data / "open-videos").iterdir())
    durations = options.data / "trecvid/v3c1-shot-durations.csv"
    footage = Footage(work / "footage", durations, options.height)
    for source in sources:  # a GPU gets all that there is
        print(f"Encoding {source.name}.", file=sys.stderr)
        footage.add_pieces(source, PIECE_SECONDS, 1 if device == "cpu" else None)
    trials = {case: trial_on(footage.root, CASES[case], weights, device) for case in options.cases}
    cases = {case: against_peers(trial, footage.seconds) for case, trial in trials.items()}
    if device == "cuda" and options.copies:
        # It is through the footage in a second or two, too soon to project from.
        copies = Footage(work / "copies", durations, options.height)
        copies.add_copies(sources, options.copies)
        for case in [case for case in cases if case in PROFILES]:
            long = against_floor(
                trial_on(copies.root, CASES[case], weights, device), copies.seconds
            )
            cases[case] |= {"long_run": long, "v3c1_hours": long["v3c1_hours"]}

    first = cases[options.cases[0]]
    results = {key: value for key, value in first.items() if isinstance(value, float)} | {
        "min_cosine": min(case["min_cosine"] for case in cases.values()),
        "video_seconds": footage.seconds,
        "shots": sum(map(len, trials[options.cases[0]].spans.values())),
        "seeded": seeded,
        "runtime": str(runtime),
        "hardware": hardware(),
        "cases": cases,
    }
    shutil.rmtree(work)
    rounded = json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 4))
    (out / "extract.json").write_text(json.dumps(rounded, indent=1))
    print((out / "extract.json").read_text())


if __name__ == "__main__":
    main()
