"""A researcher's own features, vectors and scores, and the store as arrays."""

import io

import numpy as np
import pytest

import shotseek
from shotseek.indexes import building
from shotseek.pipeline.common.digests import cache_folder
from tests.search.conftest import CONCEPTS, text_vector
from tests.support.hits import ids

IDS = [f"clip{n}" for n in range(300)]
FRAMES = np.random.default_rng(0).normal(size=(len(IDS), 2, 16)) * [[1], [9]]


def unit(values):
    return values / np.linalg.norm(values, axis=-1, keepdims=True)


MEANS = unit(unit(FRAMES).mean(axis=1))


def nearest(vector, k=10):
    return [IDS[row] for row in np.argsort(-MEANS @ vector)[:k]]


def imported(store, name, names, values):
    (folder := store.parent / f"{name}-{len(names)}").mkdir()
    (folder / "id.txt").write_text("\n".join(names))
    np.save(folder / "features.npy", values)
    shotseek.import_features(folder, store, name=name)
    return store


def with_frames(store):
    frames = [f"{shot}_{n}" for shot in IDS for n in (0, 5)]
    return imported(store, "mine", frames, FRAMES.reshape(-1, 16))


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """A store of features, with no video and no model."""
    return with_frames(tmp_path_factory.mktemp("bare") / "store")


def test_features_are_searched_with_no_model(bare, cli, tmp_path):
    np.save(tmp_path / "query.npy", 5 * MEANS[7:8].astype(np.float32))
    for how in (("--like", "clip7"), ("--vector", tmp_path / "query.npy", "--model", "mine")):
        found = cli("search", *how, "--store", bare, "--json").json()
        assert [hit["shot"] for hit in found["hits"]] == nearest(MEANS[7])
    assert "no model to search with" in cli("search", "a dog", "--store", bare).err
    assert "no model to read" in cli("search", "a dog", "--like", "clip7", "--store", bare).err
    arrays = shotseek.open(bare).arrays()
    rows = [IDS.index(shot) for shot in arrays.shots()["shot"]]
    assert arrays.embeddings() == pytest.approx(MEANS[rows], abs=2e-3)
    assert arrays.concepts().shape == (len(IDS), 0)


def test_a_saved_concept_searches_features(bare):
    store = shotseek.open(bare)
    store.saved_concepts().save("my thing", like="clip7")
    assert ids(store.search("my thing")) == nearest(MEANS[7])
    assert ids(store.search("my thing", models="mine")) == nearest(MEANS[7])


def test_the_index_of_features_follows_the_store(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(building, "MOST_EXACT_ROWS", 100)
    before = shotseek.open(store := with_frames(tmp_path / "store"))
    assert ids(before.search(vector=MEANS[3], k=5)) == nearest(MEANS[3], 5)
    imported(store, "mine", ["new_0", "new_5"], -FRAMES[3])
    imported(store, "other", ["clip1", "lacks-mine"], np.eye(16)[:2])
    after = shotseek.open(store)
    assert after.search(vector=-MEANS[3], models="mine")[0].shot == "new"
    assert after.search(vector=np.eye(16)[1], models="other")[0].shot == "lacks-mine"
    with pytest.raises(shotseek.InputError, match=r"fits .*: name its own with --model"):
        after.search(vector=MEANS[3])
    assert ids(before.search(vector=MEANS[4], k=5)) == nearest(MEANS[4], 5)
    assert len([*cache_folder().glob("features/*/*/")]) == 2


def saved(array, **how):
    np.save(file := io.BytesIO(), array, **how)
    return file.getvalue()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"vector": np.ones(15)}, "has 15 values, but mine has 16"),
        ({"vector": np.zeros(16)}, "not all 0"),
        ({"vector": [np.nan] * 16}, "finite"),
        ({"vector": np.ones((2, 16))}, "one vector"),
        ({"vector": ["a", "b"]}, "array of numbers"),
        ({"vector": saved(np.array([{}] * 16), allow_pickle=True)}, "not a whole .npy"),
        ({"vector": saved(np.ones(16))[:-8]}, "not a whole .npy"),
        ({"vector": np.ones(16), "like": "clip1"}, "not by both"),
        ({"fuse": np.ones(299)}, "each of the store's 300 shots"),
        ({"fuse": np.full(300, np.inf)}, "finite"),
        ({"fuse": {"clip1": "high"}}, "score of clip1 should be a number"),
        ({"fuse": {"film1": 1}}, "none of the shots to fuse"),
    ],
    ids=range(12),
)
def test_mistakes_are_named(bare, options, said):
    with pytest.raises(shotseek.InputError, match=said):
        shotseek.open(bare).search(**options)


