"""Speed and accuracy of a zero-shot store with either sampling, beside an earlier release's.

DATA holds open-videos, trecvid, msrvtt-sample and msvd-sample. The stores for accuracy are kept.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import shotseek
from benchmarks.extraction.footage import Footage
from benchmarks.hardware import hardware
from benchmarks.recall import Videos, first_captions
from shotseek.pipeline.common.machine import Machine, weights_folder
from shotseek.pipeline.formats.captions import read_captions
from shotseek.pipeline.models.card import ZERO_SHOT
from shotseek.pipeline.models.sentences import Sentences
from shotseek.pipeline.search.request import SearchOptions

ROOT = Path(__file__).parents[1]
PIECE_SECONDS, HEIGHT = 30, 720
FULL = ["--sampling", "full"]


def source_of(commit: str, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def index(code: Path, source: Path, store: Path, *options: str) -> dict[str, float]:
    """The whole command, with the shotseek in the folder `code`."""
    command = [sys.executable, "-m", "shotseek", "index", str(source), "--store", str(store)]
    started, environment = time.perf_counter(), os.environ | {"PYTHONPATH": str(code)}
    printed = subprocess.check_output([*command, *options, "--json"], cwd=code, env=environment)
    seconds, summary = time.perf_counter() - started, json.loads(printed)
    extracting = summary["seconds"].get("extract", 0.0)
    return {"whole": seconds, "extracting": extracting, "shots": summary["shots"]}


def speed(data: Path, work: Path, release: Path, runs: int) -> dict[str, Any]:
    footage = Footage(work / "footage", data / "trecvid/v3c1-shot-durations.csv", HEIGHT)
    for source in sorted((data / "open-videos").iterdir()):
        footage.add_pieces(source, PIECE_SECONDS, 1)
    programs = {"release": (release, []), "adaptive": (ROOT, []), "full": (ROOT, FULL)}
    # What only a user's first run pays, such as the release's encoding of concepts, is left out.
    first = next(footage.root.glob("videos/00001/*"))
    for name in ("release", "adaptive"):
        index(programs[name][0], first, work / f"first-{name}", "--shots", "detect")
    found: dict[str, list[dict[str, float]]] = {name: [] for name in programs}
    for run in range(runs):  # in turns, so that all meet the same load
        for name, (code, options) in programs.items():
            store = work / f"{name}-{run}"
            found[name].append(index(code, footage.root, store, "--shots", "detect", *options))
    results: dict[str, Any] = {"video_seconds": footage.seconds, "runs": found}
    for part in ("whole", "extracting"):
        seconds = {name: median(each[part] for each in found[name]) for name in found}
        results[f"speedup_{part}"] = {name: seconds["release"] / seconds[name] for name in found}
    return results


def accuracy(data: Path, kept: Path, release: Path) -> dict[str, Any]:
    """The full sampling's frames are the release's, so its store is a copy brought up to date."""
    msrvtt, msvd = data / "msrvtt-sample", data / "msvd-sample"
    sets = {
        "msrvtt": (msrvtt / "test", first_captions(read_captions(msrvtt / "test.caption.txt"))),
        "msvd": (msvd / "videos", list(read_captions(msvd / "captions.txt"))),
    }
    results: dict[str, Any] = {}
    for name, (clips, captions) in sets.items():
        stores = {way: kept / f"{name}-{way}" for way in ("release", "full", "adaptive")}
        index(release, clips, stores["release"], "--shots", "whole")
        if not stores["full"].exists():
            shutil.copytree(stores["release"], stores["full"])
        results[name] = {"queries": len(captions)}
        for way, store in stores.items():
            if way != "release":
                index(ROOT, clips, store, "--shots", "whole", "--sampling", way)
            videos = Videos(store)
            [column] = videos.searcher.models.scorer(ZERO_SHOT).model.card.inputs
            sentences = Sentences(column, Machine(weights_folder(None, None)))
            sentences.encode_and_keep([each.sentence.lower() for each in captions], "queries")
            results[name][way] = videos.recalls(captions, SearchOptions.of())
            if name == "msrvtt":
                (run := kept / f"{way}.run").write_text(
                    shotseek.open(store).run(msrvtt / "test.topics")
                )
                results[name][way]["mAP"] = shotseek.evaluate(msrvtt / "test.qrels", run).mean[
                    "mAP"
                ]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--release", default="d04ccc1", help="a commit")
    parser.add_argument("--only", choices=["speed", "accuracy"])
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--build", type=Path, default=Path("build"))
    options = parser.parse_args()
    data, out = options.data.absolute(), options.build.absolute() / "bench/sampling"
    shutil.rmtree(work := out / "work", ignore_errors=True)
    release = source_of(options.release, work / "release")
    results: dict[str, Any] = {"hardware": hardware()}
    if options.only != "accuracy":
        results["speed"] = speed(data, work, release, options.runs)
    if options.only != "speed":
        results["accuracy"] = accuracy(data, out, release)
    rounded = json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 3))
    print(json.dumps(rounded, indent=1))


if __name__ == "__main__":
    main()
