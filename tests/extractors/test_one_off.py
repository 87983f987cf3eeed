"""The quick-starting text tower and tokenizer, against those that they stand in for."""

import json
import random
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from shotseek.extractors.backbones import tokens
from shotseek.extractors.backbones.one_off import OneOffEncoder
from shotseek.extractors.backbones.siglip import SentenceEncoder
from shotseek.extractors.backbones.tokens import Pieces, whole_tokenizer
from shotseek.extractors.runtime import Runtime

FP32 = Runtime(torch.device("cpu"), torch.float32)
SENTENCES = ["A Dog on a beach", "", "red " * 100 + "car"]
# Control codes, Latin, accents, Greek, Cyrillic, Hebrew and Arabic, Indic scripts, Thai,
# punctuation, kana, Han, Hangul, emoji, and all the rest of Unicode past the surrogates.
SCRIPTS = [
    *((0, 0x20), (0x20, 0x7F), (0xA0, 0x370), (0x370, 0x400), (0x400, 0x500), (0x590, 0x700)),
    *((0x900, 0xE00), (0xE00, 0xE80), (0x2000, 0x2600), (0x3040, 0x3100), (0x4E00, 0x5200)),
    *((0xAC00, 0xD7A4), (0x1F300, 0x1F700), (0xE000, 0x110000)),
]


def whole_ids(tokenizer, sentences):
    return [tokenizer.encode(sentence.lower()).ids for sentence in sentences]


@pytest.fixture(scope="module")
def published(published_weights, tmp_path_factory):
    path = published_weights("siglip2")
    pieces = Pieces(path.with_name("tokenizer.json"), tmp_path_factory.mktemp("cache") / "pieces")
    return SentenceEncoder(path, FP32), OneOffEncoder(path, pieces), pieces


def test_the_published_weights_give_the_same_vectors(published):
    usual, one_off, _ = published
    assert one_off(SENTENCES) == pytest.approx(usual(SENTENCES).numpy(), abs=1e-5)


def test_text_in_any_script_gets_the_ids_of_the_whole_tokenizer(published, monkeypatch):
    usual, _, pieces = published
    whole, draw = usual._tokenizer, random.Random(0)
    monkeypatch.setattr(tokens, "whole_tokenizer", None)  # there is no falling back on it

    def fragment():
        match draw.randrange(6):
            case 0:
                return "".join(chr(draw.randrange(*s)) for s in [draw.choice(SCRIPTS)] * 4)
            case 1:  # added tokens, and those that stand for bytes
                return whole.id_to_token(draw.randrange(500))
            case 2:
                return draw.choice(" \t\n▁-.") * draw.choice([1, 1, 2, 35])
        return whole.id_to_token(draw.randrange(whole.get_vocab_size())).replace("▁", " ")

    for _ in range(200):
        texts = ["".join(fragment() for _ in range(draw.randrange(14))) for _ in range(2)]
        assert pieces.ids(texts).tolist() == whole_ids(whole, texts), texts


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_other_weights_and_another_kind_of_tokenizer_agree_too(weights, tmp_path, dtype):
    shutil.copytree(weights("siglip2") / "siglip2", tmp_path, dirs_exist_ok=True)
    path, noise = tmp_path / "model.safetensors", torch.Generator().manual_seed(0)
    state = {k: v for k, v in load_file(path).items() if k.startswith("text")}
    # Fresh biases are zero, which would hide a mistake.
    state = {k: v + torch.randn(v.shape, generator=noise) / 50 for k, v in state.items()}
    save_file({name: values.to(dtype) for name, values in state.items()}, path)
    one_off = OneOffEncoder(path, Pieces(tmp_path / "tokenizer.json", tmp_path / "pieces"))
    expected = SentenceEncoder(path, FP32)(SENTENCES).numpy()
    assert one_off(SENTENCES) == pytest.approx(expected, abs=1e-5)


@pytest.fixture
def small(tmp_path):
    """A tokenizer that is built as SigLIP 2's is."""
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.normalizer = normalizers.Replace(" ", "▁")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(" ", "merged_with_previous")
    trainer = trainers.BpeTrainer(special_tokens=["<pad>", "<unk>"], show_progress=False)
    tokenizer.train_from_iterator(["a dog on a beach", "a red car on a road"], trainer)
    tokenizer.save(str(path := tmp_path / "tokenizer.json"))
    return path


def test_a_damaged_database_is_made_again(small, tmp_path, monkeypatch):
    expected = whole_ids(whole_tokenizer(small), SENTENCES)
    (database := tmp_path / "pieces").write_text("not a database" * 100)
    assert Pieces(small, database).ids(SENTENCES).tolist() == expected
    monkeypatch.setattr(tokens, "whole_tokenizer", None)
    assert Pieces(small, database).ids(SENTENCES).tolist() == expected


def test_a_database_that_cannot_be_written_only_costs_time(small):
    pieces = Pieces(small, small / "under a file" / "pieces")
    assert pieces.ids(SENTENCES).tolist() == whole_ids(whole_tokenizer(small), SENTENCES)


def test_a_tokenizer_that_rewrites_words_is_loaded_whole(small, tmp_path):
    content = json.loads(small.read_bytes())
    content["normalizer"] |= {"pattern": {"String": "dog"}, "content": "car"}
    small.write_text(json.dumps(content))
    expected = whole_ids(whole_tokenizer(small), ["a car"])
    assert Pieces(small, tmp_path / "pieces").ids(["a dog"]).tolist() == expected
