"""Long takes are divided where something happens, and the networks see only what adds something."""

import numpy as np
import pytest

from shotseek.extractors import recipes
from shotseek.extractors.frames import Span
from shotseek.pipeline.common.digests import fingerprint
from tests.support.scenes import Seen, save, scene, shows_visitor, with_visitor, written

RATE = 5


def seconds(start, end):
    return range(start * RATE, end * RATE)


def watched_room(length):
    """A fixed camera with noise, a clock, and daylight that slowly changes."""
    room = scene("coffee", 1).repeat(length * RATE, 0)
    noise = np.random.default_rng(0).integers(-6, 7, room.shape[:3], np.int8)[..., None]
    light = np.linspace(0.9, 0.7, len(room), dtype=np.float32)[:, None, None, None]
    room = (room * light + noise).clip(0, 255).astype(np.uint8)
    for second in range(length):
        room[seconds(second, second + 1), :10, :20] = written(f"{second:03}", 1)[
            0, 16:36:2, 10:50:2
        ]
    return room


def shots_with_visitor(seen):
    return [span for shot, span in enumerate(seen.spans) if shows_visitor(seen.thumbnail(shot))]


def test_each_event_before_a_fixed_camera_is_one_shot_and_the_rest_few(tmp_path):
    room = with_visitor(watched_room(150), seconds(40, 43), moving=True)
    seen = Seen(save(tmp_path / "a.mp4", with_visitor(room, seconds(100, 103), side=14), rate=RATE))
    assert shots_with_visitor(seen) == [pytest.approx(s, abs=0.6) for s in ((40, 43), (100, 103))]
    assert len(seen.spans) <= 7
    assert len(seen.inputs) <= 9
    assert [end for _, end in seen.spans] == [*seen.starts[1:], 150]


@pytest.mark.parametrize("start", [7, 11, 23])
def test_an_event_before_a_moving_camera_has_a_short_shot_that_shows_it(tmp_path, start):
    pictures = with_visitor(scene("chelsea", 30 * RATE, 2), seconds(start, start + 3), 40, True)
    seen = Seen(save(tmp_path / "a.mp4", pictures, rate=RATE))
    found = shots_with_visitor(seen)
    assert 1 <= len(found) <= 2
    assert all(first < start + 3 and last > start for first, last in found)
    assert max(last - first for first, last in seen.spans) <= 15


def test_a_short_take_stays_whole_and_its_thumbnail_shows_what_passes(tmp_path):
    room = with_visitor(watched_room(10), seconds(1, 4), moving=True)
    assert shots_with_visitor(Seen(save(tmp_path / "a.mp4", room, rate=RATE))) == [(0, 10)]


@pytest.mark.parametrize("shots", ["whole", [Span(0, 60)]])
def test_a_long_given_shot_takes_a_frame_for_its_event_and_few_more(tmp_path, shots):
    room = with_visitor(watched_room(60), seconds(30, 33))
    seen = Seen(save(tmp_path / "a.mp4", room, rate=RATE), shots)
    assert sum(shows_visitor(each) for each in seen.inputs) == 1
    assert len(seen.inputs) <= 4


def test_pictures_that_have_nothing_in_common_are_all_computed(tmp_path):
    stills = [scene(name, 1) for name in ("coffee", "chelsea", "astronaut", "brick")]
    assert len(Seen(save(tmp_path / "a.mp4", *stills, rate=2), "whole").inputs) == 4


@pytest.mark.parametrize("bars", [[(90, 90), (0, 0)], [(0, 0), (80, 80)]])
def test_the_networks_and_the_thumbnail_get_the_picture_without_its_bars(tmp_path, bars):
    pictures = scene("chelsea", 25, 0)
    [plain] = Seen(save(tmp_path / "a.mp4", pictures)).inputs
    seen = Seen(save(tmp_path / "b.mp4", np.pad(pictures, [(0, 0), *bars, (0, 0)])))
    assert np.abs(seen.inputs[0].astype(int) - plain).mean() < 15
    assert seen.thumbnail(0).size == pytest.approx((256, 192), abs=8)


def test_a_lit_thing_in_the_dark_is_not_taken_for_a_picture_in_bars(tmp_path):
    pictures = scene("chelsea", 25)
    down, across = np.ogrid[-60:60, -80:80]
    pictures[:, np.hypot(down, across) > 40] = 0
    assert Seen(save(tmp_path / "a.mp4", pictures)).thumbnail(0).size == (256, 192)


@pytest.mark.parametrize("view", ["frame", "clip"])
def test_the_full_rate_computes_a_still_picture_once(tmp_path, view):
    pictures = scene("coffee", 1).repeat(38, 0)
    pictures[1::2] |= 1  # no two frames are quite the same
    still = save(tmp_path / "a.mp4", pictures, rate=RATE, crf=0)
    assert len(Seen(still, "whole", view).inputs) == 1
    path = save(tmp_path / "b.mp4", with_visitor(pictures, range(15, 20), side=4), rate=RATE, crf=0)
    assert len(Seen(path, "whole", view).inputs) == 3


def test_the_settings_are_those_that_stores_were_made_with():
    """Other key frame settings make a new column, which users' next `index` would fill anew."""
    assert fingerprint(recipes.key_frame_settings()) == "c4cf6558bde27ccd"
