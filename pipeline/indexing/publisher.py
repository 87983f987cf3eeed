"""From stored features to a published generation. `index` and `import` both end so."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.indexing.stages.embed import embed_shots
from shotseek.pipeline.indexing.stages.parts import with_parts
from shotseek.pipeline.indexing.stages.publish import publish
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.store.generation import Origin
from shotseek.pipeline.store.shot_table import ShotTable
from shotseek.pipeline.store.store import Store

# Runs one step under its name. A scheduler makes a task of it.
Step = Callable[[str, Callable[[], Any]], Any]


def directly(name: str, do: Callable[[], Any]) -> Any:
    return do()


@dataclass(frozen=True)
class Publisher:
    store: Store
    cards: dict[str, Card]  # by model name
    default_models: list[str]
    machine: Machine

    def with_parts(self, table: ShotTable) -> ShotTable:
        return with_parts(self.store, table, self.cards.values())

    def make_searchable(
        self, table: ShotTable, origin: Origin, surveyed: bool, step: Step = directly
    ) -> bool:
        """For a table with its parts. Says whether a new generation came of it."""
        self.embed(table, step)
        return step("publish", partial(self.publish, table, origin, surveyed))

    def embed(self, table: ShotTable, step: Step = directly) -> None:
        for name, card in self.cards.items():
            step(f"embed-{name}", partial(embed_shots, self.store, table, name, card, self.machine))

    def publish(
        self, table: ShotTable, origin: Origin, surveyed: bool, interim: bool = False
    ) -> bool:
        models = self.cards, self.default_models
        return publish(self.store, table, origin, *models, surveyed, self.machine, interim)
