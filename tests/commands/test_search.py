import json
import shutil
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file

import shotseek
from shotseek.extractors.backbones.siglip import SentenceEncoder
from shotseek.extractors.runtime import Runtime, choose_runtime
from shotseek.pipeline.concepts.lists import read_concepts
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.store.generation import current_generation
from shotseek.pipeline.store.store import Store
from tests.support.toy import COLOURS
from tests.support.videos import write_video
from tests.support.weights import write_weights

MODES = ("embedding", "concept", "fusion")


@pytest.fixture(scope="module")
def both(index, weights, trained, tmp_path_factory):
    """New videos, with the trained model and a zero-shot one on seeded weights."""
    folder = tmp_path_factory.mktemp("both")
    write_video(folder / "in/my trip.mp4", [("red", 25), ("green", 50), ("blue", 25)])
    write_video(folder / "in/other.mp4", [("yellow", 25)])
    options = {"profile": "zero-shot", "models": trained.model, "weights": weights("siglip2")}
    index(folder / "in", folder / "store", **options)
    return folder / "store"


def scores(store, query, **options):
    hits = shotseek.open(store).search(query, 100, **options)
    return np.array([hit.score for hit in sorted(hits, key=lambda hit: hit.shot)])


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def shot_embeddings(store):
    opened, generation = shotseek.open(store), current_generation(Store(store))
    folder = generation.store.model_folder(generation.manifest.models["zero-shot"])
    vectors, means = load_file(folder / "weights.safetensors"), []
    for shot in sorted(generation.shots.ids):
        frames = unit(opened.features("siglip2", shot).astype(float))
        cosines = frames @ np.concatenate([vectors["ordinary"], vectors["everyday"]]).T
        means.append((np.sort(cosines)[:, -32:].mean(1) - cosines.mean(1)) ** 3 @ frames)
    return unit(np.stack(means))


@pytest.mark.parametrize("mode", MODES)
def test_a_trained_model_finds_each_colour_in_new_videos(both, mode):
    opened = shotseek.open(both)
    found = [opened.search(f"a {colour} wall", mode=mode)[0].shot for colour in COLOURS]
    assert found == ["my trip_1", "my trip_2", "my trip_3", "other_1"]


def test_json_has_the_fixed_keys_and_equals_python(cli, both):
    result = cli(
        "search", "Find shots of something green", "--store", both, "-k", 2, "--json"
    ).json()
    hit = result["hits"][0]
    assert [hit[key] for key in ("shot", "video", "start", "end")] == ["my trip_2", "my trip", 1, 3]
    assert hit["path"] == str(both.parent / "in/my trip.mp4")
    in_python = shotseek.open(both).search("something green", 2)
    assert result["hits"] == json.loads(json.dumps(asdict(in_python)))["hits"]
    assert [model["name"] for model in result["models"]] == ["colours"]


def test_plain_output_shows_times_and_files(cli, both):
    [line] = cli("search", "a", "blue", "wall", "--store", both, "-k", 1).out.splitlines()
    assert f"my trip_3  0:03.00-0:04.00  {both.parent}/in/my trip.mp4  [blue 0." in line


def test_fusion_mixes_the_two_scores_and_models_are_averaged(both):
    embedding, concept = (scores(both, "red and blue", mode=mode) for mode in MODES[:2])
    fused = scores(both, "red and blue", theta=0.3)
    assert fused == pytest.approx(0.7 * embedding + 0.3 * concept, abs=1e-6)
    each = [scores(both, "a red car", models=name) for name in ("colours", "zero-shot")]
    together = scores(both, "a red car", models=["colours", "zero-shot"])
    assert together == pytest.approx(np.mean(each, axis=0), abs=1e-6)


def test_an_ensemble_is_the_weighted_mean(cli, both):
    ours, theirs = (scores(both, "a red car", models=name) for name in ("colours", "zero-shot"))
    for weights in ({"colours": 3, "zero-shot": 1}, ["colours=1.5", "zero-shot=0.5"]):
        found = scores(both, "a red car", models=weights)
        assert found == pytest.approx(0.75 * ours + 0.25 * theirs, abs=1e-6)
    models = ("--model", "colours=4", "--model", "zero-shot")
    result = cli("search", "red", "--store", both, *models, "--json").json()
    assert [model["weight"] for model in result["models"]] == [0.8, 0.2]


def test_operators_combine_the_scores_of_whole_searches(both):
    options = {"models": ["colours", "zero-shot"], "mode": "fusion"}
    red, blue, sky = (scores(both, text, **options) for text in ("a red wall", "blue", "sky"))
    found = scores(both, "(a red wall OR blue) AND a red wall NOT sky", **options)
    assert found == pytest.approx(np.minimum(np.maximum(red, blue), red) - sky, abs=1e-6)


