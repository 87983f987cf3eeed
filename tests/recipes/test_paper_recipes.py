import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import shotseek
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.search.ensemble import for_preset


@pytest.mark.parametrize(
    ("recipe", "losses", "has_words", "has_phrases"),
    [
        ("dual-encoding", ["triplet"], False, False),
        ("dual-task", ["triplet", "likelihood"], True, False),
        ("phrase", ["triplet", "likelihood"], True, True),
        ("unlikelihood", ["triplet", "likelihood", "unlikelihood"], True, False),
        ("pretrained", ["contrastive"], True, True),
    ],
)
def test_a_recipe_has_its_concepts_losses_and_curves(bench, recipe, losses, has_words, has_phrases):
    folder = bench.models / recipe
    card = Card.load(folder)
    assert [column.name for column in card.inputs] == ["colour", "siglip2"]
    counts = dict(zip(card.concepts, card.counts, strict=True))
    assert counts.get("red") == (96 if has_words else None)
    assert counts.get("red wall") == (24 if has_phrases else None)
    last = json.loads((folder / "training.json").read_text())["epochs"][-1]
    assert [name.split()[0] for name in last if name.endswith(" loss")] == losses
    assert len(Image.open(folder / "curves.png").getcolors(1 << 24)) > 100


def scores(store, **options):
    hits = shotseek.open(store).search("a blue wall", **options)
    return np.array([hit.score for hit in sorted(hits, key=lambda hit: hit.shot)])


@pytest.mark.parametrize(
    ("preset", "parts"),
    [
        ("run1", {"phrase": "fusion"}),
        ("run2", {"unlikelihood": "fusion"}),
        ("run3", {"phrase": "fusion", "unlikelihood": "fusion"}),
        ("run4", {"phrase": "fusion", "unlikelihood": "fusion", "dual-encoding": "embedding"}),
        ("run5", {"phrase": "concept", "unlikelihood": "concept"}),
    ],
)
def test_a_preset_is_the_papers_run(bench, preset, parts):
    results = shotseek.open(bench.store).search("a blue wall", preset=preset)
    assert {model.name: model.mode for model in results.models} == parts
    assert (results[0].shot, results.notes) == ("val-blue", [])
    each = [scores(bench.store, models=name, mode=mode) for name, mode in parts.items()]
    assert scores(bench.store, preset=preset) == pytest.approx(np.mean(each, axis=0), abs=1e-6)


def test_a_preset_picks_models_by_recipe_and_never_guesses():
    recipe_of = {"old": "phrase", "new": "phrase", "other": "unlikelihood"}.get
    assert for_preset("run3", {"new": 2, "other": 1}, recipe_of) == {"new": 2, "other": 1}
    with pytest.raises(InputError, match="old and new have it"):
        for_preset("run1", {"old": 1, "new": 1}, recipe_of)


def test_the_novelty_run_says_so_in_its_xml(bench, cli, tmp_path):
    (tmp_path / "manual").write_text("901 green NOT a red wall\n")
    options = ("--store", bench.store, "--preset", "run5", "--manual", tmp_path / "manual")
    [run] = ElementTree.fromstring(
        cli("run", bench.data / "test.topics", *options, "--format", "xml").out
    )
    assert [run.get(key) for key in ("class", "novelty", "priority")] == ["M", "N", "5"]
    assert [topic[0].get("shotId") for topic in run] == ["val-green", "val-blue"]


def test_dual_encoding_has_only_its_embedding(bench):
    store = shotseek.open(bench.store)
    results = store.search("a blue wall", models="dual-encoding", mode="concept")
    assert (results[0].shot, results[0].concepts) == ("val-blue", ())
    assert "names no concept of dual-encoding" in results.notes[0]
    with pytest.raises(InputError, match="no concepts in dual-encoding"):
        store.concepts(models="dual-encoding")


def test_concepts_are_listed_with_counts_and_best_shots(bench, cli):
    options = ("--store", bench.store, "--model", "phrase", "-k", 1)
    listed = cli("concepts", "Reds", *options, "--json").json()["concepts"]
    found = {each["name"]: (each["count"], each["best"][0]["shot"]) for each in listed}
    assert (found["red"], found["red wall"]) == ((96, "val-red"), (24, "val-red"))
    assert all("red" in name for name in found)
    lines = cli("concepts", *options, "--phrases").out.splitlines()
    assert lines[0].split()[:7] == ["blue", "wall", "24", "captions", "1", "shot", "val-blue"]
    assert "No concept of phrase holds 'zebra'" in cli("concepts", "zebra", *options).err


def test_captions_alone_give_the_same_bank(bench, cli):
    listed = cli("concepts", "--captions", bench.data / "train.caption.txt", "--json").json()
    card = Card.load(bench.models / "phrase")
    found = [(each["name"], each["count"]) for each in listed["concepts"]]
    assert found == list(zip(card.concepts, card.counts, strict=True))
