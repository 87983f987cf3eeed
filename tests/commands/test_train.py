import errno
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import shotseek
from shotseek.pipeline.training.sizes import SIZES
from tests.support.validation import script_validation


@pytest.fixture
def train(trained, tmp_path):
    def call(out="model", **options):
        data = {"stores": trained.store, "captions": trained.captions, "val": trained.val}
        return shotseek.train(out=tmp_path / out, **data | {"size": "small", "epochs": 3} | options)

    return call


@pytest.fixture
def other_weights(tmp_path):
    (tmp_path / "weights/colour").mkdir(parents=True)
    (tmp_path / "weights/colour/weights").write_text("retrained")
    return tmp_path / "weights"


def weights_of(result):
    return (result.model / "weights.safetensors").read_bytes()


def test_a_model_is_safetensors_and_json_that_name_its_features(trained):
    assert trained.result.validation["text to video R@1"] == 100
    files = sorted(path.name for path in trained.model.iterdir())
    assert files == ["curves.png", "model.json", "training.json", "weights.safetensors"]
    assert len({path.stat().st_mode for path in trained.model.iterdir()}) == 1
    card = json.loads((trained.model / "model.json").read_text())
    assert set(card["concepts"]) == {"red", "green", "blue", "yellow", "wall", "show", "screen"}
    [features] = card["inputs"]
    assert (features["name"], len(features["recipe"]["weights_sha256"])) == ("colour", 64)


def test_a_resumed_run_ends_with_the_same_weights_as_an_unbroken_one(train, monkeypatch):
    script_validation(monkeypatch, [1, 2, 3, 1, KeyboardInterrupt(), 2, 3])
    unbroken = train("unbroken")
    with pytest.raises(KeyboardInterrupt):
        train("resumed")
    with pytest.raises(shotseek.ModelError, match="unfinished run on other data or settings"):
        train("resumed", seed=1)
    assert weights_of(train("resumed")) == weights_of(unbroken)


def test_a_run_that_fills_the_disk_at_its_last_file_resumes(train, monkeypatch):
    write_text = Path.write_text

    def fill_at_the_card(path, text):
        if path.stem != "model":
            return write_text(path, text)
        write_text(path, text[:10])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", fill_at_the_card)
        with pytest.raises(shotseek.InputError, match="No space left"):
            train(epochs=1)
    files = sorted(path.name for path in train(epochs=1).model.iterdir())
    assert files == ["curves.png", "model.json", "training.json", "weights.safetensors"]


def test_a_plateau_halves_the_rate_then_stops_at_the_best_epoch(train, monkeypatch):
    size, _ = SIZES["small"]
    monkeypatch.setitem(
        SIZES, "small", (size, replace(SIZES["paper"][1], halve_after=2, stop_after=3))
    )
    script_validation(monkeypatch, [1, 5, 4, 5, 3, 1, 5])
    stopped, short = train("stopped", epochs=50), train("short", epochs=2)
    assert (stopped.epochs, stopped.best_epoch) == (5, 2)
    assert weights_of(stopped) == weights_of(short)
    rates = [e["rate"] for e in json.loads((stopped.model / "training.json").read_text())["epochs"]]
    assert rates == pytest.approx([2e-4 * 0.99**n for n in range(4)] + [1e-4 * 0.99**4])


def test_a_finished_model_is_never_overwritten(train, monkeypatch):
    first = train()
    script_validation(monkeypatch, [])
    assert train() == first
    with pytest.raises(shotseek.ModelError, match="already holds another model"):
        train(seed=1)


def test_the_command_reports_captions_that_have_no_clip(cli, trained, tmp_path):
    (tmp_path / "more.txt").write_text("train-red a red thing\nlost#0 a dog\nlost#1 a cat\n")
    result = cli(
        *("train", "--store", trained.store, "--captions", trained.captions, tmp_path / "more.txt"),
        *("--val", trained.val, "--recipe", "dual-task", "--out", tmp_path / "m", "--epochs", 1),
    )
    assert result.code == 0
    assert "left out 2 captions of 1 clips with no stored features, such as lost" in result.err
    assert "Trained on 257 captions of 4 clips. Left out: 2 captions with no clip" in result.out


