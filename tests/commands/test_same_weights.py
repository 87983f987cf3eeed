"""A zero-shot store, and the files that it was made with."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import shotseek
from shotseek.extractors.backbones import weights as downloads
from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.stages.prepare import prepare
from shotseek.pipeline.models import same_weights
from shotseek.pipeline.models.zero_shot import ZeroShotModel
from shotseek.pipeline.store.store import Store
from tests.support.toy import COLOURS
from tests.support.videos import write_video


@pytest.fixture(scope="module")
def made(index, weights, tmp_path_factory):
    """Its features are imported, so that no picture need go through a network."""
    folder = tmp_path_factory.mktemp("made")
    for colour in COLOURS:
        write_video(folder / f"videos/{colour}.mp4", [(colour, 5)])
    (folder / "id.txt").write_text("\n".join(COLOURS))
    np.save(folder / "features.npy", np.random.default_rng(0).normal(size=(len(COLOURS), 768)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOTSEEK_CACHE", str(folder / "cache"))
        options = {"backbone": "siglip2", "rows": "shots", "weights": weights("siglip2")}
        shotseek.import_features(folder, folder / "store", **options)
        index(folder / "videos", folder / "store")
    return folder


@pytest.fixture
def store(made, tmp_path):
    return shutil.copytree(made / "store", tmp_path / "store")


@pytest.fixture
def copied(weights, tmp_path):
    shutil.copytree(weights("siglip2") / "siglip2", tmp_path / "weights/siglip2")
    return tmp_path / "weights"


def test_a_one_off_search_imports_no_torch_and_finds_the_same(made):
    assert len(list(made.glob("cache/pieces-*.sqlite"))) == 1  # `index` has prepared it
    search = ["-m", "shotseek", "search", "a red dog", "--store", made / "store", "--json"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *search],
        env=os.environ | {"SHOTSEEK_CACHE": str(made / "cache")},
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"faiss", "torch", "prefect", "av"} == {"faiss"}
    usual = {hit.shot: hit.score for hit in shotseek.open(made / "store").search("a red dog")}
    found = {hit["shot"]: hit["score"] for hit in json.loads(done.stdout)["hits"]}
    assert found == pytest.approx(usual, abs=0.02)  # the usual way may compute in half precision


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json"])
def test_another_configuration_or_tokenizer_is_refused(index, store, copied, file):
    assert shotseek.open(store, weights=copied).search("dog")
    path = copied / "siglip2" / file
    path.write_text(path.read_text().replace('"dog"', '"wolf"').replace("1e-06", "1e-02"))
    with pytest.raises(shotseek.ModelError, match=f"{file} is not the file that the model was"):
        shotseek.open(store, weights=copied).search("dog")
    with pytest.raises(shotseek.ModelError, match=f"{file} is not the file that the model was"):
        index(None, store, weights=copied)


def test_a_model_with_no_record_is_held_to_the_published_files_of_its_weights(copied, monkeypatch):
    backbone, path = BACKBONES["siglip2"], copied / "siglip2/model.safetensors"
    same_weights.check_files(backbone, path, None)  # nothing is known of these weights' files
    monkeypatch.setattr(type(backbone), "pins", same_weights.file_hashes(backbone, path))
    same_weights.check_files(backbone, path, None)
    path.with_name("config.json").write_text("{}")
    with pytest.raises(shotseek.ModelError, match=r"config\.json is not the file"):
        same_weights.check_files(backbone, path, None)


def test_a_publishers_update_does_not_index_a_store_again(store, copied, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "downloaded", lambda _, name: copied / "siglip2" / name)
    (nothing := tmp_path / "no weights").mkdir()
    assert not shotseek.index(None, store, weights=nothing).published
    with (copied / "siglip2/model.safetensors").open("r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(np.float32(0.123).tobytes())
    with pytest.raises(shotseek.ModelError, match="downloaded weights of siglip2 did not make"):
        shotseek.index(None, store, weights=nothing)
    [column] = prepare(IndexRequest.of(store=store, weights=str(copied))).features  # as it advises
    assert column not in Store(store).feature_columns()


@pytest.mark.parametrize("spoilt", [0, 1], ids=["embeddings", "concepts"])
def test_values_that_are_not_finite_are_not_stored(index, store, tmp_path, monkeypatch, spoilt):
    (concepts := tmp_path / "concepts.txt").write_text("dog\ncat")
    embed = ZeroShotModel.embed_shots

    def spoil(model, features):
        results = embed(model, features)
        results[spoilt][-1, -1] = np.nan
        return results

    segments = set(store.glob("segments/*/*"))
    monkeypatch.setattr(ZeroShotModel, "embed_shots", spoil)
    with pytest.raises(shotseek.ModelError, match="not finite"):
        index(None, store, concepts=concepts)
    assert set(store.glob("segments/*/*")) == segments


def test_a_query_whose_vector_is_not_finite_is_an_error(store, monkeypatch):
    monkeypatch.setattr(ZeroShotModel, "embed_texts", lambda *_: np.full((1, 768), np.inf))
    with pytest.raises(shotseek.ModelError, match="not finite"):
        shotseek.open(store).search("dog")
