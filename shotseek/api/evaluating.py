"""Score, read, fuse and write runs. What is slow to import is imported on use."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from shotseek.pipeline.common.choices import check_choice
from shotseek.pipeline.common.errors import InputError, as_shotseek_errors
from shotseek.pipeline.common.paths import PathLike, absolute
from shotseek.pipeline.evaluation.results import Evaluation, FusionMethod, Measure
from shotseek.pipeline.formats.given import (
    GivenQrels,
    GivenRun,
    given_qrels,
    given_run,
    name_of,
    with_plain_ids,
)
from shotseek.pipeline.formats.runs import trec_text
from shotseek.pipeline.formats.trec import RUN_LENGTH


@as_shotseek_errors()
def evaluate(
    qrels: GivenQrels,
    run: GivenRun,
    other: GivenRun | None = None,
    *,
    plot: PathLike | None = None,
    measure: Measure = "xinfAP",
) -> Evaluation:
    """Score a run by every measure, as in `evaluate("tv21.qrels", "tv21.run").mean["xinfAP"]`.

    Args:
        qrels: A file of judgments, in NIST's five columns or TREC's four, or its text. Or a
            mapping from each topic to its relevant shots, or to a mapping from shots to grades.
        run: A TREC run or NIST's XML, as a file or as text. Or a mapping from each topic to the
            `Results` of a search, to a mapping from shots to scores, or to shots, the best first.
        other: A second run, to compare the first with.
        plot: A .png, .svg or .pdf file, in which to draw a bar for each topic.
        measure: The one to compare and to plot: xinfAP, AP, mAP, recall or P@10.
    """
    from shotseek.pipeline.evaluation.comparing import compare
    from shotseek.pipeline.evaluation.scoring import score_run

    check_choice("measure", measure, get_args(Measure))
    if plot is not None:
        from shotseek.pipeline.evaluation import plotting

        plotting.check_plot_path(absolute(plot))
    pools = given_qrels(qrels, qrels_name := name_of(qrels, "qrels"))

    def scored(given: GivenRun, name: str) -> Evaluation:
        return score_run(given_run(given, name), name_of(given, name), pools, qrels_name)

    evaluation = scored(run, "run")
    if other is not None:
        baseline = scored(other, "other")
        evaluation = replace(evaluation, comparison=compare(evaluation, baseline, measure))
    if plot is not None:
        plotting.save_plot(evaluation, measure, absolute(plot))
    return evaluation


@as_shotseek_errors()
def read_run(run: GivenRun) -> dict[str, dict[str, float]]:
    """Give a run's scores by topic and by shot's id. NIST's XML has none, so minus the ranks.

    Args:
        run: In any of the forms that `evaluate` takes.
    """
    return {topic: with_plain_ids(scores) for topic, scores in given_run(run, "run").items()}


@as_shotseek_errors()
def format_run(run: GivenRun, tag: str = "shotseek") -> str:
    """Give the text of a TREC run, to save or to hand to another evaluator.

    Args:
        run: In any of the forms that `evaluate` takes.
        tag: The run's name, in its last column.
    """
    if not tag:
        raise InputError("A run's tag cannot be empty.")
    return trec_text(given_run(run, "run"), tag)


@as_shotseek_errors()
def fuse_runs(
    runs: Sequence[GivenRun],
    weights: Sequence[float] | None = None,
    *,
    method: FusionMethod = "score",
    k: int = RUN_LENGTH,
) -> dict[str, dict[str, float]]:
    """Make one run of several, as scores by topic and by shot's id.

    Args:
        runs: Each in any of the forms that `evaluate` takes.
        weights: One for each run. By default they are equal.
        method: `score` averages the scores, each topic's scaled from 0 to 1. `rank` averages
            61 / (60 + rank), which suits runs whose scores say little.
        k: How many shots to keep for each topic.
    """
    from shotseek.pipeline.evaluation import fusing

    check_choice("method", method, get_args(FusionMethod))
    if isinstance(runs, str) or not isinstance(runs, Sequence) or len(runs) < 2:
        raise InputError("Give a list of two or more runs to fuse.")
    if k < 1:
        raise InputError(f"k should be 1 or more, not {k}.")
    read = [given_run(run, f"run {number}") for number, run in enumerate(runs, start=1)]
    fused = fusing.fuse_runs(read, [1.0] * len(runs) if weights is None else weights, method, k)
    return {topic: with_plain_ids(scores) for topic, scores in fused.items()}