def test_sets_in_different_formats_train_together_and_clips_with_no_caption_are_counted(
    train, tmp_path
):
    vatex = [{"videoID": "train-red", "enCap": ["a red wall"] * 25}]
    msrvtt = {
        "videos": [
            {"video_id": clip, "split": split}
            for clip, split in (
                *(("train-green", "train"), ("train-blue", "test")),
                *(("val-red", "validate"), ("val-green", "validate")),
            )
        ]
    }
    msrvtt["sentences"] = [each | {"caption": "a wall"} for each in msrvtt["videos"]]
    (tmp_path / "vatex.json").write_text(json.dumps(vatex))
    (tmp_path / "msrvtt.json").write_text(json.dumps(msrvtt))
    (tmp_path / "tgif.tsv").write_text("https://example.org/a/train-yellow.gif\tyellow\n")
    files = [tmp_path / name for name in ("vatex.json", "msrvtt.json", "tgif.tsv")]
    result = train(captions=files, val=files[1], epochs=1)
    assert (result.captions, result.clips) == (27, 3)
    assert (result.captions_without_clip, result.clips_without_caption) == (0, 3)


def test_another_seed_gives_another_model(train):
    assert weights_of(train("one", epochs=1)) != weights_of(train("two", epochs=1, seed=1))


def test_unlikelihood_takes_a_users_pairs(train, tmp_path):
    (tmp_path / "pairs.txt").write_text("global Walls, screens\nlocal red, purple\n")
    result = train(recipe="unlikelihood", exclusive=tmp_path / "pairs.txt", epochs=1)
    card = json.loads((result.model / "model.json").read_text())
    assert card["network"]["exclusive"] == [["global", "wall", "screen"]]
    (tmp_path / "pairs.txt").write_text("local red, purple\n")
    with pytest.raises(shotseek.InputError, match="None of the 1 exclusive pairs"):
        train("other", recipe="unlikelihood", exclusive=tmp_path / "pairs.txt")


def test_word_vectors_start_from_a_file(train, tmp_path):
    (tmp_path / "vectors.txt").write_text("2 3\nunused 1 1 1\nred 7 -7 7\n")
    result = train(word_vectors=tmp_path / "vectors.txt", epochs=1)
    vocabulary = json.loads((result.model / "model.json").read_text())["network"]["vocabulary"]
    vectors = load_file(result.model / "weights.safetensors")["text.words.weight"]
    assert vectors[1 + vocabulary.index("red")] == pytest.approx(np.array([7, -7, 7]), abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "best"}, "'pretrained', not 'best'"),
        ({"backbones": "swin"}, "has no swin features; it has colour"),
        ({"concept_count": 9999}, "No word is in more than 9999 captions"),
        ({"val": "absent.txt"}, "Cannot read"),
        ({"epochs": 0}, "epochs should be greater than or equal to 1"),
        ({"recipe": "pretrained"}, "needs siglip2 among its features, not only colour"),
        ({"wordnet": "dict"}, "dual-task has no use for --wordnet"),
        ({"recipe": "unlikelihood", "wordnet": "absent"}, "absent"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(train, tmp_path, options, message):
    with pytest.raises(shotseek.ShotseekError, match=message):
        train(**options)
    assert not (tmp_path / "model").exists()


def test_a_model_refuses_other_features_and_says_which(index, trained, other_weights, tmp_path):
    message = (
        r"colours was trained on other features: for colour, weights_sha256 is \w{12}, not \w{12}"
    )
    with pytest.raises(shotseek.ModelError, match=message):
        index(trained.videos, tmp_path / "store", models=trained.model, weights=other_weights)


def test_stores_with_different_features_do_not_train_together(index, trained, train, other_weights):
    store = other_weights.parent / "store"
    index(trained.videos, store, backbones="colour", shots="whole", weights=other_weights)
    with pytest.raises(shotseek.StoreError, match=r"other features than .*weights_sha256 is"):
        train(stores=[trained.store, store])


def test_a_store_keeps_its_own_copy_of_a_model(index, trained, tmp_path):
    model = shutil.copytree(trained.model, tmp_path / "copy")
    summary = index(trained.videos, tmp_path / "store", models=model)
    assert [column.split("-")[0] for column in summary.features] == ["colour"]
    (model / "weights.safetensors").write_bytes(b"spoilt")
    with pytest.raises(shotseek.ModelError, match=r"is not the file that model.json names"):
        index(None, tmp_path / "store", models=model)
    assert not index(None, tmp_path / "store").published
    assert shotseek.open(tmp_path / "store").search("a blue wall")[0].video.endswith("blue")


@pytest.mark.gpu
def test_training_on_a_gpu_gives_a_model_that_a_cpu_can_use(index, trained, train, tmp_path):
    model = train(device="cuda", epochs=20).model
    index(trained.videos, tmp_path / "store", models=model, device="cpu")
    hits = shotseek.open(tmp_path / "store", device="cpu").search("a blue wall")
    assert hits[0].video.endswith("blue")
