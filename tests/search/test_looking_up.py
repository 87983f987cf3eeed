import io
import shutil

import numpy as np
import pytest
from PIL import Image

import shotseek
from tests.support.runs import unpack_release
from tests.support.videos import COLOURS, write_video


@pytest.mark.parametrize("video", ["f0/sub/0", "00195"])
def test_neighbours_are_in_time_order_and_of_one_video(large, video):
    [about] = (each for each in large.opened.videos(video, 100) if each.id == video)
    ids = [f"{video}_{number + 1}" for number in range(about.shots)]
    assert len(ids) > 5
    for at in (0, 3, len(ids) - 1):
        found = large.opened.neighbours(ids[at], 2)
        assert found == [large.opened.shot(shot) for shot in ids[max(0, at - 2) : at + 3]]


def test_videos_folders_models_and_suggestions(large):
    opened = large.opened
    assert [video.id for video in opened.videos("F2/SUB/1", 2)] == ["f2/sub/11", "f2/sub/14"]
    assert [video.path for video in opened.videos("no189")] == ["/offline/f0/sub/189.mp4"]
    assert opened.folders() == ["f0", "f0/sub", "f1", "f1/sub", "f2", "f2/sub"]
    assert opened.models()[0] == shotseek.ModelInfo("a", "seeded", "fusion", 0.3, 6, True, False)
    assert opened.suggest("Dog") == ["dog", "dogsled", "hot dog"]
    assert opened.suggest("beaches") == ["beach"]
    assert opened.suggest("b", limit=1) == ["beach"]


@pytest.mark.parametrize("call", ["shot", "neighbours", "thumbnail", "preview"])
def test_an_unknown_shot_is_not_found(large, call):
    with pytest.raises(shotseek.NotFoundError, match="no shot 'nowhere'"):
        getattr(large.opened, call)("nowhere")


def test_what_an_imported_or_offline_shot_lacks_is_not_found(large):
    for call, shot, message in (
        (large.opened.thumbnail, "00195_1", "has no thumbnail"),
        (large.opened.preview, "00195_1", "imported without its video"),
        (large.opened.preview, "f0/sub/0_1", "is not at /offline/f0/sub/0.mp4"),
    ):
        with pytest.raises(shotseek.NotFoundError, match=message):
            call(shot)


def test_an_open_store_knows_that_it_was_made_anew(trained, tmp_path):
    opened = shotseek.open(store := unpack_release("format-1", tmp_path) / "store")
    assert opened.is_latest()
    shutil.rmtree(store)
    other = shotseek.open(shutil.copytree(trained.store, store))
    assert (opened.is_latest(), opened.status()) == (False, other.status())
    opened.close()
    assert (opened.is_latest(), opened.videos()) == (True, other.videos())


def test_an_open_store_keeps_its_generation_and_knows_of_a_newer(index, trained, tmp_path):
    opened = shotseek.open(store := shutil.copytree(trained.store, tmp_path / "store"))
    number = opened.generation
    assert opened.is_latest()
    write_video(shutil.copytree(trained.videos, tmp_path / "in") / "new.mp4", 5)
    index(tmp_path / "in", store)
    assert (opened.is_latest(), opened.generation, opened.videos("new")) == (False, number, [])
    opened.close()
    assert (opened.is_latest(), opened.generation) == (True, number + 1)
    shutil.rmtree(tmp_path / "in")
    thumbnail = np.asarray(Image.open(io.BytesIO(opened.thumbnail("val-blue"))))
    assert thumbnail[-1, -1] == pytest.approx(COLOURS["blue"], abs=8)
