"""What an evaluation returns. The field names are the keys of `eval --json`."""

from dataclasses import dataclass
from typing import Literal

Measure = Literal["xinfAP", "AP", "mAP", "recall", "P@10"]
FusionMethod = Literal["score", "rank"]


@dataclass(frozen=True)
class Evaluation:
    """The scores of a run.

    Attributes:
        mean: Each measure's mean over `topics`.
        topics: The measures of each topic that is in both files, spelled as in the qrels.
        run: The run's file, or `run` or `other` for one that was in memory.
        missing_topics: Those that only the qrels have.
        unjudged_topics: Those that only the run has.
        comparison: With the other run, if one was given.
    """

    mean: dict[str, float]
    topics: dict[str, dict[str, float]]
    run: str
    missing_topics: list[str]
    unjudged_topics: list[str]
    comparison: "Comparison | None" = None


@dataclass(frozen=True)
class Comparison:
    """Two runs by one measure, over the topics that both answer.

    Attributes:
        measure: Its name.
        run_mean: The first run's mean.
        other_mean: The other run's mean.
        difference: The first mean less the other.
        p_value: Of a paired, two-sided randomisation test.
        exact: Whether that counted every assignment of signs, and not a sample of them.
        wins: In how many topics the first run is better.
        losses: In how many it is worse.
        ties: In how many they are equal.
        differences: By topic, the first run's score less the other's.
        other: The other run's scores.
    """

    measure: str
    run_mean: float
    other_mean: float
    difference: float
    p_value: float
    exact: bool
    wins: int
    losses: int
    ties: int
    differences: dict[str, float]
    other: Evaluation
