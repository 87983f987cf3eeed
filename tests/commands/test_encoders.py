"""Stores with several encoders, and with the user's own."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import shotseek
from shotseek.flows.running import index_parameters
from shotseek.pipeline.indexing.encoders import with_encoders
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.indexing.stages.extract import extract_here
from tests.support.encoders import write_open_clip, write_siglip
from tests.support.runs import run_index
from tests.support.toy import write_toy_collection
from tests.support.videos import picture

pytest.importorskip("open_clip", reason="needs the open-clip extra")

BOTH = ["zero-shot-Clip", "zero-shot-tuned"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("encoders")
    videos, captions, val = write_toy_collection(root, frames=10)
    write_siglip(root / "tuned")
    write_open_clip(root / "Clip")
    options = {"shots": "whole", "encoders": [root / "tuned", root / "Clip"]}
    summary = run_index(videos, root / "store", **options)
    return SimpleNamespace(
        root=root, videos=videos, captions=captions, val=val, store=root / "store", summary=summary
    )


@pytest.fixture
def store(made, tmp_path):
    return shutil.copytree(made.store, tmp_path / "store")


def scores(store, weights=None, **options):
    with shotseek.open(store, weights=weights) as opened:
        hits = sorted(opened.search("a red car", 8, **options), key=lambda hit: hit.shot)
    return np.array([hit.score for hit in hits])


def never(*_):
    pytest.fail("extracted again")


def test_one_decode_fills_both_and_a_bare_search_fuses_them(made):
    assert (made.summary.decoded, made.summary.default_models) == ({"cpu": 8}, BOTH)
    each = [scores(made.store, models=name) for name in BOTH]
    assert not np.allclose(*each, atol=0.05)
    assert scores(made.store) == pytest.approx(scores(made.store, models=BOTH))
    assert not any(np.allclose(scores(made.store), alone, atol=0.02) for alone in each)


def test_a_picture_is_framed_for_each_encoder(made, tmp_path):
    Image.fromarray(picture(5, "blue")).save(tmp_path / "a.png")
    with shotseek.open(made.store) as opened:
        for name in BOTH:
            [hit] = opened.search(picture=tmp_path / "a.png", k=1, models=name)
            assert hit.shot == "train-blue"


def test_encoders_are_remembered_dropped_and_named_again_with_no_extraction(made, store):
    assert run_index(None, store, never).default_models == BOTH
    assert run_index(None, store, never, drop_encoders="Clip").default_models == BOTH[1:]
    assert run_index(None, store, never, drop_encoders="Clip").default_models == BOTH[1:]
    with pytest.raises(shotseek.InputError, match="leave the store with no model"):
        run_index(None, store, never, drop_encoders="tuned")
    with pytest.raises(shotseek.InputError, match="no encoder 'typo'; it has tuned"):
        run_index(None, store, never, drop_encoders="typo")
    assert run_index(None, store, never, encoders="Clip").default_models == BOTH
    summary = run_index(None, store, never, encoders=made.root / "tuned", models=BOTH[0])
    assert (sorted(summary.models), summary.default_models) == (BOTH, BOTH[:1])


def test_a_folder_that_moved_is_found_by_weights_and_costs_no_extraction(made, store, tmp_path):
    before = scores(store)
    moved = shutil.move(made.root / "tuned", tmp_path / "tuned")
    try:
        with pytest.raises(shotseek.ShotseekError, match=r"is gone: .* files in DIR/tuned/"):
            scores(store)
        with pytest.raises(shotseek.InputError, match="has an encoder called tuned, from"):
            run_index(None, store, never, encoders=moved)
        run_index(None, store, never, weights=tmp_path)
        assert scores(store).tolist() == before.tolist()
    finally:
        shutil.move(moved, made.root / "tuned")


def test_other_weights_under_the_same_name_are_not_mixed_in(store, tmp_path):
    write_siglip(tmp_path / "tuned", seed=1)
    with pytest.raises(shotseek.ModelError, match="for tuned, weights_sha256 is"):
        scores(store, tmp_path)
    options = {"drop_encoders": "tuned", "encoders": tmp_path / "tuned"}
    summary = run_index(None, store, extract_here, **options)
    assert (summary.decoded, summary.default_models) == ({"cpu": 8}, BOTH)


def test_pretrained_trains_on_any_and_its_model_brings_its_encoder_along(made, tmp_path):
    arguments = made.store, made.captions, made.val, tmp_path / "adapted"
    options = {"recipe": "pretrained", "epochs": 1}
    with pytest.raises(shotseek.InputError, match=r"no encoder 'siglip2' .* from Clip, tuned"):
        shotseek.train(*arguments, encoder="siglip2", **options)
    shotseek.train(*arguments, encoder="tuned", **options)
    summary = run_index(made.videos, tmp_path / "new", shots="whole", models=tmp_path / "adapted")
    assert (summary.features, summary.models) == (made.summary.features, {"adapted": 8})
    with shotseek.open(tmp_path / "new") as opened:
        hits = opened.search("a red wall", mode="embedding")
    assert next(hit.shot for hit in hits if hit.shot.startswith("val")) == "val-red"


def after(*runs):
    settings = Settings()
    for options in runs:
        request = IndexRequest.of(store="store", **options)
        settings = with_encoders(settings.updated(request), settings, request)
    return settings


@pytest.mark.parametrize(
    ("runs", "encoders"),
    [
        ([{}], ["siglip2"]),
        ([{"profile": "zero-shot-large"}, {}], ["siglip2-large"]),
        ([{"encoders": "google/siglip2-large-patch16-256"}, {}], ["siglip2-large"]),
        ([{}, {"profile": "zero-shot-large"}, {}], ["siglip2", "siglip2-large"]),
        ([{}, {"profile": "zero-shot-large", "drop_encoders": "siglip2"}], ["siglip2-large"]),
        ([{}, {"encoders": "siglip2-large"}, {"drop_encoders": "zero-shot"}], ["siglip2-large"]),
        ([{}, {"encoders": "siglip2-large"}, {"profile": "vireo21"}], []),
    ],
)
def test_zero_shot_profiles_and_encoders_add_up(runs, encoders):
    assert after(*runs).zero_shot_encoders == encoders


def test_a_new_encoder_joins_defaults_that_have_a_zero_shot_model():
    request = IndexRequest.of(store="store", encoders="siglip2-large")
    for models, added in (({"zero-shot": None}, {"zero-shot-large": None}), ({"mine": "id"}, {})):
        assert with_encoders(*[Settings(models=models)] * 2, request).models == models | added


def test_a_profile_and_a_deployment_find_folders_from_anywhere(made, monkeypatch):
    (made.root / "mine.toml").write_text('encoders = ["Clip", "siglip2-large"]')
    settings = after({"profile": made.root / "mine.toml"})
    assert settings.zero_shot_encoders == ["Clip", "siglip2-large"]
    monkeypatch.chdir(made.root)
    request = IndexRequest.of(store="store", encoders=["Clip", "a/b", "siglip2"], models=BOTH)
    parameters = index_parameters(request)
    assert parameters["encoders"] == [str(made.root / "Clip"), "a/b", "siglip2"]
    assert parameters["models"] == BOTH
