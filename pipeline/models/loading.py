"""Open a model folder, whatever its recipe."""

import pkgutil
from pathlib import Path

from shotseek.pipeline.common.errors import ModelError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.models.card import ZERO_SHOT, Card
from shotseek.pipeline.models.model import Model

# Each class by name, since those of trained models import torch, which takes seconds.
RECIPES = {
    ZERO_SHOT: "shotseek.pipeline.models.zero_shot:ZeroShotModel",
    **dict.fromkeys(
        ("dual-encoding", "dual-task", "phrase", "unlikelihood"),
        "shotseek.pipeline.models.dual_task:DualTaskModel",
    ),
    "pretrained": "shotseek.pipeline.models.pretrained:PretrainedModel",
}


def load_model(folder: Path, machine: Machine) -> Model:
    card = Card.load(folder)
    if card.recipe not in RECIPES:
        raise ModelError(f"{folder} has the recipe {card.recipe!r}, which this shotseek lacks.")
    return pkgutil.resolve_name(RECIPES[card.recipe])(folder, card, machine)
