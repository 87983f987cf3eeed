"""The feature column that a backbone fills, given the weights at hand."""

from pathlib import Path

from numpy.typing import NDArray

from extractors import sampling
from extractors.backbones.catalogue import SIDE, backbone_named
from extractors.backbones.weights import find_weights
from pipeline.digests import DigestCache, cache_folder, file_stamp
from pipeline.errors import NotFoundError, StoreError
from pipeline.store.columns import ColumnSpec
from pipeline.store.shot_table import ShotTable
from pipeline.store.store import Store

SAMPLING = {
    "frame": f"{sampling.FRAMES_PER_SECOND} frames a second",
    "clip": f"{sampling.CLIP_FRAMES} frames in windows of at most {sampling.CLIP_SECONDS} s",
}


def weights_sha256(path: Path) -> str:
    digests = DigestCache(cache_folder() / "weights.json")
    sha256 = digests.sha256(path, file_stamp(path))
    digests.save()
    return sha256


def backbone_column(name: str, weights_folder: Path | None) -> ColumnSpec:
    """Downloads the weights if need be, since their hash is part of the column's identity."""
    backbone = backbone_named(name)
    recipe = {
        "weights_sha256": weights_sha256(find_weights(backbone, weights_folder)),
        "picture": f"whole, scaled to {SIDE} x {SIDE}",
        "mean": list(backbone.mean),
        "std": list(backbone.std),
        "sampling": SAMPLING[backbone.unit],
        "sequence": backbone.sequence,
    }
    return ColumnSpec(name, "features", backbone.dim, "float16", recipe)


def imported_column(name: str, width: int, sequence: bool) -> ColumnSpec:
    """Features made elsewhere are known by their name alone, so stores can share a model."""
    return ColumnSpec(name, "features", width, "float16", {"imported": True, "sequence": sequence})


def is_extractable(column: ColumnSpec) -> bool:
    return not column.recipe.get("imported")


def stored_features(store: Store, table: ShotTable, name: str, shot: str) -> NDArray:
    """Of several columns with one name, the newest that holds the shot."""
    if shot not in table.ids:
        raise NotFoundError(f"{store.path} has no shot {shot!r}.")
    key = table.keys[[table.ids.index(shot)]]
    for column in reversed(store.feature_columns()):
        if column.name == name and store.column(column).has(key):
            return store.column(column).read(key).values
    raise StoreError(f"{store.path} has no {name} features of {shot}.")
