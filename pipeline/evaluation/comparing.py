"""Whether two runs differ by more than chance."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.evaluation.results import Comparison, Evaluation

MOST_EXACT_TOPICS = 20
SAMPLES = 100_000
DIGITS = 10
ROUNDING = 10**-DIGITS  # sums that are equal on paper may differ by this much


def compare(run: Evaluation, other: Evaluation, measure: str) -> Comparison:
    topics = [topic for topic in run.topics if topic in other.topics]
    if not topics:
        raise InputError(f"{run.run} and {other.run} have no judged topic in common.")
    differences = {t: run.topics[t][measure] - other.topics[t][measure] for t in topics}
    values = list(differences.values())
    return Comparison(
        measure=measure,
        run_mean=fmean(run.topics[topic][measure] for topic in topics),
        other_mean=fmean(other.topics[topic][measure] for topic in topics),
        difference=fmean(values),
        p_value=randomisation_test(values),
        exact=len(topics) <= MOST_EXACT_TOPICS,
        wins=sum(value > ROUNDING for value in values),
        losses=sum(value < -ROUNDING for value in values),
        ties=sum(abs(value) <= ROUNDING for value in values),
        differences=differences,
        other=other,
    )


def randomisation_test(differences: Sequence[float]) -> float:
    """The share of the ways to sign the differences whose sum is as far from 0 as theirs."""
    if len(differences) <= MOST_EXACT_TOPICS:  # SciPy lists the ways one by one, far more slowly
        sums = np.zeros(1)
        for difference in differences:
            sums = np.concatenate([sums + difference, sums - difference])
        return float(np.mean(np.abs(sums) >= abs(sum(differences)) - ROUNDING))
    from scipy.stats import permutation_test

    test = permutation_test(
        [differences],
        lambda signed, axis: np.abs(signed.sum(axis)).round(DIGITS),
        permutation_type="samples",
        alternative="greater",
        n_resamples=SAMPLES,
        batch=1000,
        rng=0,
    )
    return float(test.pvalue)
