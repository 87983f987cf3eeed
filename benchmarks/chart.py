"""Draw the manual's chart from the JSON that the speed benchmarks wrote."""

import argparse
import json
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

OURS, OTHERS = "#1f6fd0", "#a9b1bb"
PROGRAMS = {
    "script": "usual script",
    "torchcodec": "with torchcodec",
    "shotseek": "shotseek",
    "floor": "its floor",
}
SEARCHES = {"faiss_flat_ms": "FAISS Flat", "numpy_ms": "NumPy", "median_ms": "shotseek"}


def bars(axes: Axes, title: str, values: dict[str, float]) -> None:
    colours = [OURS if name == "shotseek" else OTHERS for name in values]
    drawn = axes.barh(list(values), list(values.values()), color=colours)
    axes.bar_label(drawn, fmt="%.3g", padding=3)
    axes.set_title(title, loc="left", fontsize=10)
    axes.set(xticks=[], xlim=(0, 1.2 * max(values.values())))
    axes.invert_yaxis()
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def machine(results: dict[str, Any]) -> str:
    return results["hardware"]["gpu"] or f"{results['hardware']['cores']} cores"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="extract.json and query.json files")
    parser.add_argument("--out", type=Path, default=Path("docs/speed.png"))
    options, panels = parser.parse_args(), {}
    for results in (json.loads(path.read_text()) for path in options.results):
        if "cases" not in results:
            title = f"Milliseconds to rank {results['shots']:,} shots, {machine(results)}"
            panels[title] = {name: results[key] for key, name in SEARCHES.items()}
            continue
        for profile in ("vireo21", "zero-shot"):
            case = results["cases"][profile]
            footage = f"{results['video_seconds']:.0f} s of video"
            title = f"Seconds for {footage}: {profile}, {machine(results)}"
            panels[title] = {n: case[key]["seconds"] for key, n in PROGRAMS.items() if key in case}
    rows = -(-len(panels) // 2)
    figure = Figure((11, 1.7 * rows), layout="constrained")
    for place, panel in enumerate(panels.items(), start=1):
        bars(figure.add_subplot(rows, 2, place), *panel)
    figure.savefig(options.out, dpi=90)


if __name__ == "__main__":
    main()
