"""From what a user calls a model to its judge."""

import re
from functools import lru_cache
from pathlib import Path

from shotseek.extractors.backbones.naming import built_in_encoders, encoder_named, place_of
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.judges.encoder import EncoderJudge
from shotseek.pipeline.judges.judge import Judge
from shotseek.pipeline.judges.names import SMOLVLM, folder_of, served
from shotseek.pipeline.judges.vision_language import REPOSITORY, VisionLanguageJudge, holds_smolvlm
from shotseek.pipeline.models.card import ZERO_SHOT, Card, zero_shot_name
from shotseek.pipeline.store.features import row_of
from shotseek.pipeline.store.generation import Generation

MOST_LOADED = 8


def stored_model(model: str, generation: Generation) -> str | None:
    """The name of the store's own model that is meant, which needs to see no picture."""
    if model in (models := generation.manifest.models):
        return model
    for name, id_ in models.items():
        if (card := Card.stored(generation.store, id_)).recipe == ZERO_SHOT:
            row = row_of(card.inputs[0])
            places = [(row.published_as, revision) for revision in (None, row.revision)]
            if model == row.name or place_of(model) in places:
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
        encoder_named(str(model))  # the wrong folder is the user's mistake, and not a failure
        return EncoderJudge(str(model), machine)
    if remote := served(model):
        from shotseek.pipeline.judges.remote import RemoteJudge

        return RemoteJudge(*remote)
    if model in (SMOLVLM, REPOSITORY):
        own = machine.weights and machine.weights / SMOLVLM
        return VisionLanguageJudge(own if own and own.is_dir() else REPOSITORY, machine.device)
    if re.fullmatch(r"\w[\w.-]*/smolvlm[\w.-]*", model, re.IGNORECASE):
        return VisionLanguageJudge(model, machine.device)
    for row in built_in_encoders():
        if model in (row.name, zero_shot_name(row.name)):
            return EncoderJudge(row.name, machine)
    if place_of(model):
        return EncoderJudge(model, machine)
    raise InputError(
        f"There is no model {model!r} to take a second look with: name {SMOLVLM}, siglip2-large, "
        "a model of the store, a repository, a folder, or MODEL@ADDRESS."
    )
