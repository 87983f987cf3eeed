"""From what a user calls a model to its judge."""

import re
from functools import lru_cache
from pathlib import Path

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.judges.judge import Judge
from shotseek.pipeline.judges.names import SMOLVLM, folder_of, served
from shotseek.pipeline.judges.vision_language import REPOSITORY, VisionLanguageJudge, holds_smolvlm
from shotseek.pipeline.store.generation import Generation

MOST_LOADED = 8


def stored_model(model: str, generation: Generation) -> str | None:
    """The name of the store's own model that is meant, which needs to see no picture."""
    return model if model in generation.manifest.models else None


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
    raise InputError(f"There is no model {str(model)!r} to take a second look with.")
