"""From what a user calls a model to its judge."""

import re
from functools import lru_cache
from pathlib import Path

from shotseek.extractors.backbones.catalogue import BACKBONES
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.judges.encoder import EncoderJudge
from shotseek.pipeline.judges.judge import Judge
from shotseek.pipeline.judges.names import SMOLVLM, folder_of, served
from shotseek.pipeline.judges.vision_language import REPOSITORY, VisionLanguageJudge, holds_smolvlm
from shotseek.pipeline.models.card import zero_shot_name
from shotseek.pipeline.store.generation import Generation

MOST_LOADED = 8


def stored_model(model: str, generation: Generation) -> str | None:
    """The name of the store's own model that is meant, which needs to see no picture."""
    names = (model, zero_shot_name(_built_in(model) or ""))
    return next((name for name in names if name in generation.manifest.models), None)


def _built_in(model: str) -> str | None:
    """The encoder with that name or repository, or whose zero-shot model has that name."""
    for name, row in BACKBONES.items():
        if row.text and model in (name, row.published_as, zero_shot_name(name)):
            return name
    return None


def judge_named(model: str, machine: Machine) -> Judge:
    """It stays loaded, for every store and generation that this process searches."""
    return _judge(folder_of(model) or model, machine)


@lru_cache(MOST_LOADED)
def _judge(model: Path | str, machine: Machine) -> Judge:
    if isinstance(model, Path):
        if holds_smolvlm(model):
            return VisionLanguageJudge(model, machine.device)
    elif remote := served(model):
        from shotseek.pipeline.judges.remote import RemoteJudge

        return RemoteJudge(*remote)
    elif model in (SMOLVLM, REPOSITORY):
        own = machine.weights and machine.weights / SMOLVLM
        return VisionLanguageJudge(own if own and own.is_dir() else REPOSITORY, machine.device)
    elif re.fullmatch(r"\w[\w.-]*/smolvlm[\w.-]*", model, re.IGNORECASE):
        return VisionLanguageJudge(model, machine.device)
    elif encoder := _built_in(model):
        return EncoderJudge(encoder, machine)
    raise InputError(
        f"There is no model {str(model)!r} to take a second look with: name {SMOLVLM}, "
        "siglip2-large, a model of the store, a repository, a folder, or MODEL@ADDRESS."
    )
