"""Runs and qrels that are in no file, and fusing runs."""

from dataclasses import replace

import numpy as np
import pytest

import shotseek

QRELS = "1661 0 my%20trip_1 1\n1661 0 b 0\n1661 0 c 1\n"
RUN = "1661 0 b 1 0.9 t\n1661 0 my%20trip_1 2 0.5 t\n1661 0 c 3 0.25 t\n"
SCORES = {"my trip_1": np.float32(0.5), "c": 0.25, "b": 0.9}
HITS = [shotseek.Hit(shot, "", 0, 1, score, None, None) for shot, score in SCORES.items()]


@pytest.mark.parametrize(
    "qrels", [QRELS, {661: {"my trip_1", "c"}}, {"1661": {"my trip_1": 2, "b": 0, "c": True}}]
)
@pytest.mark.parametrize(
    "run",
    [
        RUN,
        {661: SCORES},
        {"661": ["b", "my trip_1", "b", "c"]},
        {661: shotseek.Results("", 1, [], HITS, [])},
        {661: [replace(HITS[at], score=at) for at in (2, 0, 1)]},  # sorted by other scores
    ],
)
def test_every_form_scores_alike(qrels, run):
    assert shotseek.evaluate(qrels, run).mean["AP"] == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_one_in_memory_is_compared_with_a_file_and_plotted(saved, tmp_path):
    plot = tmp_path / "topics.svg"
    result = shotseek.evaluate(QRELS, {661: ["c"]}, saved("base", RUN), plot=plot, measure="AP")
    assert (result.run, result.comparison.difference) == ("run", pytest.approx(-1 / 12))
    assert "mean 0.5000: run" in plot.read_text()


@pytest.mark.parametrize(
    ("run", "said"),
    [
        (["a"], "mapping from each topic"),
        ({661: "a"}, "topic 661: expected a list of shots"),
        ({661: {"a": np.nan}}, "score of a should be a number"),
        ({661: np.ones(3)}, "should be an id or a hit"),
        ({661: ["a"], "661": ["b"]}, "a topic twice"),
        ("1661 0 a 1 1 t\n1661 0 b 2 x t\n", "run, line 2"),
    ],
)
def test_mistakes_are_named(run, said):
    with pytest.raises(shotseek.InputError, match=said):
        shotseek.evaluate(QRELS, run)


def test_a_run_is_written_and_read_again_whole():
    run = {"1661": {"my trip_1": 3e-12, "100%20": 2e-12, "c": -1e30}}
    assert shotseek.read_run(shotseek.format_run(run)) == run


def test_runs_are_fused_by_scores_or_by_ranks(saved, cli):
    first = saved("first", "1661 0 a 1 30 t\n1661 0 b 2 20 t\n1661 0 c 3 10 t\n1662 0 a 1 1 t\n")
    second = saved("second", "661 0 d 1 -1 t\n661 0 b 2 -2 t\n661 0 a 3 -5 t\n")
    result = cli("fuse", first, second, "--weight", 3, "--weight", 1, "-k", 3, "--tag", "both")
    assert result.out.splitlines() == [
        "1661 0 a 1 0.75 both",
        "1661 0 b 2 0.5625 both",
        "1661 0 d 3 0.25 both",
        "1662 0 a 1 0.75 both",
    ]
    assert "such as '1662'" in result.err
    by_rank = shotseek.fuse_runs([first, second], method="rank")["1661"]
    assert by_rank == pytest.approx({"a": 62 / 63, "b": 61 / 62, "d": 1 / 2, "c": 61 / 126})
    assert "a weight for each" in cli("fuse", first, second, "--weight", 1).err
    assert "two or more" in cli("fuse", first).err
