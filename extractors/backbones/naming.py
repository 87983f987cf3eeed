"""From what a user calls an encoder to its row. Only its configuration is read or downloaded."""

import importlib.util
import json
import os
import re
from pathlib import Path
from typing import Any

from shotseek.extractors.backbones.catalogue import BACKBONES, OPEN_CLIP, SIDE, Backbone
from shotseek.extractors.backbones.own_rows import Record
from shotseek.extractors.backbones.shapes import SHARD_INDEX, Shape, shard_names
from shotseek.extractors.errors import ExtractorError

OPEN_CLIP_CONFIG, OPEN_CLIP_WEIGHTS = "open_clip_config.json", "open_clip_model.safetensors"
TOKENIZER_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("vocab.json", "vocab.txt", "merges.txt"),
)
# What OpenCLIP assumes where a configuration says nothing.
CLIP_MEAN, CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
# With one of these, a configuration has a library run the publisher's code or open another file.
UNSAFE_KEYS = ("auto_map", "trust_remote_code", "checkpoint_path")
_REPOSITORY = re.compile(r"(?:hf-hub:)?(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./-]*))?")


def built_in_encoders() -> list[Backbone]:
    return [row for row in BACKBONES.values() if row.text]


def place_of(given: str) -> tuple[str, str | None] | None:
    """The folder's whole path, or the repository and any revision. None if it is neither."""
    if given in BACKBONES:
        return None
    if given and os.path.isdir(path := os.path.expanduser(given)):
        return os.path.abspath(path), None
    return (found[1], found[2]) if (found := _REPOSITORY.fullmatch(given)) else None


def name_for(place: str) -> str:
    name = re.sub(r"[^\w.+-]+", "-", Path(place).name).strip(".+-")[:60] or "encoder"
    return f"own-{name}" if name.lower() in BACKBONES else name


def encoder_named(given: str) -> Backbone:
    """A built-in encoder's name, a repository on Hugging Face, or a folder."""
    place, revision = place_of(given) or (None, None)
    for row in built_in_encoders():
        if given == row.name or (place == row.published_as and revision in (None, row.revision)):
            return row
    if place is None:
        raise ExtractorError(
            f"There is no encoder {given!r}: give "
            f"{', '.join(row.name for row in built_in_encoders())}, "
            "a repository on Hugging Face as OWNER/NAME, or a folder that exists."
        )
    is_local = os.path.isabs(place)
    folder = Path(place) if is_local else _configuration_from_hub(place, revision)
    try:
        fields = _open_clip(folder) if (folder / OPEN_CLIP_CONFIG).exists() else _siglip(folder)
        record = Record(published_as=place, revision=None if is_local else folder.name, **fields)
    except (ValueError, TypeError, AttributeError, OSError) as error:
        raise ExtractorError(f"{place} cannot be used as an encoder: {error}.") from error
    except KeyError as error:
        raise ExtractorError(f"The configuration of {place} lacks {error}.") from error
    if is_local and not (folder / record.files[0]).is_file():
        raise ExtractorError(
            f"{place} has no {record.files[0]}. Weights in other formats are not read, "
            "since they can run code: save them as safetensors."
        )
    check_library(row := record.row(name_for(place)))
    return row


def check_library(row: Backbone) -> None:
    if row.loader == OPEN_CLIP and importlib.util.find_spec("open_clip") is None:
        raise ExtractorError(
            f"{row.name} is an OpenCLIP model: install shotseek's `open-clip` extra."
        )


def _configuration_from_hub(repository: str, revision: str | None) -> Path:
    """The folder is named after the commit. With no network, what was downloaded will do."""
    from huggingface_hub import snapshot_download

    try:
        wanted = ["*config.json", SHARD_INDEX, *TOKENIZER_FILES]
        return Path(snapshot_download(repository, revision=revision, allow_patterns=wanted))
    except Exception as error:  # each HTTP client has errors of its own
        raise ExtractorError(
            f"{repository} is no folder here, and could not be downloaded from Hugging Face "
            f"({type(error).__name__}): check the name, or give a folder with its files."
        ) from error


def _read(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""

    def refuse_unsafe(entries: dict[str, Any]) -> dict[str, Any]:
        if unsafe := [key for key in entries if key.endswith(UNSAFE_KEYS) and entries[key]]:
            raise ValueError(f"its {path.name} sets {unsafe[0]}, which could run code")
        return entries

    try:
        return json.loads(path.read_bytes(), object_hook=refuse_unsafe) if path.exists() else {}
    except json.JSONDecodeError as error:
        raise ValueError(f"its {path.name} is no JSON: {error}") from None


def _siglip(folder: Path) -> dict[str, Any]:
    if not (config := _read(folder / "config.json")):
        raise ValueError(f"it has neither SigLIP's config.json nor an {OPEN_CLIP_CONFIG}")
    if (kind := config.get("model_type")) == "siglip2":
        raise ValueError("it is a NaFlex model; take a SigLIP of a fixed resolution")
    if kind != "siglip":
        raise ValueError(
            f"it is a model of the type {kind!r}, and not SigLIP or in OpenCLIP's format"
        )
    for tower in ("vision_config", "text_config"):
        if (config.get(tower) or {}).get("hidden_act") not in (None, "gelu_pytorch_tanh"):
            raise ValueError("its hidden_act is not SigLIP's, gelu_pytorch_tanh")
    if not (folder / "tokenizer.json").exists():
        raise ValueError("it has no tokenizer.json; copy that of the model it was trained from")
    processor = _read(folder / "preprocessor_config.json")
    processor = processor or _read(folder / "processor_config.json").get("image_processor", {})
    shape, extras = Shape.of(config, "vision"), (SHARD_INDEX, "tokenizer_config.json")
    return {
        "family": "siglip",
        "files": [*shard_names(folder), "config.json", "tokenizer.json", *_there(folder, extras)],
        "dim": shape.hidden_size,
        "side": shape.image_size,
        "crop": False,
        "mean": processor.get("image_mean", [0.5] * 3),
        "std": processor.get("image_std", [0.5] * 3),
    }


def _open_clip(folder: Path) -> dict[str, Any]:
    config = _read(folder / OPEN_CLIP_CONFIG)
    _read(folder / "tokenizer_config.json")  # for what it must not say
    model = config["model_cfg"]
    preprocess = {k: v for k, v in config.get("preprocess_cfg", {}).items() if v is not None}
    vision, mode = model["vision_cfg"], preprocess.get("resize_mode", "shortest")
    if any("naflex" in f"{key} {value}".lower() for key, value in vision.items() if value):
        raise ValueError("it is a NaFlex model; take one of a fixed resolution")
    size = vision.get("image_size", SIDE)
    sides = set(size) if isinstance(size, list) else {size}
    if len(sides) != 1 or mode not in ("shortest", "squash"):
        raise ValueError("its pictures must be square, and its resize_mode shortest or squash")
    return {
        "family": "open_clip",
        "files": [OPEN_CLIP_WEIGHTS, OPEN_CLIP_CONFIG, *_there(folder, TOKENIZER_FILES)],
        "dim": model["embed_dim"],
        "side": sides.pop(),
        "crop": mode == "shortest",
        "mean": preprocess.get("mean", CLIP_MEAN),
        "std": preprocess.get("std", CLIP_STD),
    }


def _there(folder: Path, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if (folder / name).exists()]
