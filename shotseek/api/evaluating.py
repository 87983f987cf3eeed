"""Score runs. What it needs is imported on use, so `import shotseek` is instant."""

from dataclasses import replace
from typing import get_args

from shotseek.pipeline.common.choices import check_choice
from shotseek.pipeline.common.errors import as_shotseek_errors
from shotseek.pipeline.common.paths import PathLike, absolute
from shotseek.pipeline.evaluation.results import Evaluation, Measure


@as_shotseek_errors()
def evaluate(
    qrels: PathLike,
    run: PathLike,
    other: PathLike | None = None,
    *,
    plot: PathLike | None = None,
    measure: Measure = "xinfAP",
) -> Evaluation:
    """Score a run by every measure, as in `evaluate("tv21.qrels", "tv21.run").mean["xinfAP"]`.

    Args:
        qrels: A file of judgments, in NIST's five columns or TREC's four.
        run: A TREC run, or NIST's XML.
        other: A second run, to compare the first with.
        plot: A .png, .svg or .pdf file, in which to draw a bar for each topic.
        measure: The one to compare and to plot: xinfAP, AP, mAP, recall or P@10.
    """
    from shotseek.pipeline.evaluation.comparing import compare
    from shotseek.pipeline.evaluation.scoring import score_run
    from shotseek.pipeline.formats.qrels import read_qrels

    check_choice("measure", measure, get_args(Measure))
    if plot is not None:
        from shotseek.pipeline.evaluation import plotting

        plotting.check_plot_path(absolute(plot))
    pools = read_qrels(absolute(qrels))
    evaluation = score_run(absolute(run), pools, absolute(qrels))
    if other is not None:
        baseline = score_run(absolute(other), pools, absolute(qrels))
        evaluation = replace(evaluation, comparison=compare(evaluation, baseline, measure))
    if plot is not None:
        plotting.save_plot(evaluation, measure, absolute(plot))
    return evaluation
