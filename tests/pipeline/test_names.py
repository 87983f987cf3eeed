"""Captions and imported features must reach the footage that they name, or none."""

import numpy as np
import pytest

import shotseek
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.store.names import Names
from shotseek.pipeline.store.shot_table import ShotTable, Video
from shotseek.pipeline.training.clips import Library
from tests.support.videos import write_video

NFC, NFD = "Caf\xe9", "Cafe\u0301"
BOTH = r"clip_1 is ambiguous: .* the video clip_1\.mp4 or the shot clip_1 of clip\.mp4"


def names(**shots_by_video):
    videos = [Video(id_, f"{id_}.mp4") for id_ in shots_by_video]
    ids = [shot for shots in shots_by_video.values() for shot in shots.split()]
    video_of = np.repeat(
        range(len(videos)), [len(each.split()) for each in shots_by_video.values()]
    )
    return Names(ShotTable(videos, ids, None, video_of, None, None))


def test_each_name_of_a_shot_or_video():
    found = names(**{"clip": "clip_1 clip_2", "clip_1": "clip_1_1", "a/b": "a/b_1"})
    expected = {
        "clip": [0, 1],
        "clip_2": [1],
        "clip_1.mp4": [2],
        "clip_1_1": [2],
        "b": [3],
        "x": [],
    }
    assert {name: found.rows(name) for name in expected} == expected


def test_whole_videos_are_not_ambiguous():
    found = names(**{"clip": "clip", "clip_1": "clip_1", "old/clip": "old/clip"})
    assert [found.rows(name) for name in ("clip", "clip_1")] == [[0], [1]]


@pytest.mark.parametrize(
    ("videos", "name", "message"),
    [
        ({"a/x": "a/x_1", "b/x": "b/x_1"}, "x", "video a/x.mp4 or the video b/x.mp4"),
        ({"x": "x_1", "a/x_1": "a/x_1_1"}, "x_1", "video a/x_1.mp4 or the shot x_1 of x.mp4"),
    ],
)
def test_a_stem_that_fits_two_things_is_refused(videos, name, message):
    with pytest.raises(InputError, match=message):
        names(**videos).rows(name)


@pytest.mark.parametrize(("stored", "written"), [(NFC, NFD), (NFD, NFC)])
def test_accents_match_in_either_form(stored, written, tmp_path):
    found = names(**{f"a/{stored}": f"a/{stored}_1"})
    assert found.rows(written) == found.rows(f"a/{written}") == found.rows(f"a/{written}_1") == [0]
    (tmp_path / "qrels").write_text(f"1 0 {stored} 1", "utf-8")
    (tmp_path / "run").write_text(f"1 0 {written} 1 1 t", "utf-8")
    assert shotseek.evaluate(tmp_path / "qrels", tmp_path / "run").mean["AP"] == 1


def test_importing_and_training(tmp_path):
    for first, name in enumerate(["clip", "clip_1", NFD]):
        write_video(tmp_path / f"in/{name}.mp4", 5, first=first)
    np.save(tmp_path / "features.npy", np.eye(2))
    store, captions = tmp_path / "store", tmp_path / "captions"

    def import_(ids):
        (tmp_path / "id.txt").write_text(ids, "utf-8")
        options = {"source": tmp_path / "in", "shots": "detect", "rows": "shots"}
        return shotseek.import_features(tmp_path, store, name="mine", **options)

    with pytest.raises(InputError, match=BOTH):
        import_(f"clip_1 {NFC}")
    assert import_(f"clip_1.mp4 {NFC}").unmatched == []
    assert shotseek.open(store).features("mine", "clip_1_1").tolist() == [[1, 0]]
    captions.write_text(f"{NFC} a cup\n", "utf-8")
    assert Library([store], ()).captioned([captions], "train").sentences == ["a cup"]
    captions.write_text("clip_1 a dog\n")
    with pytest.raises(InputError, match=f"captions: The name {BOTH}"):
        Library([store], ()).captioned([captions], "train")
