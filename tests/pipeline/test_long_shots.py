"""A long shot that must keep its id and span is scored by its best part."""

import io
import json
import shutil
from dataclasses import astuple

import numpy as np
import pytest
from PIL import Image

import shotseek
from shotseek.indexes import building
from shotseek.pipeline.indexing.stages import parts
from tests.support.runs import contents_of, run_index, same, unpack_release
from tests.support.videos import write_v3c, write_video

RATE = 5
# Seconds: a long shot in which red shows briefly, a long even one, and two short ones.
SCENES = [("green", 20), ("red", 3), ("green", 17), ("blue", 30), ("yellow", 2), ("green", 2)]
SHOTS = [(0, 40), (40, 70), (70, 72), (72, 74)]


@pytest.fixture
def master(tmp_path, weights):
    """Indexes V3C's layout with the model of the last release."""
    scenes = [(colour, seconds * RATE) for colour, seconds in SCENES]
    rows = [(start * RATE, end * RATE - 1) for start, end in SHOTS]
    write_v3c(tmp_path / "V3C1", "00001", scenes, rows, rate=RATE)
    model = unpack_release("format-1", tmp_path / "released") / "colours"

    def index(store="store", **options):
        given = {"models": [str(model)], "weights": str(weights())} | options
        return run_index(tmp_path / "V3C1", tmp_path / store, **given)

    return index


@pytest.mark.parametrize("sampling", ["full", "adaptive"])
@pytest.mark.parametrize("sketched", [False, True])
def test_the_hit_keeps_its_span_and_says_where_it_matched(
    master, tmp_path, monkeypatch, sampling, sketched
):
    if sketched:
        monkeypatch.setattr(building, "MOST_EXACT_ROWS", 2)
    summary = master(sampling=sampling)
    assert (summary.shots, summary.models) == (4, {"colours": 4})
    opened = shotseek.open(tmp_path / "store")
    for mode in ("embedding", "concept", "fusion"):
        first, *rest = opened.search("a red wall", mode=mode)
        assert (first.shot, first.start, first.end) == ("shot00001_1", 0, 40)
        assert (first.part, first.score) == (shotseek.Part(20, 23), pytest.approx(1, abs=0.01))
        assert [hit.part for hit in rest] == [None] * 3
    assert first.concepts[0].score > 0.5
    along = opened.scores_along("00001", "a red wall", mode="fusion")
    best = max(along.parts, key=lambda part: part.score)
    assert astuple(best) == (first.shot, 20, 23, pytest.approx(first.score, abs=1e-4))
    assert [part.start for part in along.parts] == sorted(part.start for part in along.parts)
    [then] = opened.search("a red wall", 1, then="a blue wall")
    assert (then.part, then.then.shot) == (first.part, "shot00001_2")
    assert len(opened.search("a green wall", per_video=3)) == 3
    red, green = (opened.concepts(name)[0] for name in ("red", "green"))
    assert (red.shots, red.best[0].part, green.shots) == (1, first.part, 2)


def test_parts_survive_upkeep_and_are_found_once(master, tmp_path, monkeypatch):
    master()
    before = contents_of(tmp_path / "store")
    shotseek.gc(tmp_path / "store")
    monkeypatch.setattr(parts, "_changes", None)
    assert not master().published
    shutil.rmtree(tmp_path / "store/generations")
    assert master().published
    assert same(contents_of(tmp_path / "store"), before)


def test_a_shot_longer_than_a_block_is_divided_alike(master, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "BLOCK_ROWS", 7)
    master()
    assert shotseek.open(tmp_path / "store").search("a red wall")[0].part == shotseek.Part(20, 23)


def test_the_sampling_is_remembered_and_a_model_takes_either(master, tmp_path):
    assert master(sampling="adaptive").decoded == {"cpu": 1}
    assert master(models=[]).decoded == {}
    assert len(shotseek.open(tmp_path / "store").features("colour", "shot00001_2")) == 60
    switched = master(models=[], sampling="full")
    assert (switched.decoded, switched.models, len(switched.features)) == (
        {"cpu": 1},
        {"colours": 4},
        2,
    )
    master("fresh", sampling="full")
    ours, fresh = (shotseek.open(tmp_path / name).search("red") for name in ("store", "fresh"))
    assert ours.hits == fresh.hits


def test_a_model_trains_on_stores_of_both_samplings(trained, tmp_path, weights):
    stores = {"train": "adaptive", "val": "full"}
    for split, sampling in stores.items():
        (source := tmp_path / f"{split}-clips").mkdir()
        for clip in trained.videos.glob(f"{split}-*"):
            shutil.copy(clip, source)
        options = {"backbones": ["colour"], "shots": "whole", "weights": str(weights())}
        run_index(source, tmp_path / split, sampling=sampling, **options)
    paths = [tmp_path / split for split in stores]
    result = shotseek.train(
        paths, trained.captions, trained.val, tmp_path / "m", epochs=1, size="small"
    )
    assert (result.clips, result.captions_without_clip) == (4, 0)


def test_an_older_store_keeps_its_shots_until_asked(tmp_path, weights, cli, server):
    sample = unpack_release("format-1", tmp_path)
    write_video(sample / "videos/new.mp4", [("yellow", 25)], first=300)
    command = "index", sample / "videos", "--store", sample / "store", "--weights", weights()
    assert "2 videos kept the shots that an earlier release found" in cli(*command).out
    assert json.loads((sample / "store/shotseek.json").read_text()) == {"format": 2}
    assert "--redetect" in cli(*command).out
    plan = cli(*command, "--redetect", "--dry-run", "--json").json()
    assert (plan["videos_to_decode"], cli(*command, "--json").json()["older_shots"]) == (2, 2)
    again = cli(*command, "--redetect", "--json").json()
    assert (again["decoded"], again["older_shots"], again["shots"]) == ({"cpu": 2}, 0, 4)
    assert cli(*command, "--redetect", "--json").json()["decoded"] == {}


def test_the_red_car_is_found_and_shown(sample_data, published_weights, tmp_path):
    published_weights("siglip2")
    run_index(sample_data / "open-videos/car-detection.mp4", tmp_path / "store")
    opened = shotseek.open(tmp_path / "store")
    hit, second = opened.search("a red car", 2)
    assert 12 < hit.start < 16 < 17.5 < hit.end < 21
    assert second.score < 0.8  # although two thirds of the red car's shot are empty road
    red, green, _ = np.asarray(Image.open(io.BytesIO(opened.thumbnail(hit.shot))), int).T
    assert (red > green + 60).mean() > 0.01
    white_cars = sorted(each.start for each in opened.search("a white car", 3))
    assert white_cars == pytest.approx([4.5, 14.5, 25], abs=1.5)


def test_the_parts_come_out_as_arrays_and_features_are_searched_by_them(master, tmp_path):
    master()
    opened = shotseek.open(tmp_path / "store")
    arrays, [hit] = opened.arrays(), opened.search("a red wall", k=1, mode="embedding")
    parts, [query] = arrays.parts(), arrays.queries("a red wall")
    best = (arrays.embeddings(parts=True) @ query).argmax()
    assert arrays.shots()["shot"][parts["row"][best]] == hit.shot
    assert (parts["start"][best], parts["end"][best]) == pytest.approx(astuple(hit.part), abs=1e-3)
    red = arrays.embeddings("colour", parts=True)[best]
    assert opened.search(vector=red, models="colour")[0].part == hit.part
