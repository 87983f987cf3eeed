"""The time of one `shotseek search`, from start to exit, beside that of another release."""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    scores: dict[str, float]  # by shot, best first


def search(source: Path, store: Path, query: str) -> Run:
    """With the shotseek in the folder `source`."""
    command = [sys.executable, "-m", "shotseek", "search", query, "--store", str(store), "--json"]
    environment = os.environ | {"PYTHONPATH": str(source)}
    used, started = _children_cpu_seconds(), time.perf_counter()
    printed = subprocess.check_output(command, cwd=source, env=environment)
    seconds, cpu_seconds = time.perf_counter() - started, _children_cpu_seconds() - used
    return Run(seconds, cpu_seconds, {h["shot"]: h["score"] for h in json.loads(printed)["hits"]})


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="a zero-shot store that both releases can open")
    parser.add_argument("--release", type=Path, help="a folder with the other release's source")
    parser.add_argument("--query", default="a dog")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    sources = {"this": Path(__file__).parents[1]}
    if options.release:
        if not (options.release / "shotseek" / "cli.py").is_file():
            parser.error(f"{options.release} does not hold shotseek's source")
        sources["release"] = options.release.absolute()

    runs: dict[str, list[Run]] = {name: [] for name in sources}
    for _ in range(1 + options.runs):  # in turns, so that both meet the same load
        for name, source in sources.items():
            runs[name].append(search(source, options.store.absolute(), options.query))
    results: dict[str, object] = {
        name: {
            "first_seconds": round(first.seconds, 2),  # it may have had caches to fill
            "median_seconds": round(median(run.seconds for run in rest), 2),
            "median_cpu_seconds": round(median(run.cpu_seconds for run in rest), 2),
        }
        for name, (first, *rest) in runs.items()
    }
    if options.release:
        ours, theirs = (runs[name][-1].scores for name in sources)
        differences = [abs(ours[shot] - theirs[shot]) for shot in ours.keys() & theirs.keys()]
        results["same_order"] = list(ours) == list(theirs)
        results["largest_score_difference"] = max(differences, default=None)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
