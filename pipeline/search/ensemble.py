"""Which of a store's models a search uses, and each one's share."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from shotseek.pipeline.common.choices import check_choice
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.search.presets import PRESETS, PresetName


def read_weights(models: Sequence[str], stored: Collection[str]) -> dict[str, float]:
    """From names, or texts such as `name=weight`."""
    weights: dict[str, float] = {}
    for text, weight in (_split(model, stored) for model in models):
        # A model's folder will do for its name, since that is what `index` was given.
        name = Path(text).name
        check_choice("model", name, stored)
        if not 0 <= weight < math.inf:
            raise InputError(f"The weight of {name} should be 0 or more, not {weight}.")
        if weights.setdefault(name, weight) != weight:
            raise InputError(f"{name} is given two weights, {weights[name]} and {weight}.")
    return weights


def _split(text: str, stored: Collection[str]) -> tuple[str, float]:
    name, equals, weight = text.rpartition("=")
    if not equals or Path(text).name in stored:
        return text, 1.0
    try:
        return name, float(weight)
    except ValueError:
        raise InputError(f"Expected a model's name or NAME=WEIGHT, not {text!r}.") from None


def for_preset(
    preset: PresetName, candidates: Mapping[str, float], recipe_of: Callable[[str], str]
) -> dict[str, float]:
    """A preset names recipes, so the models may be called anything."""
    chosen = {}
    for recipe in PRESETS[preset].recipes:
        names = [name for name in candidates if recipe_of(name) == recipe]
        if not names:
            raise InputError(
                f"{preset} needs a model of the recipe {recipe}, and there is none among "
                f"{', '.join(candidates)}: name it with --model if the store has it, or train it "
                "and add it with `shotseek index --model`."
            )
        if len(names) > 1:
            raise InputError(
                f"{preset} needs one model of the recipe {recipe}, and {' and '.join(names)} "
                "have it: name the preset's models with --model."
            )
        chosen[names[0]] = candidates[names[0]]
    return chosen


def shares(weights: Mapping[str, float]) -> dict[str, float]:
    if not (largest := max(weights.values())):
        raise InputError("At least one model needs a weight above 0.")
    total = sum(weight / largest for weight in weights.values())
    return {name: weight / largest / total for name, weight in weights.items() if weight}
