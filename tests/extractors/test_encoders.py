"""Encoders that users name, against the libraries that published them."""

import json
import os
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from skimage import data
from torch.nn.functional import normalize

from shotseek.extractors.backbones import naming
from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.extractors.backbones.naming import encoder_named
from shotseek.extractors.backbones.own_rows import as_record, from_record
from shotseek.extractors.errors import ExtractorError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.models.sentences import Sentences
from shotseek.pipeline.models.stills import Stills
from shotseek.pipeline.store.features import backbone_column
from tests.extractors.test_backbones import assert_same
from tests.support.encoders import TINY_CLIP, write_open_clip, write_siglip

open_clip = pytest.importorskip("open_clip", reason="needs the open-clip extra")

PHOTO = data.coffee()  # 600 x 400
SENTENCES = ["A red Car", "dog " * 100]


@pytest.fixture(autouse=True)
def _full_precision(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("encoders")
    write_siglip(root / "siglip")
    write_open_clip(root / "clip")
    return root


def embedded(folder, one_off=False):
    column, machine = backbone_column(encoder_named(str(folder)), None), Machine(device="cpu")
    texts = Sentences(column, Machine(device="cpu", one_off=one_off)).encode(SENTENCES)
    return torch.from_numpy(Stills(column, machine).features(PHOTO).values), torch.tensor(texts)


@torch.no_grad()
@pytest.mark.parametrize("shard_size", ["1GB", "40KB"])
def test_a_siglip_agrees_with_transformers(tmp_path, shard_size):
    from transformers import PreTrainedTokenizerFast, SiglipImageProcessorPil

    theirs = write_siglip(tmp_path, max_shard_size=shard_size)
    assert (tmp_path / "model.safetensors").exists() == (shard_size == "1GB")
    pixels = SiglipImageProcessorPil.from_pretrained(tmp_path)(PHOTO, return_tensors="pt")
    tokenizer = PreTrainedTokenizerFast.from_pretrained(tmp_path)
    padding = {"padding": "max_length", "max_length": 16, "truncation": True}
    ids = tokenizer([each.lower() for each in SENTENCES], return_tensors="pt", **padding).input_ids
    for one_off in (False, True):
        picture, texts = embedded(tmp_path, one_off)
        assert_same(picture, theirs.vision_model(**pixels).pooler_output)
        assert_same(texts, normalize(theirs.text_model(ids).pooler_output))


def with_small_text(architecture, side):
    config = open_clip.get_model_config(architecture)
    config["vision_cfg"]["image_size"] = side
    config["text_cfg"] |= {"layers": 1, "width": 16, "heads": 2}
    return config


@torch.no_grad()
@pytest.mark.parametrize(
    ("architecture", "side", "preprocess"),
    [
        (None, 48, {}),
        ("PE-Core-T-16-384", 384, {"resize_mode": "squash", "mean": [0.5] * 3, "std": [0.5] * 3}),
        ("MobileCLIP2-S0", 64, {"mean": [0] * 3, "std": [1] * 3}),
    ],
)
def test_an_open_clip_model_agrees_with_open_clip(tmp_path, architecture, side, preprocess):
    config = with_small_text(architecture, side) if architecture else TINY_CLIP
    theirs = write_open_clip(tmp_path, config, **preprocess)
    transform = open_clip.transform.image_transform_v2(
        open_clip.transform.PreprocessCfg(**theirs.visual.preprocess_cfg), is_train=False
    )
    pixels = transform(Image.fromarray(PHOTO))[None]
    # Fresh batch norms would let the picture fade away in MobileCLIP, so that any other agreed.
    for norm in (each for each in theirs.modules() if isinstance(each, torch.nn.BatchNorm2d)):
        norm.train().momentum = 1
    theirs.encode_image(torch.cat([pixels, pixels.flip(1), 1 - pixels]))
    save_file(theirs.eval().state_dict(), tmp_path / "open_clip_model.safetensors")
    picture, texts = embedded(tmp_path, one_off=True)
    assert_same(picture, theirs.encode_image(pixels))
    assert torch.cosine_similarity(picture.float(), theirs.encode_image(1 - pixels)) < 0.999
    ids = open_clip.get_tokenizer(f"local-dir:{tmp_path}")(SENTENCES)
    assert_same(texts, theirs.encode_text(ids, normalize=True))


def test_the_first_siglips_padding_needs_no_tokenizer_config(saved, tmp_path):
    shutil.copytree(saved / "siglip", tmp_path, dirs_exist_ok=True)
    (tmp_path / "tokenizer_config.json").unlink()
    tokenizer = tmp_path / "tokenizer.json"
    tokenizer.write_text(tokenizer.read_text().replace("<eos>", "</s>"))
    assert torch.equal(embedded(tmp_path)[1], embedded(saved / "siglip")[1])


def test_a_repository_is_pinned_to_the_commit_that_was_found(saved, tmp_path, monkeypatch):
    from huggingface_hub import constants

    repository, commit = tmp_path / "models--someone--Tiny.CLIP", "a" * 40
    shutil.copytree(saved / "clip", repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    row = encoder_named("hf-hub:someone/Tiny.CLIP")
    assert (row.name, row.published_as, row.revision) == ("Tiny.CLIP", "someone/Tiny.CLIP", commit)
    assert row == encoder_named(f"someone/Tiny.CLIP@{commit}")
    assert row == from_record(row.name, json.loads(json.dumps(as_record(row))))
    (repository / "refs/main").write_text("b" * 40)
    vectors = Sentences(backbone_column(row, None), Machine(device="cpu")).encode(SENTENCES)
    assert np.array_equal(vectors, embedded(saved / "clip")[1])
    with pytest.raises(ExtractorError, match="someone/typo is no folder here, and could not be"):
        encoder_named("someone/typo")


def test_built_in_encoders_keep_their_rows_and_their_names(saved, tmp_path, monkeypatch):
    assert encoder_named("google/siglip2-large-patch16-256") is BACKBONES["siglip2-large"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "siglip2").symlink_to(saved / "siglip")
    assert encoder_named("siglip2") is BACKBONES["siglip2"]
    assert encoder_named("./siglip2/").name == "own-siglip2"
    for given in ("resnet50", "", "http://127.0.0.1/model", "a/b/c", "x" * 5000):
        with pytest.raises(ExtractorError, match=r"There is no encoder .* give siglip2, siglip2-l"):
            encoder_named(given)


def vision(**entries):
    return {"model_cfg": TINY_CLIP | {"vision_cfg": TINY_CLIP["vision_cfg"] | entries}}


@pytest.mark.parametrize(
    ("kind", "file", "content", "message"),
    [
        ("siglip", "config.json", {"model_type": "siglip2"}, "NaFlex"),
        ("siglip", "config.json", {"model_type": "clip"}, "of the type 'clip'"),
        ("siglip", "config.json", [1], "cannot be used as an encoder"),
        ("siglip", "config.json", None, "neither SigLIP's config.json nor"),
        ("siglip", "config.json", "{", "config.json is no JSON: .* line 1"),
        ("siglip", "tokenizer.json", None, "has no tokenizer.json"),
        ("siglip", "model.safetensors", None, "has no model.safetensors"),
        ("siglip", "model.safetensors", "cut short", "does not hold the weights of mine"),
        ("siglip", "tokenizer.json", "{}", "does not hold the weights of mine"),
        ("siglip", "preprocessor_config.json", {"image_std": [0, 1, 1]}, "std three above 0"),
        ("siglip", naming.SHARD_INDEX, {"weight_map": {"a": "../a.safetensors"}}, "own folder"),
        ("clip", "open_clip_config.json", {}, "lacks 'model_cfg'"),
        ("clip", "open_clip_config.json", vision(timm_model_name="naflexvit_base"), "NaFlex"),
        ("clip", "open_clip_config.json", vision(image_size=[32, 64]), "must be square"),
        ("clip", "open_clip_config.json", vision(image_size=10**6), "16 to 1024 pixels"),
        ("clip", "open_clip_config.json", vision(checkpoint_path="a.pt"), "could run code"),
        ("clip", "open_clip_config.json", vision(layers=2), "does not hold the weights of mine"),
        ("clip", "tokenizer_config.json", {"auto_map": {"a": "b.c"}}, "could run code"),
    ],
)
def test_a_folder_that_will_not_do_is_refused(saved, tmp_path, kind, file, content, message):
    path = shutil.copytree(saved / kind, tmp_path / "mine") / file
    path.unlink(missing_ok=True)
    if content is not None:
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(ExtractorError, match=message):
        embedded(tmp_path / "mine")


def test_a_pickle_beside_the_weights_or_in_their_place_is_never_read(saved, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = shutil.copytree(saved / "clip", tmp_path / "mine")
    torch.save(Payload(), folder / "open_clip_pytorch_model.bin")
    assert torch.equal(embedded(folder)[0], embedded(saved / "clip")[0])
    (folder / "open_clip_model.safetensors").unlink()
    with pytest.raises(ExtractorError, match="save them as safetensors"):
        encoder_named(str(folder))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "change", [{"family": "os:system"}, {"loader": "a:b"}, {"files": ["a.pt"]}]
)
def test_a_record_cannot_choose_what_runs(saved, change):
    with pytest.raises(ExtractorError, match="The record of the encoder mine is faulty"):
        from_record("mine", as_record(encoder_named(str(saved / "clip"))) | change)


def test_without_the_library_it_says_what_to_install(saved, monkeypatch):
    monkeypatch.setattr(naming.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(ExtractorError, match="install shotseek's `open-clip` extra"):
        encoder_named(str(saved / "clip"))
