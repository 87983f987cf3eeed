"""Notice when the files of a backbone are not those that a store or a model was made with.

A column names only its weights. Their configuration and tokenizer are recorded with each model,
where they change no id.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.backbones.weights import find_weights, own_folder
from shotseek.pipeline.common.errors import ModelError, StoreDamaged
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.features import OWN_ROW, is_extractable, row_of, weights_sha256
from shotseek.pipeline.store.seals import check_hashes, reading
from shotseek.pipeline.store.store import Store

FILES = "files.json"  # in a zero-shot model's folder

Hashes = Mapping[str, str]  # by file name


def file_hashes(backbone: Backbone, weights: Path) -> dict[str, str]:
    return {name: weights_sha256(weights.with_name(name)) for name in backbone.files}


def recorded_in(folder: Path) -> Hashes | None:
    with reading(path := folder / FILES):
        return json.loads(path.read_bytes()) if path.exists() else None


def check_files(backbone: Backbone, weights: Path, recorded: Hashes | None) -> None:
    """With no record, the published weights are taken to have had the published files."""
    expected, at_hand = recorded or backbone.pins, file_hashes(backbone, weights)
    if expected.get(weights.name) != at_hand[weights.name]:
        return
    for name, sha256 in expected.items():
        if at_hand.get(name, sha256) != sha256:
            raise ModelError(
                f"{weights.with_name(name)} is not the file that the model was made with, whose "
                f"SHA-256 starts with {sha256[:12]}: put that back, or index into a new store."
            )


def check_same_weights(store: Store, columns: Iterable[ColumnSpec], folder: Path | None) -> None:
    """Before a run fills `columns` with the weights in `folder`, or else with downloaded ones."""
    for column in columns:
        backbone = row_of(column)
        weights = find_weights(backbone, folder)
        used = {
            each.recipe["weights_sha256"]
            for each in store.feature_columns()
            if each.name == column.name
            and is_extractable(each)
            and each.recipe.get(OWN_ROW) == column.recipe.get(OWN_ROW)
        }
        is_downloaded = own_folder(backbone, folder) is None
        if is_downloaded and used and column.recipe["weights_sha256"] not in used:
            raise ModelError(
                f"The downloaded weights of {column.name} did not make the features in "
                f"{store.path}. Pass --weights DIR with those that did in DIR/{column.name}/, or, "
                f"to extract every video again, with a copy of the files in {weights.parent}."
            )
        for record in sorted(store.path.glob(f"models/*/{FILES}")):
            with suppress(StoreDamaged):  # the run repairs that
                check_hashes(record.parent)
                if Card.load(record.parent).inputs[0].name == column.name:
                    check_files(backbone, weights, recorded_in(record.parent))
