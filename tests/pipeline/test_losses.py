"""Each loss against small cases worked out from its formula."""

from math import exp, log

import pytest
import torch

from shotseek.pipeline.training import losses

SIMILARITY = torch.tensor([[0.9, 0.8, 0.1], [0.3, 0.4, 0.5], [0.2, 0.0, 0.6]])
MAN, WOMAN, INDOORS, OUTDOORS, GIRL = range(5)
PAIRS = [(MAN, WOMAN, False), (INDOORS, OUTDOORS, True), (GIRL, MAN, False)]
EXCLUSIONS = losses.Exclusions.of(PAIRS, torch.device("cpu"))
PREDICTED = [0.9, 0.6, 0.7, 0.2, 0.5]
COST = [-log(1 - probability + 1e-5) for probability in PREDICTED]


def test_triplet_takes_the_hardest_negative_each_way():
    rows, columns = 0.1 + 0.3 + 0, 0 + 0.6 + 0.1
    assert losses.triplet(SIMILARITY, torch.tensor([0, 1, 2])) == pytest.approx(rows + columns)


def test_captions_of_one_clip_are_not_negatives():
    assert losses.triplet(SIMILARITY, torch.tensor([7, 7, 2])) == pytest.approx(0.3 + 0.1)
    assert losses.triplet(SIMILARITY, torch.tensor([7, 7, 7])) == 0


def test_likelihood_averages_present_and_absent_concepts_apart():
    predicted = torch.tensor([[0.8, 0.4, 0.1], [0.5, 0.5, 0.5]])
    labels = torch.tensor([[1.0, 0, 0], [0, 0, 0]])
    first = 0.2 * -log(0.80001) + 0.8 * (-log(0.60001) - log(0.90001)) / 2
    assert losses.likelihood(predicted, labels) == pytest.approx(first + 0.8 * -log(0.50001))


def labelled(*clips):
    return torch.tensor([[float(concept in clip) for concept in range(5)] for clip in clips])


UNLIKELY = [
    ([], 0),
    ([WOMAN], COST[MAN]),
    ([MAN], COST[WOMAN] + COST[GIRL]),  # one concept's exclusions add up
    ([MAN, INDOORS], (COST[WOMAN] + COST[GIRL] + COST[OUTDOORS]) / 2),
    ([MAN, WOMAN], COST[GIRL]),  # both named: no cost, and woman is not in the mean
    ([MAN, WOMAN, GIRL], 0),
    ([INDOORS, OUTDOORS], (COST[OUTDOORS] + COST[INDOORS]) / 2),  # a global pair has no excuse
]


@pytest.mark.parametrize(("present", "expected"), UNLIKELY)
def test_unlikelihood_of_a_clip(present, expected):
    found = losses.unlikelihood(torch.tensor([PREDICTED]), labelled(present), EXCLUSIONS)
    assert found == pytest.approx(expected)


def test_unlikelihood_adds_up_over_a_batch_and_lowers_only_what_is_excluded():
    clips, expected = zip(*UNLIKELY, strict=True)
    predicted = torch.tensor([PREDICTED] * len(clips), requires_grad=True)
    found = losses.unlikelihood(predicted, labelled(*clips), EXCLUSIONS)
    assert found.item() == pytest.approx(sum(expected))
    found.backward()
    assert predicted.grad[1].tolist() == pytest.approx([1 / 0.10001, 0, 0, 0, 0])


def test_contrastive_picks_each_pair_out_of_its_row_and_column():
    def cost(own, *rivals):
        return -log(exp(own) / sum(map(exp, (own, *rivals))))

    # The first two captions are of one clip.
    rows = cost(0.9, 0.1) + cost(0.4, 0.5) + cost(0.6, 0.2, 0.0)
    columns = cost(0.9, 0.2) + cost(0.4, 0.0) + cost(0.6, 0.1, 0.5)
    found = losses.contrastive(SIMILARITY, torch.tensor([7, 7, 2]))
    assert found == pytest.approx((rows + columns) / 2)
