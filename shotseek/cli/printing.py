"""Results as people read them."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from shotseek.pipeline.common.reports import (
    Activity,
    Cleanup,
    ImportSummary,
    IndexPlan,
    IndexSummary,
    Problem,
    Status,
    TextStatus,
    TrainingResult,
    Verification,
)
from shotseek.pipeline.common.results import Concepts, Export, Hit, Results, clock
from shotseek.pipeline.evaluation.results import Comparison, Evaluation

MOST_PASSED_OVER = 20
MOST_WEAK_NAMED = 3

Show = Callable[[Any, Callable[[Any], Iterable[str]]], None]  # a result, and its lines


def harmless(line: str) -> str:
    """A name may hold bytes that are not text, or a terminal's escape codes.

    Odd spaces and joiners stay, so that an id can be copied: macOS puts one before "PM".
    """
    return "".join(
        c
        if c.isprintable() or c in "\u200c\u200d" or unicodedata.category(c) == "Zs"
        else c.encode("unicode_escape").decode()
        for c in line
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: float) -> str:
    for unit in ("bytes", "kB", "MB", "GB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} TB"


def _problems(label: str, problems: list[Problem]) -> Iterator[str]:
    return (f"{label}: {problem.video}: {problem.reason}" for problem in problems)


def results_lines(results: Results, offset: int = 0, fold: bool = True) -> Iterator[str]:
    weak = [hit.shot for hit in results if fold and hit.is_weak]
    shown = [
        (f"{rank:3}  {hit.score:.3f}" if each is hit else "then".rjust(10), each)
        for rank, hit in enumerate(results, start=offset + 1)
        if not (fold and hit.is_weak)
        for each in (hit, hit.then)
        if each
    ]
    width = max((len(hit.shot) for _, hit in shown), default=0)
    for label, hit in shown:
        part = f"best at {clock(hit.part.start)}-{clock(hit.part.end)}" if hit.part else ""
        where = (hit.span, part, hit.title or hit.path)
        verdict = "" if hit.verdict is None else f"verdict {hit.verdict:.2f}"
        sure = "" if hit.confidence is None else f"confidence {hit.confidence:.2f}"
        copies = f"+{len(hit.copies):,} alike" if hit.copies else ""
        cells = (label, hit.shot.ljust(width), *where, sure, verdict, copies, _explanation(hit))
        yield "  ".join(filter(None, cells))
        for match in hit.matches:
            when = "" if match.start is None else f" at {clock(match.start)}"
            yield f"{'':12}{match.kind}{when}: {match.text}"
    if weak:
        named = ", ".join(weak[:MOST_WEAK_NAMED]) + (", ..." if weak[MOST_WEAK_NAMED:] else "")
        yield (
            f"{'Nothing fits well. ' if results.nothing_matches else ''}Folded away: "
            f"{counted(len(weak), 'weak hit')} ({named}). --min-confidence 0 lists them."
        )


def confidence_lines(results: Results, is_folded: bool) -> Iterator[str]:
    if results.saved_concepts:
        yield f"Used the saved concepts: {', '.join(results.saved_concepts)}."
    if results and results.nothing_matches and not is_folded:
        yield "Nothing fits well, so these hits are only the least bad."


def unused_lines(results: Results) -> Iterator[str]:
    """The words that counted for nothing, and the hits that only fill the list up."""
    if results.ignored_words:
        yield f"Ignored, as unknown to this search: {', '.join(results.ignored_words)}."
    by_concepts = all(model.mode == "concept" and not model.fell_back for model in results.models)
    wanted = ([each.score for each in hit.concepts if not each.negated] for hit in results)
    if by_concepts and (lacking := sum(1 for scores in wanted if scores and not any(scores))):
        yield (
            f"No concept of the query was found in {lacking:,} of these shots. "
            "--concept lists only those that have one."
        )


def missing_words_lines(text: TextStatus, options: Container[str]) -> Iterator[str]:
    if "said" in options and text.untranscribed:
        yield _speech_advice(text)
    if "written" in options and not text.screen_read:
        yield "No text on screen has been read: run `shotseek index` with --screen-text."


def _speech_advice(text: TextStatus) -> str:
    return (
        f"To search what is said in {counted(text.untranscribed, 'video')} with sound and no "
        "subtitles, run `shotseek index` with --speech."
    )


def shots_lines(shots: Results) -> Iterator[str]:
    width = max((len(hit.shot) for hit in shots), default=0)
    for hit in shots:
        cells = (hit.shot.ljust(width), hit.span, hit.recorded, hit.camera, hit.place, hit.path)
        yield "  ".join(filter(None, cells))


def export_lines(export: Export) -> Iterator[str]:
    where = Path(export.files[0]).parent if export.format == "clips" else export.files[0]
    where = "standard output" if export.files == ["-"] else where
    yield f"Exported {counted(export.shots, 'shot')} to {where}."


def _explanation(hit: Hit) -> str:
    """A concept that several models have is shown once, with the mean of their scores."""
    scores = defaultdict(list)
    for each in hit.concepts:
        scores[f"NOT {each.concept}" if each.negated else each.concept].append(each.score)
    listing = ", ".join(f"{name} {fmean(found):.2f}" for name, found in scores.items())
    return listing and f"[{listing}]"


def concepts_lines(concepts: Concepts) -> Iterator[str]:
    width = max((len(concept.name) for concept in concepts), default=0)
    several_models = len({concept.model for concept in concepts}) > 1
    for concept in concepts:
        cells = (
            concept.name.ljust(width),
            concept.model if several_models else "",
            "" if concept.count is None else counted(concept.count, "caption").rjust(16),
            "" if concept.shots is None else counted(concept.shots, "shot").rjust(13),
            ", ".join(f"{hit.shot} {hit.score:.2f}" for hit in concept.best),
        )
        yield "  ".join(filter(None, cells))


def _table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        yield "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])


def evaluation_lines(evaluation: Evaluation) -> Iterator[str]:
    shares, counts = ["xinfAP", "AP", "recall", "P@10"], ["relevant", "retrieved"]
    rows = [["topic", *shares, *counts]]
    for label, values in [*evaluation.topics.items(), ("mean", evaluation.mean)]:
        cells = [f"{values[name]:.4f}" for name in shares]
        rows.append([label, *cells, *(f"{values[name]:.0f}" for name in counts)])
    yield from _table(rows)
    if evaluation.comparison:
        yield ""
        yield from _comparison_lines(evaluation, evaluation.comparison)


def _comparison_lines(evaluation: Evaluation, comparison: Comparison) -> Iterator[str]:
    measure, other = comparison.measure, comparison.other
    yield f"{measure} of {evaluation.run} against {other.run}:"
    values = [
        (topic, evaluation.topics[topic][measure], other.topics[topic][measure], difference)
        for topic, difference in comparison.differences.items()
    ]
    values.append(("mean", comparison.run_mean, comparison.other_mean, comparison.difference))
    rows = [[label, f"{a:.4f}", f"{b:.4f}", f"{gap:+.4f}"] for label, a, b, gap in values]
    yield from _table([["topic", "run", "other", "difference"], *rows])
    yield (
        f"Better on {counted(comparison.wins, 'topic')}, worse on {comparison.losses:,}, "
        f"equal on {comparison.ties:,}."
    )
    method = "exact" if comparison.exact else "sampled"
    yield f"p = {comparison.p_value:.3g} (paired two-sided randomisation test, {method})"


def _activity_line(activity: Activity) -> str:
    if activity.state == "failed":
        return f"The last run did not finish: {activity.error}"
    if activity.stage not in ("extract", "speech", "screen-text"):
        return f"A run is under way, at its {activity.stage} stage."
    left = activity.seconds_left
    return (
        f"A run is under way: {activity.videos_done:,} of {counted(activity.videos, 'video')}, "
        f"{activity.share:.0%} of the work"
        f"{'' if left is None else f', about {timedelta(seconds=math.ceil(left))} left'}."
    )


def status_lines(status: Status) -> Iterator[str]:
    if status.indexing:
        yield _activity_line(status.indexing)
    if not status.generation:
        is_running = status.indexing and status.indexing.state == "running"
        yield f"Nothing is published yet{'.' if is_running else ': run `shotseek index`.'}"
        return
    yield (
        f"Generation {status.generation}: "
        f"{counted(status.videos, 'video')}, {counted(status.shots, 'shot')}"
    )
    for source in status.sources:
        own = f" ({source.name}, {counted(source.videos, 'video')})" if status.sources[1:] else ""
        yield f"Source: {source.place}{own}"
    yield from (f"Offline: {source.advice}" for source in status.sources if source.advice)
    if status.exclude:
        yield f"Excluded: {'  '.join(status.exclude)}"
    for column, shots in status.features.items():
        yield f"Features: {column}, {counted(shots, 'shot')}"
    for model, shots in status.models.items():
        default = " (searched by default)" if model in status.default_models else ""
        yield f"Model: {model}, {counted(shots, 'shot')}{default}"
    for label, count in (
        ("Subtitles", status.text.subtitled),
        ("Speech", status.text.transcribed),
        ("Text on screen", status.text.screen_read),
    ):
        if count:
            yield f"{label}: {counted(count, 'video')}"
    yield from _problems("Not read", status.text.problems)
    yield from _problems("Failed", status.failed)
    yield from _problems("Damaged", status.damaged)
    if not status.models:
        yield "There is no model to search with. Train one on captioned videos, then add it:"
        yield "  shotseek train --store STORE --captions FILE --val FILE --out MODEL"
        yield "  shotseek index --store STORE --model MODEL"


def summary_lines(summary: IndexSummary) -> Iterator[str]:
    stages = ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in summary.seconds.items())
    decoded = counted(sum(summary.decoded.values()), "video")
    if summary.repaired:
        yield f"Replaced {counted(summary.repaired, 'damaged part')} of the store."
    if summary.published:
        yield f"Decoded {decoded} and published ({stages})."
    else:
        yield f"Decoded {decoded}; nothing to publish." if summary.decoded else "Nothing changed."
    if summary.removed:
        yield f"Removed {counted(summary.removed, 'video')} from the index."
    yield from status_lines(summary)
    yield from _problems("Passed over", summary.passed_over[:MOST_PASSED_OVER])
    if more := summary.passed_over[MOST_PASSED_OVER:]:
        yield f"Passed over {len(more):,} more, which --json lists."
    if summary.failed:
        yield (
            "What could not be reached is tried again by each run. A video that could not be "
            "decoded is tried again when it changes, or with --retry-failed."
        )
    if summary.text.untranscribed:
        yield _speech_advice(summary.text)
    if summary.older_shots:
        yield (
            f"{counted(summary.older_shots, 'video')} kept the shots that an earlier release "
            "found. Run `shotseek index` with --redetect to find their dissolves and the moments "
            "of long takes, which gives the shots new ids. With --sampling adaptive it is quicker."
        )
    yield from (f"Changed during the run, so left for the next: {id_}" for id_ in summary.waiting)


def verification_lines(found: Verification) -> Iterator[str]:
    yield from (f"{fault.path} {fault.reason}" for fault in found.faults)
    faults = counted(len(found.faults), "fault")
    yield f"Checked {counted(found.folders, 'sealed folder')}: {size(found.bytes)} sound, {faults}."


def cleanup_lines(cleanup: Cleanup) -> Iterator[str]:
    if cleanup.busy:
        yield "A run is writing to the store, so nothing was removed. Try again when it ends."
        return
    rewritten = counted(cleanup.segments_rewritten, "segment")
    change = "Freed" if cleanup.freed_bytes >= 0 else "Took up another"
    yield f"{change} {size(abs(cleanup.freed_bytes))}, and rewrote {rewritten}."
    if cleanup.in_use:
        yield "What a server or other reader has open was kept. Stop it, and run gc again."


def plan_lines(plan: IndexPlan) -> Iterator[str]:
    yield (
        f"Would decode {plan.videos_to_decode:,} of {counted(plan.videos, 'video')}, "
        f"{clock(plan.seconds_to_decode)} long in all."
    )
    yield f"Backbones with work to do: {', '.join(plan.backbones) or 'none'}"
    yield f"Models: {', '.join(plan.models) or 'none'}"
    yield (
        f"Would embed about {counted(plan.shots_to_embed, 'shot')}, "
        f"and remove {counted(plan.videos_to_remove, 'video')}."
    )
    if plan.seconds_to_transcribe:
        yield f"Would transcribe up to {clock(plan.seconds_to_transcribe)} of sound."
    if plan.seconds_to_read_on_screen:
        yield f"Would read the text on screen in {clock(plan.seconds_to_read_on_screen)} of video."
    if plan.needs_allow_removal:
        yield "That is over half of the videos, which needs --allow-removal."
    yield f"Time: about {timedelta(seconds=math.ceil(plan.estimated_seconds))} on this machine"
    yield f"Disk: about {size(plan.estimated_bytes)}, with {size(plan.free_bytes)} free"
    yield from (f"Offline: {advice}" for advice in plan.offline)
    yield from _problems("Would fail", plan.failed)


def import_lines(summary: ImportSummary) -> Iterator[str]:
    row = summary.rows.removesuffix("s")
    yield f"Imported {counted(summary.imported, 'shot')} into {summary.column} (a row a {row})."
    if summary.checked:
        yield f"Checked against the backbone on {counted(summary.checked, 'shot')}."
    if summary.already_stored:
        yield f"Already stored, and kept as they were: {counted(summary.already_stored, 'shot')}."
    if unmatched := summary.unmatched:
        yield f"Left out {counted(len(unmatched), 'id')} of no single shot, such as {unmatched[0]}."
    if summary.shots_without_features:
        yield f"Still without them: {counted(summary.shots_without_features, 'shot')}."


def training_lines(result: TrainingResult) -> Iterator[str]:
    yield (
        f"{result.model}: {result.recipe} on {', '.join(result.backbones)}, "
        f"{counted(result.concepts, 'concept')}"
    )
    yield (
        f"Trained on {counted(result.captions, 'caption')} of {counted(result.clips, 'clip')}. "
        f"Left out: {counted(result.captions_without_clip, 'caption')} with no clip, "
        f"{counted(result.clips_without_caption, 'clip')} with no caption."
    )
    yield f"Best at epoch {result.best_epoch} of {result.epochs}. On the validation clips:"
    yield from (f"  {name}: {value:.1f}" for name, value in result.validation.items())
    fusion = f"; fusion uses theta {result.theta}" if result.concepts else ""
    yield f"It searches in {result.mode} mode by default{fusion}."
    yield f"Curves: {result.curves}"
