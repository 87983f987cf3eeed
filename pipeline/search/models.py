"""What a generation's models can do, told from their cards alone."""

from shotseek.pipeline.common.results import ModelInfo
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.store.generation import Generation


def describe_models(generation: Generation) -> list[ModelInfo]:
    manifest, store = generation.manifest, generation.store
    cards = {name: Card.load(store.model_folder(id_)) for name, id_ in manifest.models.items()}
    return [
        ModelInfo(
            name=name,
            recipe=card.recipe,
            mode=card.mode,
            theta=card.theta,
            concepts=len(card.concepts),
            default=name in manifest.default_models,
            pictures=card.takes_pictures,
        )
        for name, card in cards.items()
    ]
