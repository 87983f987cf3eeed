"""The artifacts that runs leave."""

import re
from collections.abc import Iterable, Sequence

from shotseek.pipeline.common.reports import IndexSummary, TrainingResult

MOST_PROBLEMS = 200  # `shotseek status` has them all


def _text(value: object) -> str:
    """File names and FFmpeg's messages are text, never Markdown or HTML."""
    text = str(value).encode(errors="backslashreplace").decode()  # a name's bytes may be no text
    return re.sub(r"[\\`*_\[\]<>|&~!\r\n]", lambda mark: f"&#{ord(mark[0])};", text)


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows)]
    return f"## {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def summary_markdown(summary: IndexSummary) -> str:
    counts = [
        (
            "generation",
            summary.generation if summary.published else f"{summary.generation} (unchanged)",
        ),
        ("videos", summary.videos),
        ("shots", summary.shots),
        ("failures", len(summary.failed)),
        ("damaged", len(summary.damaged)),
        ("left for the next run", len(summary.waiting)),
        ("removed", summary.removed),
        ("passed over", len(summary.passed_over)),
        ("repaired", summary.repaired),
        *((f"videos decoded by {decoder}", count) for decoder, count in summary.decoded.items()),
        ("videos with subtitles", summary.text.subtitled),
        ("videos transcribed", summary.text.transcribed),
        ("videos whose text on screen is read", summary.text.screen_read),
        ("models", ", ".join(summary.models) or "none"),
    ]
    times = summary.seconds | {f"extract: {k}": v for k, v in summary.extract_seconds.items()}
    parts = [
        _table("Result", ("what", "value"), counts),
        _table("Time by stage", ("stage", "seconds"), ((k, f"{v:.1f}") for k, v in times.items())),
    ]
    for title, problems in (
        ("Failed", summary.failed),
        ("Damaged", summary.damaged),
        ("Not read", summary.text.problems),
    ):
        if problems:
            rows = [(problem.video, problem.reason) for problem in problems[:MOST_PROBLEMS]]
            parts.append(
                _table(f"{title} ({len(rows)} of {len(problems)})", ("video", "reason"), rows)
            )
    return "\n".join(parts)


def training_markdown(result: TrainingResult) -> str:
    facts = vars(result) | {"backbones": ", ".join(result.backbones)}
    scores = [(name, f"{value:.1f}") for name, value in result.validation.items()]
    rows = [
        (name.replace("_", " "), value) for name, value in facts.items() if name != "validation"
    ]
    return "\n".join(
        [_table("Model", ("what", "value"), rows), _table("Validation", ("measure", "%"), scores)]
    )