def test_a_run_by_vectors_and_one_that_fuses_it(bare, cli, tmp_path):
    (topics := tmp_path / "topics").write_text("661 a dog\n662 a cat\n")
    np.save(vectors := tmp_path / "topics.npy", np.asfortranarray(MEANS[[5, 9]]))
    run = ("run", topics, "--store", bare, "--vectors", vectors, "-k", 3)
    found = shotseek.read_run(cli(*run).out)
    assert [[*each] for each in found.values()] == [nearest(MEANS[n], 3) for n in (5, 9)]
    (theirs := tmp_path / "theirs").write_text("661 0 clip20 1 -3 t\n661 0 clip5 2 -8 t\n")
    result = cli(*run, "--fuse", theirs, "--fuse-weight", 0.9)
    fused = shotseek.read_run(result.out)
    assert ([*fused["1661"]][:2], fused["1662"]) == (["clip20", "clip5"], found["1662"])
    assert "lacks topic 662" in result.err
    np.save(vectors, MEANS[:3])
    assert "a row for each of the 2 topics" in cli(*run).err


def test_every_array_has_the_shots_in_the_order_that_they_are_listed_in(large):
    arrays, listed = large.opened.arrays(), large.opened.shots()
    shots, row_of = arrays.shots(), {shot: row for row, shot in enumerate(large.table.ids)}
    assert shots["shot"].tolist() == ids(listed) != large.table.ids
    assert shots["video"].tolist() == [hit.video for hit in listed]
    np.testing.assert_equal(shots["end"], np.array([hit.end for hit in listed], float))
    rows = np.array([row_of[hit.shot] for hit in listed])
    expected = large.vectors["b"][rows] * (rows != 0)[:, None]  # which it lacks
    assert np.array_equal(arrays.embeddings("b"), expected)
    assert np.array_equal(arrays.queries("a dog", "a"), [text_vector("a dog")])

    assert arrays.concept_names("a") == CONCEPTS
    by_concept = arrays.concepts("a") @ arrays.query_concepts(["a cat", "a tree"], "a").T
    cat, tree = by_concept.toarray().T
    scores = arrays.scores("a cat", models="a", mode="concept")
    assert (cat / cat.max(), tree.any()) == (pytest.approx(scores, abs=2e-3), False)
    with pytest.raises(shotseek.InputError, match="Name one model"):
        arrays.embeddings()


def test_a_vector_searches_a_models_space(large):
    cosines = large.vectors["a"] @ text_vector("a dog")
    found = large.opened.search(vector=text_vector("a dog"), models="a", exact=True)
    assert ids(found) == [large.table.ids[row] for row in np.argsort(-cosines)[:10]]


def test_outside_scores_take_their_share(large):
    store, arrays = large.opened, large.opened.arrays()
    names, options = arrays.shots()["shot"], {"folders": "f1", "fuse_weight": 0.3}
    theirs = np.random.default_rng(0).normal(50, 9, len(names))
    theirs[::3] = np.nan
    scaled = np.nan_to_num((theirs - np.nanmin(theirs)) / np.ptp(theirs[theirs > 0]))
    expected = 0.7 * arrays.scores("a dog", folders="f1") + 0.3 * scaled
    best = np.argsort(-expected)[:10]
    mapping = {name: score for name, score in zip(names, theirs, strict=True) if score > 0}
    for given in (theirs, mapping | {"elsewhere": 50}):
        found = store.search("a dog", fuse=given, **options)
        assert ids(found) == names[best].tolist()
        assert [hit.score for hit in found] == pytest.approx(expected[best], abs=1e-4)
    assert store.search(fuse=theirs)[0].shot == names[np.nanargmax(theirs)]
    assert ids(store.search(fuse=found.hits[::-1], k=3)) == ids(found)[:-4:-1]
