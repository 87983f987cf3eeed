"""The accuracy benchmark's results, in the shape of the paper's Table 1."""

from collections.abc import Iterator
from typing import Any

from shotseek.pipeline.common.choices import Mode

MODES: tuple[Mode, ...] = ("concept", "embedding", "fusion")


def _cell(found: dict[str, float] | None) -> str:
    if not found:
        return "-"
    recalls = " / ".join(f"{found[f'R@{k}']:.1f}" for k in (1, 5, 10))
    return f"{recalls}, {found['median_rank']:g}, {found['mAP']:.3f}"


def table_lines(results: dict[str, Any]) -> Iterator[str]:
    yield "Each cell: R@1 / R@5 / R@10, median rank, topic mAP. Bold is what a bare search gives."
    yield ""
    yield "| system | concept search | embedding search | fusion search |"
    yield "|---|---|---|---|"
    for name, system in results["systems"].items():
        cells = [
            f"**{_cell(found)}**" if (found := system.get(m)) == system["default"] else _cell(found)
            for m in MODES
        ]
        yield f"| {name} | {' | '.join(cells)} |"
    gain = results["gain"]
    yield ""
    yield (
        f"Recommended, by validation: {results['recommended_system']}, "
        f"{_cell(results['recommended_scores'])}. "
        f"Against zero-shot: {gain['R@10']:+.1f} points of R@10, {gain['mAP']:+.3f} of mAP "
        f"(randomisation test over topics: p = {gain['mAP_p_value']:.2g})."
    )
    if together := results["exclusive_pairs"]:
        yield ""
        yield "| both of a pair, of the cases with either | global pairs | local pairs |"
        yield "|---|---|---|"
        for name, kinds in together.items():
            cells = [f"{k['both']:,} of {k['either']:,} ({k['share']:.1%})" for k in kinds.values()]
            yield f"| {name.replace('_', ' ')} | {' | '.join(cells)} |"
