"""How users name a judge: by a word, a repository, a folder, or MODEL@ADDRESS."""

import os
import re
from pathlib import Path

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.paths import absolute

SMOLVLM = "smolvlm2"
_SERVED = re.compile(r"(?:(.*?)@)??(https?://.*)", re.IGNORECASE | re.DOTALL)


def served(model: str) -> tuple[str, str] | None:
    """Its name on its server, and that server's address."""
    if not (found := _SERVED.fullmatch(model)):
        return None
    if not found[1]:
        raise InputError("Name the model before its address: qwen2.5vl@http://localhost:11434/v1.")
    return found[1], found[2]


def folder_of(model: str) -> Path | None:
    is_folder = model != SMOLVLM and not served(model) and os.path.isdir(absolute(model))
    return absolute(model) if is_folder else None


def shown_name(model: str) -> str:
    """What results call it. That leaves out its address, and where its folder lies."""
    if remote := served(model):
        return remote[0]
    return folder.name if (folder := folder_of(model)) else model
