from types import SimpleNamespace

import numpy as np
import pytest
import torch

import shotseek
from shotseek.extractors.backbones.siglip import SentenceEncoder
from shotseek.pipeline.common.machine import Machine, weights_folder
from shotseek.pipeline.models.adapters import Decoder
from shotseek.pipeline.models.loading import load_model
from shotseek.pipeline.store.reading import Ragged, offsets_of
from shotseek.pipeline.training.decoder_fit import RIDGE, fit_decoder
from shotseek.pipeline.training.from_pretrained import some_captions
from tests.support.toy import COLOURS
from tests.support.validation import script_validation


@pytest.fixture
def train(bench, tmp_path):
    def call(out, **options):
        stores = [bench.stores / "train", bench.stores / "val"]
        captions, val = (bench.data / f"{split}.caption.txt" for split in ("train", "val"))
        options = {"recipe": "pretrained", "size": "small"} | options
        return shotseek.train(stores, captions, val, tmp_path / out, **options)

    return call


def model_scores(bench, folder, texts):
    """Cosines over the validation clips, min-max normalised, and the clips' probabilities."""
    model, store = (
        load_model(folder, Machine(weights_folder(None, None))),
        shotseek.open(bench.store),
    )
    features = []
    for column in model.card.inputs:
        rows = [store.features(column.name, f"val-{colour}") for colour in COLOURS]
        features.append(Ragged(np.concatenate(rows), offsets_of(np.array([*map(len, rows)]))))
    embeddings, probabilities = model.embed_shots(features)
    cosines = model.embed_texts(texts) @ embeddings.T
    low = cosines.min(axis=1, keepdims=True)
    return (cosines - low) / np.ptp(cosines, axis=1, keepdims=True), probabilities


def test_if_training_does_not_help_it_stays_the_encoders_cosine(bench, train, monkeypatch):
    script_validation(monkeypatch, [5, 4, 3])
    result = train("model", epochs=2)
    assert (result.best_epoch, result.epochs) == (0, 2)
    [found], _ = model_scores(bench, result.model, ["a red wall"])
    store = shotseek.open(bench.store)
    [query] = store.arrays().queries(["a red wall"], "zero-shot")
    hits = store.search(vector=query, models="siglip2")
    expected = {hit.shot: hit.score for hit in hits}
    assert found == pytest.approx([expected[f"val-{colour}"] for colour in COLOURS], abs=0.03)


def test_it_learns_what_seeded_siglip_cannot_know_and_explains_it(bench):
    store = shotseek.open(bench.store)
    for colour in COLOURS:
        hit = store.search(colour, models="pretrained")[0]
        [concept] = hit.concepts
        assert (hit.shot, concept.concept, concept.score > 0.5) == (f"val-{colour}", colour, True)


def test_words_that_training_never_saw_are_left_to_siglip(bench):
    store = shotseek.open(bench.store)
    dog, car = (store.search(word, models="pretrained", mode="fusion") for word in ("dog", "car"))
    assert (dog.unknown_words, dog.models[0].fell_back) == (["dog"], True)
    assert [hit.score for hit in dog] != pytest.approx([hit.score for hit in car], abs=1e-3)


def test_a_resumed_run_encodes_nothing_again_and_ends_the_same(train, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOTSEEK_CACHE", str(tmp_path / "cache"))
    encoded, encode = [], SentenceEncoder.__call__
    monkeypatch.setattr(
        SentenceEncoder,
        "__call__",
        lambda self, texts: encoded.extend(texts) or encode(self, texts),
    )
    script_validation(monkeypatch, [1, 2, 3, 1, 2, KeyboardInterrupt(), 3])
    options = {"epochs": 2, "captions_per_clip": 2}
    unbroken = train("unbroken", **options)
    captions = [text for text in encoded if len(text.split()) > 2]
    assert len(captions) == len(set(captions)) == 2 * len(COLOURS)
    encoded.clear()
    with pytest.raises(KeyboardInterrupt):
        train("resumed", **options)
    resumed = train("resumed", **options)
    assert not encoded
    assert (resumed.model / "model.json").read_text() == (unbroken.model / "model.json").read_text()


def test_the_encoded_captions_do_not_depend_on_the_files_order():
    sentences, clip_of = np.array([*"abcdefgh", "a"]), np.array([0, 0, 0, 0, 0, 1, 1, 1, 0])

    def chosen(order, count):
        return sorted(sentences[order][some_captions(sentences[order], clip_of[order], count)])

    forwards = np.arange(9)
    assert chosen(forwards, 2) == chosen(forwards[::-1], 2)
    assert len(chosen(forwards, 2)) == 4
    assert set(chosen(forwards, 2)) < set(chosen(forwards, 4))
    assert chosen(forwards, None) == [*"abcdefgh"]


def test_the_decoder_is_ridge_regression_towards_its_prior():
    random = np.random.default_rng(0)
    embeddings, prior = random.normal(size=(50, 3)), np.array([1.0, 0.5, 0])
    mentions = np.where(embeddings[:, :1] > 1, 4.0, 0)
    data = SimpleNamespace(
        clip_count=50, mentions=lambda clips: mentions[clips], caption_counts=np.full(50, 16)
    )
    decoder = Decoder(dim=3, concepts=1)
    fit_decoder(decoder, torch.tensor(embeddings).float(), torch.tensor(prior[None]).float(), data)

    centred, targets = embeddings - embeddings.mean(0), np.sqrt(mentions[:, 0] / 16)
    prior *= np.polyfit(centred @ prior, targets, 1)[0]
    rows, values = [centred, RIDGE**0.5 * np.eye(3)], [targets, RIDGE**0.5 * prior]
    direction = np.linalg.lstsq(np.concatenate(rows), np.concatenate(values))[0]
    expected = direction / (centred @ direction).std()
    assert decoder.directions[0].tolist() == pytest.approx(expected, abs=1e-4)
    found = decoder(torch.tensor(embeddings).float()) > 0.5
    assert found.sum() == 3 * np.count_nonzero(mentions)


@pytest.mark.gpu
@pytest.mark.parametrize("recipe", ["pretrained", "unlikelihood", "dual-encoding"])
def test_a_recipe_trains_on_a_gpu(bench, train, recipe):
    scores, _ = model_scores(bench, train("model", recipe=recipe, device="cuda").model, COLOURS)
    assert scores.argmax(axis=1).tolist() == [0, 1, 2, 3]
