from collections import Counter

import numpy as np
import pytest
import zarr

import shotseek
from shotseek.extractors.backbones.loaders import Network
from shotseek.pipeline.indexing.importing.grouping import guess_rows
from shotseek.pipeline.indexing.stages.extract import extract_here
from tests.support.toy import COLOURS, write_captions
from tests.support.videos import write_v3c, write_video


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def saved(tmp_path):
    def save(rows_by_id, form="bigfile", name="features"):
        folder, values = tmp_path / name, np.array(list(rows_by_id.values()), "<f4")
        folder.mkdir()
        (folder / "id.txt").write_text((" " if form == "bigfile" else "\r\n").join(rows_by_id))
        if form == "bigfile":
            (folder / "shape.txt").write_text(f"{len(values)} {values.shape[1]}")
            (folder / "video2frames.txt").write_text("raise SystemExit('never evaluated')")
            values.tofile(folder / "feature.bin")
        else:
            np.save(folder / "features.npy", values)
        return folder

    return save


def stored(store, name, shot):
    return shotseek.open(store).features(name, shot).tolist()


@pytest.mark.parametrize("form", ["bigfile", "npy"])
def test_into_an_empty_store_the_ids_become_shots(cli, saved, store, form):
    rows = {"shot00001_1_100": [3, 0], "shot00001_2_7": [9, 9], "shot00001_1_20": [2, 0]}
    result = cli("import", saved(rows, form), "--store", store, "--name", "mxnet")
    assert "Imported 2 shots into mxnet" in result.out
    assert stored(store, "mxnet", "shot00001_1") == [[2, 0], [3, 0]]
    status = shotseek.open(store).status()
    assert (status.videos, status.shots) == (1, 2)


@pytest.mark.parametrize(
    ("ids", "known", "rows"),
    [
        ("shot00001_1 shot00001_2", "", "shots"),
        ("shot00001_1_0 shot00001_2_0", "", "frames"),
        ("video1 video2", "", "shots"),
        ("video1_0 video1_5", "", "frames"),
        ("-4ws_5_15 -4ws_20_30", "", "shots"),
        ("trip_1 trip_2", "trip_1 trip_2", "shots"),
        ("trip_0 trip_1 trip_2", "trip trip_1", "frames"),
        ("a_0 b_0", "a b", "frames"),
    ],
)
def test_frames_are_told_from_shots(ids, known, rows):
    assert guess_rows(ids.split(), known.split()) == rows


@pytest.mark.parametrize("source_known", [True, False])
def test_a_later_index_extracts_only_what_is_missing(
    index, weights, saved, store, source_known, monkeypatch
):
    root = store.parent / "V3C1"
    write_v3c(root, "00001", 50, [(0, 24), (25, 49)])
    # Values that extraction would not give, so that it shows which were kept.
    features = saved({"shot00001_1_0": [1000]})
    source = root if source_known else None
    shotseek.import_features(features, store, backbone="number", source=source, weights=weights())
    monkeypatch.setattr("shotseek.flows.extract.extract_batch", extract_here)
    shown, call = Counter(), Network.__call__
    monkeypatch.setattr(
        Network, "__call__", lambda n, x: shown.update({n.backbone.name: len(x)}) or call(n, x)
    )
    summary = index(root, store, backbones=["number", "colour"])
    assert shown == {"number": 2, "colour": 4}
    written = [zarr.open(each)["ids"][:].tolist() for each in store.glob("segments/number-*/*")]
    assert sorted(written) == [["shot00001_1"], ["shot00001_2"]]
    assert (summary.videos, summary.shots, list(summary.features.values())) == (1, 2, [2, 2])
    assert stored(store, "number", "shot00001_1") == [[1000]]
    assert stored(store, "number", "shot00001_2") == [[31], [43]]
    assert not index(root, store).published


def test_a_bare_index_fills_in_an_imported_backbone(index, weights, saved, store):
    write_video(store.parent / "in/my trip.mp4", [("red", 25), ("blue", 25)])
    features = saved({"my%20trip_2": [1000]}, "npy")
    shotseek.import_features(features, store, backbone="number", rows="shots", weights=weights())
    assert list(index(store.parent / "in", store).features.values()) == [2]
    assert [stored(store, "number", f"my trip_{n}") for n in (1, 2)] == [[[6], [18]], [[1000]]]


def test_ids_that_may_be_shots_or_frames_are_not_guessed_at(saved, store):
    rows = {"trip_1": [1], "trip_2": [2], "beach_1": [3]}
    with pytest.raises(shotseek.InputError, match="say which with --rows"):
        shotseek.import_features(saved(rows, "npy"), store, name="mine")
    assert shotseek.import_features(saved(rows, name="big"), store, name="mine").rows == "frames"