@pytest.mark.parametrize("mode", MODES)
def test_each_hit_explains_itself(cli, both, mode):
    query = ("a red wall with Zebras NOT blue", "--store", both, "--mode", mode)
    result = cli("search", *query, "--json")
    assert result.json()["unknown_words"] == ["zebras"]
    assert "Ignored, as unknown to this search: zebras." in result.err
    store = Store(both)
    generation = current_generation(store)
    card = Card.load(store.model_folder(generation.manifest.models["colours"]))
    stored = store.column(card.columns[1]).read(generation.shots.keys)
    for hit in result.json()["hits"]:
        cells = dict(stored[generation.shots.ids.index(hit["shot"])].tolist())
        assert hit["concepts"] == [
            {
                "model": "colours",
                "concept": name,
                "score": pytest.approx(cells.get(card.concepts.index(name), 0), abs=1e-3),
                "negated": name == "blue",
            }
            for name in ("red", "wall", "blue")
        ]
    assert result.json()["hits"][0]["concepts"][0]["score"] > 0.5


def test_one_part_of_a_query_may_fall_back(both):
    results = shotseek.open(both).search("red NOT zebras", mode="concept")
    assert results.notes[0].startswith("Part of the query names no concept of colours")
    expected = scores(both, "red", mode="concept") - scores(both, "zebras", mode="embedding")
    assert scores(both, "red NOT zebras", mode="concept") == pytest.approx(expected)


def test_a_query_with_no_known_concept_falls_back_and_says_so(cli, both):
    result = cli("search", "zebras", "--store", both, "--mode", "concept", "--json")
    assert "names no concept of colours" in result.err
    assert (
        result.json()["hits"]
        == cli("search", "zebras", "--store", both, "--mode", "embedding", "--json").json()["hits"]
    )


def test_a_model_that_knows_no_word_leaves_the_ranking_to_the_others(both):
    models = ["colours", "zero-shot"]
    assert scores(both, "a dog", models=models) == pytest.approx(
        scores(both, "a dog", models="zero-shot")
    )
    opened = shotseek.open(both)
    assert opened.search("a dog", models=models).notes[-1].endswith("the other models score it.")
    assert opened.search("a dog").notes[-1].endswith("the order says little.")


def test_a_concept_that_no_shot_has_falls_back_and_says_so(both):
    listed = shotseek.open(both).concepts(models="zero-shot")
    absent = next(concept.name for concept in listed if not concept.shots)
    found = [scores(both, absent, models="zero-shot", mode=mode) for mode in MODES[:2]]
    assert found[1] == pytest.approx(found[0])
    [note] = shotseek.open(both).search(absent, models="zero-shot", mode="concept").notes
    assert "that a shot has" in note


def test_ties_score_the_same_in_both_formats(both, tmp_path):
    (tmp_path / "topics").write_text("661 red")
    (tmp_path / "qrels").write_text("1661 0 other_1 1")
    found = []
    for kind in ("trec", "xml"):
        run = shotseek.open(both).run(tmp_path / "topics", mode="concept", format=kind)
        (tmp_path / kind).write_text(run)
        found.append(shotseek.evaluate(tmp_path / "qrels", tmp_path / kind).mean["mAP"])
    assert found == [0.5, 0.5]


def test_zero_shot_ranks_by_cosine_to_the_weighted_mean_of_unit_frames(both, weights):
    encode = SentenceEncoder(weights() / "siglip2/model.safetensors", choose_runtime())
    cosines = shot_embeddings(both) @ encode(["A Red car"])[0].numpy()
    expected = (cosines - cosines.min()) / np.ptp(cosines)
    found = scores(both, "a red car", models="zero-shot", mode="embedding", plain=True)
    assert found == pytest.approx(expected, abs=0.01)


def test_zero_shot_concepts_are_those_that_stand_out_in_a_shot(both):
    store = Store(both)
    generation = current_generation(store)
    folder = store.model_folder(generation.manifest.models["zero-shot"])
    card, shots = Card.load(folder), generation.shots
    assert card.concepts == read_concepts()
    vectors, embeddings = load_file(folder / "weights.safetensors"), shot_embeddings(both)
    ordinary = np.concatenate([vectors["ordinary"], vectors["everyday"]])
    usual, middle = embeddings @ ordinary.T, ordinary.mean(0)
    above = embeddings @ vectors["concepts"].T - usual.mean(1, keepdims=True)
    plainness = (vectors["concepts"] - middle) @ middle / (ordinary @ middle).std()
    deviations = above / usual.std(1, keepdims=True) + 0.15 * plainness - 2.15
    stored = store.column(card.columns[1]).read(shots.keys[np.argsort(shots.ids)])
    assert len(stored.values)
    for cells, row in zip(stored, deviations, strict=True):
        assert cells[:, 0].tolist() == np.flatnonzero(row > 0).tolist()
        assert cells[:, 1] == pytest.approx(1 / (1 + np.exp(-2.5 * row[row > 0])), abs=2e-3)


def test_a_users_concepts_replace_the_built_in_ones_without_decoding(index, both, tmp_path):
    store = shutil.copytree(both, tmp_path / "store")
    (tmp_path / "mine.txt").write_text("Red Car\nsky\n")
    assert index(None, store, concepts=tmp_path / "mine.txt").decoded == {}
    results = shotseek.open(store).search("a dog in red cars", mode="fusion", models="zero-shot")
    assert results.models[0].concepts == ["red car"]


