"""A second look by networks on this machine, with seeded weights."""

import io
import re

import numpy as np
import pytest
import torch
from PIL import Image

import shotseek
from shotseek.extractors.backbones.smolvlm import SmolVLM
from shotseek.extractors.runtime import Runtime
from shotseek.pipeline.judges.cache import Cache
from shotseek.pipeline.judges.judge import question
from shotseek.pipeline.models.stills import Stills
from tests.support.encoders import write_siglip
from tests.support.runs import run_index

SPECIAL = "<|im_start|> <end_of_utterance> <fake_token_around_image> <global-img> <image>"
WORDS = [*SPECIAL.split(), *re.findall(r"\S+", "? Yes yes No no User Assistant : red blue")]
THREE = {"videos": "trips/day one", "text": False}


@pytest.fixture(scope="module")
def smolvlm(tmp_path_factory):
    """A folder with a tiny one."""
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import SmolVLMConfig, SmolVLMForConditionalGeneration

    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    small |= {"num_attention_heads": 2, "initializer_range": 0.3}
    config = SmolVLMConfig(
        vision_config=small | {"image_size": 32, "patch_size": 8},
        text_config=small | {"model_type": "llama", "vocab_size": len(WORDS), "pad_token_id": 5},
        image_token_id=WORDS.index("<image>"),
        pad_token_id=5,
    )
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("judges") / "tiny"
    (network := SmolVLMForConditionalGeneration(config).eval()).save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(SPECIAL.split())
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder, network


def counting(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
    return calls


def test_the_verdict_is_that_of_the_publishers_whole_network(smolvlm, archive, monkeypatch):
    (folder, network), store = smolvlm, shotseek.open(archive.store, device="cpu")
    exact = Runtime(torch.device("cpu"), torch.float32)
    monkeypatch.setattr("shotseek.extractors.runtime.choose_runtime", lambda name: exact)
    seen = counting(monkeypatch, SmolVLM, "features")
    found = store.search("red <image>", rerank=folder, **THREE)
    assert (found.rerank.model, found.rerank.judged) == ("tiny", 3)
    assert len({hit.verdict for hit in found}) == 3

    [[ours, _], *_] = seen
    tokens = torch.tensor([ours.tokens(1, question("red <image>", 1))])
    picture = Image.open(io.BytesIO(store.thumbnail(found[0])))
    pixels = np.array(picture.resize((32, 32), Image.Resampling.LANCZOS), np.float32) / 255
    pixels = (torch.from_numpy(pixels).permute(2, 0, 1)[None, None] - 0.5) / 0.5
    with torch.inference_mode():
        chances = network(input_ids=tokens, pixel_values=pixels).logits[0, -1].softmax(0)
    yes, no = (sum(chances[WORDS.index(w)] for w in (each, each.lower())) for each in ("Yes", "No"))
    assert found[0].verdict == pytest.approx(float(yes / (yes + no)), abs=1e-3)

    assert store.search("blue", rerank=folder, **THREE).rerank.judged == len(seen) == 3


def test_a_folder_with_no_weights_leaves_the_first_order(smolvlm, archive, tmp_path):
    (tmp_path / "config.json").write_bytes((smolvlm[0] / "config.json").read_bytes())
    store = shotseek.open(archive.store)
    found = store.search("red", rerank=tmp_path)
    assert found.hits == store.search("red").hits
    assert re.fullmatch(
        r".* failed \(.*safetensors.*\), so the first order stands\.", found.notes[-1]
    )


def test_an_encoder_embeds_each_picture_once_or_not_at_all(archive, tmp_path, monkeypatch):
    write_siglip(folder := tmp_path / "mine")
    run_index(archive.videos / "trips", tmp_path / "store", encoders=[str(folder)])
    seen = counting(monkeypatch, Stills, "features")
    found = shotseek.open(tmp_path / "store").search("a dog", rerank=folder)
    assert (found.rerank.judged, seen) == (5, [])

    store = shotseek.open(archive.store)
    for query in ("a red car", "a dog"):
        verdicts = sorted(hit.verdict for hit in store.search(query, rerank=folder, **THREE))
        assert 0 == verdicts[0] < verdicts[1] < verdicts[2] == 1
    assert len(seen) == 3
    with pytest.raises(shotseek.InputError, match="cannot be used as an encoder"):
        store.search("a dog", rerank=tmp_path)


def test_the_cache_keeps_the_newest_and_outlives_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_CACHE", str(tmp_path))
    cache = Cache("few", 2)
    for key in "abc":
        cache.put(key, key.encode())
    assert [*map(cache.get, "abc")] == [None, b"b", b"c"]
    (tmp_path / "judges/few.sqlite").write_text("junk" * 100)
    cache.put("d", b"d")
    assert cache.get("d") is None
