import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load_file

from shotseek.extractors.backbones.naming import built_in_encoders
from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.models import sentences, zero_shot
from shotseek.pipeline.models.card import WEIGHTS
from shotseek.pipeline.models.inputs import LongShot, unit_rows
from shotseek.pipeline.models.sentences import Sentences
from shotseek.pipeline.models.zero_shot import (
    ZeroShotModel,
    built_in_texts,
    shipped_vectors,
    zero_shot_card,
)
from shotseek.pipeline.search.searcher import Searcher
from shotseek.pipeline.store.features import backbone_column
from shotseek.pipeline.store.generation import current_generation
from shotseek.pipeline.store.reading import Ragged
from shotseek.pipeline.store.store import Store
from tests.support.worded import (
    ordinary,
    sentence_vectors,
    shot_vectors,
    vectors_of,
    write_worded_store,
)


def sentences_for(folder):
    return Sentences(backbone_column("siglip2", folder), Machine(folder, "cpu"))


@pytest.fixture
def published(published_weights):
    published_weights("siglip2")
    return sentences_for(None)


def test_the_shipped_vectors_are_those_of_the_published_weights(published):
    texts = [text for each in built_in_texts().values() for text in each]
    shipped, sample = shipped_vectors(published), texts[::400]
    assert list(shipped) == texts, "run scripts/make_concept_vectors.py"
    cosines = (published.encode(sample) * [shipped[prompt] for prompt in sample]).sum(1)
    assert cosines == pytest.approx([1, 1, 1], abs=1e-3)  # room for a CPU that computes in bf16
    assert (zero_shot.SHIPPED / "siglip2.safetensors").stat().st_size < 2_000_000


@pytest.mark.parametrize("row", built_in_encoders(), ids=lambda row: row.name)
def test_each_built_in_encoder_ships_vectors_for_its_pinned_files(row):
    """With no download, which for the large one is 3.5 GB."""
    pinned = SimpleNamespace(name=row.name, id=fingerprint(row.pins))
    assert [len(each) for each in shipped_vectors(pinned).values()] == [row.dim] * len(
        [text for texts in built_in_texts().values() for text in texts]
    )


def test_only_concepts_that_are_not_built_in_are_encoded(published, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(
        Sentences, "encode_and_keep", lambda _, texts, what: asked.extend(texts) or np.eye(1, 768)
    )
    card = zero_shot_card(backbone_column("siglip2", None), ["dog", "quokka"])
    ZeroShotModel(tmp_path, card, Machine()).create()
    assert asked == ["a photo of quokka"]
    dog, quokka = load_file(tmp_path / WEIGHTS)["concepts"]
    assert dog.tolist() == shipped_vectors(published)["a photo of dog"].tolist()
    assert quokka.tolist() == np.eye(1, 768)[0].tolist()


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "tokenizer.json"])
def test_other_files_do_not_use_the_shipped_vectors(published, file):
    published.files[file] = "0" * 64
    assert shipped_vectors(published) == {}


def test_another_prompt_does_not_use_the_shipped_vectors(published, monkeypatch):
    monkeypatch.setattr(zero_shot, "PROMPT", "a video of {}")
    assert list(shipped_vectors(published)) == built_in_texts()["ordinary"]


def test_the_published_files_find_the_cache_that_earlier_releases_filled(published):
    assert published._cache.name == "sentences-siglip2-f1815ebbae57dd39.sqlite"


def test_kept_sentences_serve_any_sampling_but_no_other_tokenizer(weights, tmp_path, monkeypatch):
    shutil.copytree(weights("siglip2") / "siglip2", tmp_path / "siglip2")
    column = backbone_column("siglip2", tmp_path)
    [kept] = sentences_for(tmp_path).encode_and_keep(["red dog"], "captions")
    with monkeypatch.context() as patch:
        patch.setattr(Sentences, "_tower", None)
        patch.setattr(
            sentences, "checked_weights", lambda *_: tmp_path / "siglip2/model.safetensors"
        )
        other = replace(column, recipe=column.recipe | {"sampling": "another"})
        assert Sentences(other, Machine(tmp_path)).encode(["red dog"]).tolist() == [kept.tolist()]
    tokenizer = tmp_path / "siglip2/tokenizer.json"
    tokenizer.write_text(tokenizer.read_text().replace('"dog"', '"wolf"'))
    assert sentences_for(tmp_path).encode(["red dog"])[0] != pytest.approx(kept, abs=1e-3)


@pytest.fixture
def worded(tmp_path):
    store = Store(write_worded_store(tmp_path / "store", {"a": ["dog"]}))
    return Searcher(current_generation(store), Machine(device="cpu")).models.model("zero-shot")


def test_a_brief_event_is_not_drowned_by_frames_that_show_nothing(worded):
    event, empty = shot_vectors(["common1 car"]), vectors_of(["tarmac"])
    frames = np.concatenate([empty, empty, event, empty])
    (whole, still), _ = worded.embed_shots([Ragged(frames[[0, 1, 2, 3, 3]], np.array([0, 4, 5]))])
    [query] = sentence_vectors(["car"])
    assert query @ unit_rows(frames.mean(0, keepdims=True))[0] < 0.5 * (query @ event[0])
    assert query @ whole > 0.9 * (query @ event[0])
    assert still == pytest.approx(empty[0], abs=1e-6)


def test_frames_count_as_the_manual_says(worded):
    frames = shot_vectors(["common1", "common1 common2 common3", "tarmac"])
    cosines = frames @ ordinary().T
    weights = (np.sort(cosines)[:, -32:].mean(1) - cosines.mean(1)) ** 3
    [found], _ = worded.embed_shots([Ragged(frames * [[1], [5], [2]], np.array([0, 3]))])
    assert found == pytest.approx(unit_rows(weights[None] @ frames)[0], abs=1e-5)


def test_a_shot_too_long_to_hold_is_embedded_from_evenly_spaced_frames(worded):
    frames = shot_vectors([f"common{n % 7} thing{n}" for n in range(3 * 64)])
    long = LongShot.of(np.split(frames, 4), len(frames))
    [found], _ = worded.embed_shots([long])
    [expected], _ = worded.embed_shots([Ragged(frames[1::3], np.array([0, 64]))])
    assert found == pytest.approx(expected, abs=1e-6)


def test_embedding_and_publishing_import_no_torch():
    modules = "shotseek.pipeline.indexing.publisher, shotseek.pipeline.models.zero_shot"
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