def test_other_text_weights_than_the_stores_are_refused(both, tmp_path):
    write_weights(tmp_path, "siglip2", seed=1)
    with pytest.raises(shotseek.ModelError, match="for siglip2, weights_sha256 is"):
        shotseek.open(both, weights=tmp_path).search("a dog", models="zero-shot")


def test_a_trec_run(cli, both, tmp_path):
    (tmp_path / "topics").write_text("661 Find shots of a green wall\r\n7  a yellow wall")
    result = cli("run", tmp_path / "topics", "--store", both, "--format", "trec", "--tag", "my run")
    rows = [line.split(" ") for line in result.out.splitlines()]
    assert [(row[0], row[3]) for row in rows] == [(t, r) for t in ("1661", "7") for r in "1234"]
    assert [rows[0][2], rows[4][2]] == ["my%20trip_2", "other_1"]
    assert {(row[1], row[5], len(row)) for row in rows} == {("0", "my%20run", 6)}
    expected = [hit.score for hit in shotseek.open(both).search("a green wall")]
    assert [float(row[4]) for row in rows[:4]] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": " ?! "}, "has no words"),
        ({"query": "dog " * 600}, "may have 2000 characters"),
        ({"k": 0}, "k should be greater than or equal to 1, not 0"),
        ({"theta": 1.5}, "theta should be less than or equal to 1"),
        ({"theta": 0.5, "mode": "concept"}, "theta is for the mode fusion"),
        ({"mode": "magic"}, "mode should be 'fusion', 'embedding' or 'concept'"),
        ({"models": "best"}, "choose from colours, zero-shot"),
        ({"models": "colours=much"}, "NAME=WEIGHT"),
        ({"models": "colours=-1"}, "should be 0 or more"),
        ({"models": "colours=nan"}, "should be 0 or more"),
        ({"models": {"colours": 0}}, "a weight above 0"),
        ({"models": ["colours", "colours=2"]}, "two weights"),
        ({"preset": "run9"}, "preset should be 'run1', 'run2'"),
        ({"preset": "run1"}, "needs a model of the recipe phrase"),
    ],
)
def test_a_bad_search_is_refused(both, options, message):
    with pytest.raises(shotseek.InputError, match=message):
        shotseek.open(both).search(**{"query": "a dog"} | options)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", "torch numpy prefect"),
        ("status --store STORE", "torch prefect av"),
        (
            "search red --store STORE --model colours --model zero-shot",
            "prefect av cv2 decord timm textblob matplotlib",
        ),
    ],
)
def test_commands_import_only_what_they_need(both, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "shotseek"]
    command += [str(both) if each == "STORE" else each for each in arguments.split()]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "shotseek" in imported
    assert imported.isdisjoint(unwanted.split())


def test_a_folder_keeps_the_scores_and_leaves_other_shots_out(
    cli, index, trained, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(("trips/a", "trips/old/b", "trips2/c", "d")):
        write_video(tmp_path / f"in/{name}.mp4", [(COLOURS[number], 10)])
    index(tmp_path / "in", store := tmp_path / "store", models=trained.model, shots="whole")
    everywhere = [(hit.shot, hit.score) for hit in shotseek.open(store).search("blue")]
    for folders, inside in (
        ("trips", {"trips/a", "trips/old/b"}),
        (["./trips/old/", "d"], {"trips/old/b", "d"}),
        (tmp_path / "in/trips2", {"trips2/c"}),
        ("in/trips2/", {"trips2/c"}),
        (".", {shot for shot, _ in everywhere}),
    ):
        hits = shotseek.open(store).search("blue", folders=folders)
        assert [(h.shot, h.score) for h in hits] == [e for e in everywhere if e[0] in inside]
    for video in ("trips/a", "trips/a.mp4", "in/trips/a.mp4", tmp_path / "in/trips/a.mp4"):
        assert [hit.shot for hit in shotseek.open(store).search("blue", videos=video)] == [
            "trips/a"
        ]
    assert (
        "no video in the folder 'trip'"
        in cli("search", "a", "--store", store, "--folder", "trip").err
    )


def test_a_printed_id_can_be_copied_and_cannot_steer_the_terminal(cli, index, trained, tmp_path):
    write_video(tmp_path / "in/1.00\u202fPM.mp4", 5)
    write_video(gone := tmp_path / "in/\x1b[2J.mp4", 6)
    index(tmp_path / "in", store := tmp_path / "store", models=trained.model, shots="whole")
    assert " 1.00\u202fPM " in (out := cli("search", "red", "--store", store).out)
    gone.unlink()
    err = cli("export", "--shot", gone.stem, "--store", store, "--out", tmp_path / "a.otio").err
    assert ("\x1b" in out + err, r"\x1b[2J" in out, r"\x1b[2J" in err) == (False, True, True)


def test_the_token_table_is_not_converted_with_the_text_tower(weights):
    half = Runtime(torch.device("cpu"), torch.bfloat16)
    encode = SentenceEncoder(weights("siglip2") / "siglip2/model.safetensors", half)
    assert encode._table.dtype == torch.float32
    assert not any("token_embedding" in name for name in encode._tower.state_dict())
