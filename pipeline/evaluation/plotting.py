"""A bar for each topic and run."""

import math
import os
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.evaluation.results import Evaluation

FORMATS = (".png", ".svg", ".pdf")
MOST_LABELS = 100


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"A plot's name should end in one of {', '.join(FORMATS)}: {path}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to save the plot in.")


def save_plot(evaluation: Evaluation, measure: str, path: Path) -> None:
    # File names and topic ids are not TeX, whatever the user's matplotlibrc says.
    with rc_context(
        {
            "text.parse_math": False,
            "text.usetex": False,
            "axes.formatter.use_mathtext": False,
            "svg.fonttype": "none",
        }
    ):
        _figure(evaluation, measure).savefig(path, dpi=150, bbox_inches="tight")


def _figure(evaluation: Evaluation, measure: str) -> Figure:
    comparison = evaluation.comparison
    runs = [evaluation, comparison.other] if comparison else [evaluation]
    topics = list(comparison.differences if comparison else evaluation.topics)
    figure = Figure(figsize=(max(6, 0.3 * min(len(topics), MOST_LABELS) + 2), 3.5))
    axes = figure.subplots()
    places, width = np.arange(len(topics)), 0.8 / len(runs)
    for number, (run, name) in enumerate(zip(runs, _names(runs), strict=True)):
        values = [run.topics[topic][measure] for topic in topics]
        shift, colour = (number - (len(runs) - 1) / 2) * width, f"C{number}"
        # The mean comes first, since a legend hides a label that starts with an underscore.
        label = f"mean {fmean(values):.4f}: {_printable(name)}"
        axes.bar(places + shift, values, width, color=colour, label=label)
        axes.axhline(fmean(values), color=colour, linestyle="--", linewidth=1)
    step = math.ceil(len(topics) / MOST_LABELS)
    axes.set_xticks(places[::step], [_printable(topic) for topic in topics[::step]], rotation=90)
    axes.set(xlabel="topic", ylabel=measure, xlim=(-0.7, len(topics) - 0.3), ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    title = None
    if comparison:
        title = f"difference {comparison.difference:+.4f}, p = {comparison.p_value:.3g}"
    axes.legend(
        title=title, loc="lower left", bbox_to_anchor=(0, 1), alignment="left", frameon=False
    )
    return figure


def _names(runs: list[Evaluation]) -> list[str]:
    """The paths, without the folders that they share."""
    if not all(os.path.isabs(run.run) for run in runs):  # one was in memory
        return [Path(run.run).name for run in runs]
    shared = os.path.commonpath([Path(run.run).parent for run in runs])
    return [os.path.relpath(run.run, shared) for run in runs]


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text)
