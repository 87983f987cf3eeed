import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotseek.pipeline.evaluation.comparing import SAMPLES, randomisation_test


@pytest.mark.parametrize(
    ("differences", "p"),
    [
        ([0.1, 0.2, 0.3], 2 / 8),
        ([0.3, 0.2, -0.1], 4 / 8),
        ([0.5], 1),
        ([0.0] * 30, 1),
        ([0.1] * 20, 2 / 2**20),
        ([0.1] * 60, 1 / (SAMPLES + 1)),
    ],
)
def test_p_values_counted_by_hand(differences, p):
    assert randomisation_test(differences) == p


@given(st.lists(st.integers(-10, 10), min_size=1, max_size=8))
def test_rounding_does_not_change_the_count(tenths):
    sums = [sum(signed) for signed in itertools.product(*((n, -n) for n in tenths))]
    expected = sum(abs(each) >= abs(sum(tenths)) for each in sums) / len(sums)
    assert randomisation_test([n / 10 for n in tenths]) == expected


def test_sampling_repeats_and_is_near_the_sign_test_for_equal_differences():
    differences = [0.1] * 20 + [-0.1] * 10
    binomial = 2 * sum(math.comb(30, wins) for wins in range(20, 31)) / 2**30
    assert randomisation_test(differences) == pytest.approx(binomial, abs=0.004)
    assert randomisation_test(differences) == randomisation_test(differences)
