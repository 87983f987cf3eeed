import itertools
import weakref

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotseek.extractors import sampling
from shotseek.extractors.decoders.clock import Clock, without_strays
from shotseek.extractors.frames import Frame, Span
from shotseek.extractors.shots import sample_given, sample_whole


def frames_at(times, last_duration=0.04):
    return [Frame(time, last_duration, 1.0, None) for time in times]


@pytest.mark.parametrize(
    ("span", "times"),
    [
        (Span(0, 2), [0.25, 0.75, 1.25, 1.75]),
        (Span(10, 10.8), [10.25, 10.65]),
        (Span(10, 10.7), [10.25]),
        (Span(3, 3.04), [3.02]),
        (Span(3, 3), [3]),
    ],
)
def test_two_frames_a_second_and_at_least_one(span, times):
    assert list(sampling.frame_times(span)) == pytest.approx(times)


@pytest.mark.parametrize(("seconds", "clips"), [(0, 1), (2.56, 1), (2.6, 2), (5.12, 2), (91, 36)])
def test_clip_windows_are_equal_and_stay_in_their_shot(seconds, clips):
    times = list(sampling.clip_times(Span(7, 7 + seconds)))
    assert len(times) == 32 * clips
    assert 7 <= times[0] <= times[-1] <= 7 + seconds
    steps = [after - before for before, after in itertools.pairwise(times)]
    assert steps == pytest.approx([seconds / (32 * clips)] * len(steps))


@given(st.lists(st.sampled_from([0.01, 1 / 60, 0.04, 0.25, 0.5, 1.7]), max_size=200))
def test_a_whole_video_is_sampled_like_a_given_shot(durations):
    frames = frames_at([0, *itertools.accumulate(durations)])
    whole = Span(0, frames[-1].time + frames[-1].duration)
    assert list(sample_whole(frames)) == list(sample_given(frames, [whole], ["frame"]))


def test_a_long_shot_holds_under_a_second_of_frames():
    alive = weakref.WeakSet()
    frames = (alive.add(f := Frame(n / 25, 0.04, 1.0, None)) or f for n in range(5000))
    held = [len(alive) for _ in sample_whole(frames)]
    assert len(held) == 400
    assert max(held) < 25


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([601, 602, 603], [0, 1, 2]),
        ([5, 6, 0, 1], [0, 1, 2, 3]),  # a second recording
        ([0, 1, 5000, 5001], [0, 1, 2, 3]),  # a splice
        ([0, 3, None, 5], [0, 3, 4, 5]),
        ([0, 1.2, 1.1, 3], [0, 1.2, 1.2, 3]),  # out of order, with no lasting shift
    ],
)
def test_clock_counts_from_the_first_frame_and_runs_on(stamps, times):
    clock = Clock(longest_gap=10)
    assert [clock.time(stamp, 1.0) for stamp in stamps] == pytest.approx(times, abs=1e-3)


@pytest.mark.parametrize(
    ("stamps", "kept"),
    [
        ([0, 1, 900, 3, 4], [0, 1, 3, 4]),
        ([0, 1, 9, 2, 3, 10, 11], [0, 1, 9, 10, 11]),  # handed over late, after a hole
        ([5, 6, 0, 1, 2], [5, 6, 0, 1, 2]),  # a reset
        ([0, None, 900], [0, None, 900]),
    ],
)
def test_a_stray_stamp_costs_only_its_frame(stamps, kept):
    assert [stamp for stamp, _ in without_strays((each, None) for each in stamps)] == kept
