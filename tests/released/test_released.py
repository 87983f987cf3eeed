"""What earlier versions stored must open whole. The archives never change."""

import json
from dataclasses import asdict

import pytest

import shotseek
from tests.support.runs import RELEASED, run_index, unpack_release
from tests.support.videos import write_video


@pytest.fixture(params=sorted(path.stem for path in RELEASED.glob("*.zip")))
def sample(request, tmp_path):
    return unpack_release(request.param, tmp_path)


def check_hits(store, sample, key="hits"):
    expected = json.loads((sample / "expected.json").read_text())
    for mode, hits in expected.get(key, expected["hits"]).items():
        results = shotseek.open(store).search(expected["query"], mode=mode)
        assert [(hit.shot, hit.start, hit.end) for hit in results] == [
            (hit["shot"], hit["start"], hit["end"]) for hit in hits
        ]
        assert [hit.score for hit in results] == pytest.approx([h["score"] for h in hits], abs=0.01)


def test_the_store_opens_whole(sample):
    opened = shotseek.open(sample / "store")
    status = json.loads((sample / "expected.json").read_text())["status"]
    assert {key: asdict(opened.status())[key] for key in status} == status
    assert shotseek.verify(sample / "store").faults == []
    assert opened.features("number", "trip_2").ravel().tolist() == [31, 43, 56, 68]
    assert opened.features("mine", "sea_1").tolist() == [[3, 4]]
    check_hits(sample / "store", sample)


def test_the_store_is_updated_with_nothing_extracted_again(sample, weights):
    videos = shotseek.open(sample / "store").status().videos
    write_video(sample / "videos/new.mp4", [("yellow", 25)], first=300)
    summary = run_index(sample / "videos", sample / "store", weights=str(weights()))
    assert (summary.decoded, summary.videos, summary.repaired) == ({"cpu": 1}, videos + 1, 0)
    shotseek.gc(sample / "store")
    opened = shotseek.open(sample / "store")
    assert opened.search("a yellow wall")[0].shot == "new_1"
    assert opened.features("mine", "trip_1").tolist() == [[1, 2]]


def test_users_work_and_an_unplugged_drive_are_kept(tmp_path):
    opened = shotseek.open(unpack_release("format-2", tmp_path) / "store")
    [item] = opened.collection("best").read()
    assert (item.hit.shot, item.note) == ("trip_2", "The green one")
    assert opened.search("our sea")[0].shot == "sea_1"
    assert [hit.shot for hit in opened.search(said="from afar")] == ["videos-drive:/far_1"]


def test_the_model_ranks_as_it_did(sample, weights):
    options = {"models": [str(sample / "colours")], "weights": str(weights())}
    run_index(sample / "videos", sample / "fresh", **options)
    check_hits(sample / "fresh", sample, "hits_of_first_source")


@pytest.mark.parametrize("marker", ["store/shotseek.json", "colours/model.json"])
def test_a_newer_format_is_refused_and_left_alone(cli, sample, marker):
    (sample / marker).write_text('{"format": 1000}')
    before = sorted(sample.rglob("*"))
    store = ("--store", sample / "store")
    commands = [("index", sample / "videos", *store, "--model", sample / "colours")]
    if marker.startswith("store"):
        commands += [(name, *store) for name in ("status", "verify", "gc")]
    for command in commands:
        assert "has format 1000, which needs a newer shotseek" in cli(*command).err
    assert sorted(sample.rglob("*")) == before
