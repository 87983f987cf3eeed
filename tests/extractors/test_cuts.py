"""Cuts as a person sees them."""

import shutil

import numpy as np
import pytest

from benchmarks import cuts
from shotseek.extractors.detection import takes
from tests.support.scenes import Seen, blended, save, scene, written

LOOKS = {
    "plain": lambda pictures: pictures,
    "dull": lambda pictures: pictures // 10 + 40,
    "between bars": lambda pictures: np.pad(pictures, [(0, 0), (180, 180), (0, 0), (0, 0)]),
    "small, on white": lambda pictures: np.pad(
        pictures[:, ::3, ::4], [(0, 0), (10, 70), (100, 20), (0, 0)], constant_values=255
    ),
}


@pytest.fixture
def seen(tmp_path):
    return lambda *parts, **options: Seen(save(tmp_path / "a.mp4", *parts, **options))


@pytest.mark.parametrize("look", LOOKS)
def test_cuts_and_dissolves_in_any_picture(seen, look):
    dissolve = blended(scene("chelsea", 60), scene("astronaut", 60), 20)
    starts = seen(LOOKS[look](np.concatenate([scene("coffee", 50), dissolve]))).starts
    assert starts == [0, 2, pytest.approx(4, abs=0.2)]


@pytest.mark.parametrize(("frames", "rate"), [(12, 25), (51, 25), (12, 60), (120, 60), (30, 12)])
def test_a_dissolve_is_cut_once_in_its_middle(seen, frames, rate):
    first, second = (scene(name, frames + 2 * rate, 0.2) for name in ("coffee", "chelsea"))
    middle, seconds = 2 + frames / rate / 2, frames / rate
    starts = seen(blended(first, second, frames), rate=rate).starts
    assert starts == [0, pytest.approx(middle, abs=seconds / 4)]


@pytest.mark.parametrize("level", [0, 255])
def test_a_fade_out_and_in_is_one_cut(seen, level):
    blank = np.full_like(scene("coffee", 26), level)
    faded = blended(blended(scene("coffee", 62), blank, 12), scene("chelsea", 62), 12)
    assert seen(faded).starts == [0, pytest.approx(2.5, abs=0.4)]


def test_black_between_scenes_belongs_to_neither(seen):
    black = np.zeros_like(scene("coffee", 45))
    middle = blended(blended(scene("coffee", 50), black, 10), scene("chelsea", 50), 10)
    [(start, first_end), (second_start, end)] = seen(black[:25], middle, black[:25]).spans
    assert (start, end) == (1, 6)
    assert (first_end, second_start) == pytest.approx((3, 4), abs=0.1)


def test_a_video_that_is_all_black_is_one_shot(seen):
    assert seen(np.zeros_like(scene("coffee", 50))).spans == [(0, 2)]


@pytest.mark.parametrize("frames", [1, 2, 5])
@pytest.mark.parametrize("level", [0, 255])
def test_a_flash_or_a_dropout_is_no_cut(seen, frames, level):
    pictures = scene("coffee", 75)
    pictures[20 : 20 + frames] = pictures[50 : 50 + frames] = level
    assert seen(pictures).starts == [0]


@pytest.mark.parametrize("pace", [0, 1, 4])
@pytest.mark.parametrize("copies", [1, 5, 25])
def test_movement_is_no_cut_even_if_frames_repeat(seen, pace, copies):
    assert seen(scene("astronaut", 150 // copies, pace * copies**0.5).repeat(copies, 0)).starts == [
        0
    ]


@pytest.mark.parametrize("with_speaker", [False, True])
def test_slides_that_differ_only_in_their_words(seen, with_speaker):
    slides = np.concatenate([written(word, 50) for word in ("Budget", "Giraffes", "Roadmap")])
    if with_speaker:
        slides[:, -30:, -40:] = scene("astronaut", 150, 3)[:, ::4, ::4]
    assert seen(slides).starts == [0, 2, 4]


def test_it_does_not_matter_how_much_is_judged_at_once(tmp_path, monkeypatch):
    dissolve = blended(scene("chelsea", 120), scene("astronaut", 120), 30)
    path = save(tmp_path / "a.mp4", scene("coffee", 100), dissolve, scene("coffee", 100))
    starts = Seen(path).starts
    assert starts == [0, 4, pytest.approx(8.2, abs=0.2), 12.4]
    for frames in (99, 100, 205):
        monkeypatch.setattr(takes, "JUDGED_AT_ONCE", frames)
        assert Seen(path).starts == starts


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_ffmpegs_transitions_between_real_scenes(sample_data, tmp_path):
    sources = cuts.scene_files(sample_data, "tuning")[:4]
    for each in cuts.joined_scenes(sources, 2, tmp_path):
        assert each.start - 0.1 <= cuts.take_starts(each.path)[0] <= each.end + 0.1, each
