"""`model.json`: what a model is, and the exact features that it needs."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError, with_config

from shotseek.pipeline.common.choices import Mode
from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.errors import ModelError
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.features import comparable, is_extractable
from shotseek.pipeline.store.seals import whole_file
from shotseek.pipeline.store.store import Store

FORMAT = 1
CARD = "model.json"
WEIGHTS = "weights.safetensors"
ZERO_SHOT = "zero-shot"
# The zero-shot model of each built-in encoder, and the profile that has it.
ZERO_SHOT_MODELS = {"siglip2": ZERO_SHOT, "siglip2-large": "zero-shot-large"}


def zero_shot_name(encoder: str) -> str:
    return ZERO_SHOT_MODELS.get(encoder, f"{ZERO_SHOT}-{encoder}")


@with_config(extra="forbid")
@dataclass(frozen=True)
class Card:
    recipe: str
    inputs: list[ColumnSpec]
    dim: int
    mode: Mode  # what search does unless told otherwise
    theta: float | int  # the concept score's share in fusion; as written, since the id hashes it
    network: dict[str, Any]  # whatever else decides the outputs, as the recipe sees fit
    concepts: list[str] = field(repr=False)
    counts: list[int] = field(default_factory=list, repr=False)  # of captions, for each concept
    format: int = FORMAT

    @cached_property
    def id(self) -> str:
        return fingerprint(asdict(self))

    @cached_property
    def columns(self) -> tuple[ColumnSpec, ColumnSpec]:
        """A shot's embedding, and a row of (concept, probability) for each concept found in it."""
        model = fingerprint(asdict(self) | {"mode": None, "theta": None})  # these change no row
        return (
            ColumnSpec("embeddings", "model", self.dim, "float16", {"model": model}),
            ColumnSpec("concepts", "model", 2, "float32", {"model": model}),
        )

    @property
    def takes_pictures(self) -> bool:
        """Features that were imported under a name of their own cannot be made here."""
        return all(map(is_extractable, self.inputs))

    def save(self, folder: Path) -> None:
        with whole_file(folder / CARD) as draft:
            draft.write_text(json.dumps(asdict(self), indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Card":
        if not (folder / CARD).is_file():
            raise ModelError(f"{folder} is not a model folder: it has no {CARD}.")
        try:
            content = json.loads((folder / CARD).read_bytes())
            if content["format"] > FORMAT:
                raise ModelError(
                    f"{folder} has format {content['format']}, which needs a newer shotseek."
                )
            return TypeAdapter(cls).validate_python(content)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise ModelError(
                f"{folder / CARD} does not describe a model: {where}: {first['msg']}."
            ) from error
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / CARD} does not describe a model: {error}.") from error

    @classmethod
    def stored(cls, store: Store, id_: str) -> "Card":
        store.check(folder := store.model_folder(id_))
        return cls.load(folder)

    def fitted(self, name: str, at_hand: Sequence[ColumnSpec]) -> "Card":
        """As it reads the features at hand, whichever way they were sampled."""
        columns = {comparable(column): column for column in at_hand}
        needed = [comparable(column) for column in self.inputs]
        if problems := [
            describe_mismatch(each, [*columns]) for each in needed if each not in columns
        ]:
            raise ModelError(f"Model {name} was trained on other features: {'; '.join(problems)}.")
        return replace(self, inputs=[columns[each] for each in needed])


def describe_mismatch(needed: ColumnSpec, at_hand: Sequence[ColumnSpec]) -> str:
    for column in at_hand:
        if column.name == needed.name:
            return f"for {needed.name}, {' and '.join(needed.differences(column))}"
    return f"{needed.name} is not in the store"
