"""The feature column that a backbone fills, given the weights at hand."""

from dataclasses import replace
from pathlib import Path

from numpy.typing import NDArray

from shotseek.extractors import frames, sampling
from shotseek.extractors.backbones.catalogue import BACKBONES, Backbone, backbone_named
from shotseek.extractors.backbones.own_rows import as_record, from_record
from shotseek.extractors.backbones.weights import find_weights
from shotseek.pipeline.common.choices import Sampling
from shotseek.pipeline.common.digests import DigestCache, cache_folder, file_stamp, fingerprint
from shotseek.pipeline.common.errors import NotFoundError, StoreError
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.shot_table import ShotTable
from shotseek.pipeline.store.store import Store

SAMPLING = {
    "frame": f"{sampling.FRAMES_PER_SECOND} frames a second",
    "clip": f"{sampling.CLIP_FRAMES} frames in windows of at most {sampling.CLIP_SECONDS} s",
}
# In the recipe of an adaptive column, and of no other.
KEY_FRAMES = "key_frames"
# In the recipe of an encoder that a user named: its row, so that the column alone finds it again.
OWN_ROW = "encoder"


def weights_sha256(path: Path) -> str:
    digests = DigestCache(cache_folder() / "weights.json")
    sha256 = digests.sha256(path, file_stamp(path))
    digests.save()
    return sha256


def backbone_column(
    backbone: Backbone | str, weights_folder: Path | None, how: Sampling | None = "full"
) -> ColumnSpec:
    """Downloads the weights if need be, since their hash is part of the column's identity."""
    backbone = backbone_named(backbone) if isinstance(backbone, str) else backbone
    weights = find_weights(backbone, weights_folder)
    part, side = "middle" if backbone.crop else "whole", backbone.side
    recipe = {
        "weights_sha256": weights_sha256(weights),
        "picture": f"{part}, scaled to {side} x {side}",
        "mean": list(backbone.mean),
        "std": list(backbone.std),
        "sampling": SAMPLING[backbone.unit],
        "sequence": backbone.sequence,
    }
    if shards := [name for name in backbone.files[1:] if name.endswith(".safetensors")]:
        recipe["shards_sha256"] = [weights_sha256(weights.with_name(name)) for name in shards]
    if backbone.name not in BACKBONES:
        recipe[OWN_ROW] = as_record(backbone)
    if frames.RENDERING_VERSION > 1:  # format 1 left it out
        recipe["rendering"] = frames.RENDERING_VERSION
    # Unless told otherwise, only encoders are: the other backbones keep the paper's sampling.
    is_adaptive = how == "adaptive" if how else backbone.text is not None
    if is_adaptive and backbone.unit == "frame":
        from shotseek.extractors.recipes import key_frame_settings

        recipe[KEY_FRAMES] = fingerprint(key_frame_settings())
    return ColumnSpec(backbone.name, "features", backbone.dim, "float16", recipe)


def row_of(column: ColumnSpec) -> Backbone:
    record = column.recipe.get(OWN_ROW)
    return from_record(column.name, record) if record else backbone_named(column.name)


def backbone_of(column: ColumnSpec) -> Backbone:
    """As it runs to fill the column."""
    return replace(row_of(column), adaptive=KEY_FRAMES in column.recipe)


def is_encoders(column: ColumnSpec) -> bool:
    """Whether sentences can be put into the space of these features."""
    return is_extractable(column) and row_of(column).text is not None


def comparable(column: ColumnSpec) -> ColumnSpec:
    """Without its sampling and where its weights lay. A model takes any for which this is equal."""
    recipe = {k: v for k, v in column.recipe.items() if k not in (KEY_FRAMES, OWN_ROW)}
    return replace(column, recipe=recipe)


def either_sampling(store: Store, wanted: ColumnSpec) -> ColumnSpec | None:
    """The store's column for these features. Of two, the one that holds more shots."""
    same = [each for each in store.feature_columns() if comparable(each) == comparable(wanted)]
    return max(reversed(same), key=lambda each: len(store.column(each)), default=None)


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