def test_imported_clips_meet_their_files_until_a_file_is_replaced(index, weights, saved, store):
    source = store.parent / "in"
    write_video(source / "deep/clip.mp4", [("red", 25), ("blue", 25)])
    shotseek.import_features(saved({"clip": [1000]}), store, backbone="number", weights=weights())
    summary = index(source, store, backbones="number")
    assert (summary.shots, "number" in summary.extract_seconds) == (1, False)
    (source / "deep/clip.mp4").rename(source / "clip.mp4")
    index(source, store)
    assert stored(store, "number", "clip") == [[1000]]
    write_video(source / "clip.mp4", 13)
    assert index(source, store).shots == 1
    assert stored(store, "number", "clip") == [[6]]


def test_a_backbones_name_is_checked_against_the_videos(weights, saved, store):
    write_video(store.parent / "in/a.mp4", [("red", 25)])
    options = {"backbone": "colour", "source": store.parent / "in", "weights": weights()}
    with pytest.raises(shotseek.InputError, match=r"does not hold colour features .* --name"):
        shotseek.import_features(saved({"a": [-1, -1, 1, 0.5]}, name="blue"), store, **options)
    summary = shotseek.import_features(
        saved({"a": [1, -1, -1, 0.5], "b": [1] * 4}), store, **options
    )
    assert (summary.imported, summary.checked, summary.unmatched) == (1, 1, ["b"])


def test_importing_twice_keeps_the_first(saved, store):
    shotseek.import_features(saved({"a": [1]}, name="one"), store, name="mine")
    summary = shotseek.import_features(saved({"a": [2], "b": [3]}, name="two"), store, name="mine")
    assert (summary.imported, summary.already_stored) == (1, 1)
    assert [stored(store, "mine", shot) for shot in "ab"] == [[[1]], [[3]]]
    with pytest.raises(
        shotseek.InputError, match="other features called mine: here width is 2, not 1"
    ):
        shotseek.import_features(saved({"a": [1, 2]}), store, name="mine")


def test_imported_features_train_and_search_with_no_video(index, saved, store, tmp_path):
    clips = {f"{split}-{colour}": colour for split in ("train", "val") for colour in COLOURS}
    features = saved({clip: np.eye(4)[COLOURS.index(colour)] for clip, colour in clips.items()})
    shotseek.import_features(features, store, name="mine")
    shotseek.import_features(saved({"unseen": [1]}, name="more"), store, name="other")
    train = write_captions(tmp_path / "train.txt", dict(list(clips.items())[:4]), repeats=16)
    val = write_captions(tmp_path / "val.txt", dict(list(clips.items())[4:]))
    shotseek.train(store, train, val, tmp_path / "model", backbones="mine", size="small")
    summary = index(None, store, models=tmp_path / "model")
    assert (summary.shots, summary.models) == (9, {"model": 8})
    hits = shotseek.open(store).search("a green wall", mode="embedding")
    assert (hits[0].shot, hits[0].start, hits[0].path) == ("train-green", None, None)
    assert {hit.shot: hit.score for hit in hits}["unseen"] == 0

    write_video(tmp_path / "in/a.mp4", 5)
    with pytest.raises(shotseek.ModelError, match="mine is not in the store"):
        index(tmp_path / "in", tmp_path / "elsewhere", models=tmp_path / "model")


def test_siglip_features_can_be_searched_at_once(weights, saved, store):
    values = np.random.default_rng(0).normal(size=(1200, 768))
    features = saved({f"shot00001_{n + 1}": row for n, row in enumerate(values)})
    shotseek.import_features(features, store, backbone="siglip2", weights=weights("siglip2"))
    (store.parent / "topics").write_text("661 a dog")
    assert len(shotseek.open(store).run(store.parent / "topics").splitlines()) == 1000


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("id.txt", b"a b c", "has 3 ids for 2 rows"),
        ("id.txt", b"a\na", "line 2: a is on line 1 too"),
        ("shape.txt", b"2 3", "has 8 bytes, but 2 x 3 float32 take 24"),
        ("shape.txt", b"two", "line 1: expected the numbers of rows"),
        ("feature.bin", np.array([1, np.nan], "<f4").tobytes(), r"row 2 \(b\): a value is not a"),
        ("feature.bin", np.array([1e9, 1], "<f4").tobytes(), r"row 1 \(a\): .* beyond float16"),
    ],
)
def test_a_bad_file_is_refused_and_nothing_is_stored(saved, store, file, content, message):
    folder = saved({"a": [1], "b": [2]})
    (folder / file).write_bytes(content)
    with pytest.raises(shotseek.InputError, match=message):
        shotseek.import_features(folder, store, name="mine")
    assert not list(store.glob("log/*"))


def test_a_pickled_array_is_not_loaded(saved, store):
    folder = saved({"a": [1]}, "npy")
    np.save(folder / "features.npy", np.array([[{}]]), allow_pickle=True)
    with pytest.raises(shotseek.InputError, match="not a whole NumPy array of numbers"):
        shotseek.import_features(folder, store, name="mine")
