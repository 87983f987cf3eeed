"""Open a model folder, whatever its recipe."""

import pkgutil
from pathlib import Path

from pipeline.errors import ModelError
from pipeline.machine import Machine
from pipeline.models.card import ZERO_SHOT, Card
from pipeline.models.model import Model

# Each class by name, since those of trained models import torch, which takes seconds.
RECIPES = {
    ZERO_SHOT: "pipeline.models.zero_shot:ZeroShotModel",
    **dict.fromkeys(
        ("dual-encoding", "dual-task", "phrase", "unlikelihood"),
        "pipeline.models.dual_task:DualTaskModel",
    ),
    "pretrained": "pipeline.models.pretrained:PretrainedModel",
}


def load_model(folder: Path, machine: Machine) -> Model:
    card = Card.load(folder)
    if card.recipe not in RECIPES:
        raise ModelError(f"{folder} has the recipe {card.recipe!r}, which this shotseek lacks.")
    return pkgutil.resolve_name(RECIPES[card.recipe])(folder, card, machine)
