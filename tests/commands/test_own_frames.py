"""Each shot gets its own frames, shown on videos whose frames carry their number."""

import importlib.util
import io
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

import shotseek
from shotseek.pipeline.store.columns import THUMBNAILS
from shotseek.pipeline.store.generation import current_generation
from shotseek.pipeline.store.store import Store
from tests.support.videos import number_shown, write_msb, write_v3c, write_video

BOTH = ["number", "numbers"]
ROWS = [(0, 0), (1, 1), (2, 4), (5, 54), (55, 55), (56, 190), (191, 199)]


def seen(store, shot, backbone="number"):
    return shotseek.open(store).features(backbone, shot).astype(int).tolist()


def assert_own_frames(store, ids, rows, rate=25):
    for shot, (first, last) in zip(ids, rows, strict=True):
        seconds = (last - first + 1) / rate
        frames, clips = np.ravel(seen(store, shot)), np.array(seen(store, shot, "numbers"))
        assert abs(len(frames) - max(1, 2 * seconds)) <= 0.5
        assert len(clips) == np.ceil(seconds / 2.56)
        for numbers, reach in ((frames, rate / 2), (clips.ravel(), rate * 0.04 + 1)):
            assert first <= numbers[0] <= first + reach
            assert last - reach <= numbers[-1] <= last
            assert (np.diff(numbers) >= 0).all()


def test_v3c_shots_at_any_rate_and_in_any_container(index, tmp_path):
    kinds = {
        "00001": {},
        "00002": {"rate": Fraction(30000, 1001), "extension": "mov"},
        "00003": {"rate": 60, "extension": "mkv"},
        "00004": {"rate": 6},
        "00005": {"extension": "avi", "codec": "mpeg4", "options": {"bf": "2"}},
        "00006": {"extension": "ts", "stamps": range(15000, 15200)},
    }
    for video, options in kinds.items():
        write_v3c(tmp_path / "V3C1", video, 200, ROWS, **options)
    write_msb(tmp_path / "V3C1", "00001", ROWS, offset=0.083)
    summary = index(tmp_path / "V3C1", tmp_path / "store", backbones=BOTH)
    assert (summary.shots, summary.failed, summary.damaged) == (len(kinds) * len(ROWS), [], [])
    for video, options in kinds.items():
        ids = [f"shot{video}_{n}" for n in range(1, len(ROWS) + 1)]
        assert_own_frames(tmp_path / "store", ids, ROWS, float(options.get("rate", 25)))


def test_rows_with_gaps_overlaps_and_no_length(index, tmp_path):
    rows = [(0, 24), (0, 0), (100, 149), (40, 120), (40, 120)]
    write_v3c(tmp_path / "V3C1", "00001", 150, rows)
    index(tmp_path / "V3C1", tmp_path / "store", backbones=BOTH)
    assert_own_frames(tmp_path / "store", [f"shot00001_{n}" for n in range(1, 6)], rows)


def test_times_decide_for_a_copy_at_another_rate(index, tmp_path):
    write_video(tmp_path / "V3C1/videos/00001/00001.mp4", 150, rate=50)
    write_msb(tmp_path / "V3C1", "00001", [(0, 24), (25, 74)], rate=25)
    index(tmp_path / "V3C1", tmp_path / "store", backbones=BOTH)
    assert_own_frames(tmp_path / "store", ["shot00001_1", "shot00001_2"], [(0, 49), (50, 149)], 50)


def test_rows_past_the_end_are_kept_and_reported(index, tmp_path):
    write_v3c(tmp_path / "V3C1", "00001", 25, [(0, 24), (25, 36)])
    summary = index(tmp_path / "V3C1", tmp_path / "store", backbones="number")
    assert seen(tmp_path / "store", "shot00001_2") == [[24]]
    assert (
        summary.damaged[0].reason == "ends at 1.0 s, so its last frame stands in for 1 of its shots"
    )


@pytest.mark.parametrize("decoder", ["pyav", "decord"])
@pytest.mark.parametrize("backbones", [["number"], BOTH])
def test_detected_shots(index, tmp_path, backbones, decoder):
    if not importlib.util.find_spec("av" if decoder == "pyav" else decoder):
        pytest.skip("decord has no wheel for this platform")
    write_video(
        tmp_path / "in/trip/a.mp4", [("red", 50), ("blue", 9), ("yellow", 80), ("green", 20)]
    )
    summary = index(tmp_path / "in", tmp_path / "store", backbones=backbones, decoder=decoder)
    assert (summary.shots, "decord" in summary.decoded) == (4, decoder == "decord")
    ids = [f"trip/a_{n}" for n in range(1, 5)]
    frames = [np.ravel(seen(tmp_path / "store", shot)).tolist() for shot in ids]
    assert frames == [[6, 18, 31, 43], [54], [65, 77, 90, 102, 115, 127], [145, 155]]
    if backbones == BOTH:
        assert_own_frames(tmp_path / "store", ids, [(0, 49), (50, 58), (59, 138), (139, 158)])


def test_whole_files_are_sampled_by_time(index, tmp_path):
    write_video(tmp_path / "in/held.mp4", 4, stamps=[0, 1, 40, 49])
    write_video(tmp_path / "in/shot00001_1.mp4", 1, first=77)
    index(tmp_path / "in", tmp_path / "store", backbones="number", shots="whole")
    assert seen(tmp_path / "store", "held") == [[1], [1], [1], [2]]
    assert seen(tmp_path / "store", "shot00001_1") == [[77]]


def test_each_thumbnail_is_from_its_shot_and_has_the_videos_shape(index, tmp_path):
    write_v3c(tmp_path / "V3C1", "00001", 200, ROWS)
    index(tmp_path / "V3C1", tmp_path / "store", backbones="number")
    store = Store(tmp_path / "store")
    jpegs = store.column(THUMBNAILS).read(current_generation(store).shots.keys)
    pictures = [np.asarray(Image.open(io.BytesIO(jpeg.tobytes()))) for jpeg in jpegs]
    assert [number_shown(picture) for picture in pictures] == [0, 1, 3, 23, 55, 74, 195]
    assert {picture.shape for picture in pictures} == {(146, 256, 3)}
