"""How often a model finds both concepts of an exclusive pair in one shot."""

from collections.abc import Sequence

import numpy as np

from shotseek.pipeline.search.scoring import Scorer


def predicted_together(scorer: Scorer, pairs: Sequence[Sequence[str]]) -> dict[str, dict]:
    """By kind of pair: cases of a shot with both concepts, and their share of those with either."""
    counts = {kind: {"pairs": 0, "both": 0, "either": 0} for kind in ("global", "local")}
    names = scorer.model.card.concepts
    for kind, *pair in pairs:
        first, second = (scorer.index.concept_column(names.index(name))[0] for name in pair)
        counts[kind]["pairs"] += 1
        counts[kind]["both"] += len(np.intersect1d(first, second))
        counts[kind]["either"] += len(np.union1d(first, second))
    return {
        kind: found | {"share": round(found["both"] / max(found["either"], 1), 4)}
        for kind, found in counts.items()
    }
