"""The five runs that VIREO submitted to TRECVID 2021."""

from dataclasses import dataclass
from typing import Literal

from shotseek.pipeline.common.choices import Mode, Recipe

PresetName = Literal["run1", "run2", "run3", "run4", "run5"]


@dataclass(frozen=True)
class Preset:
    number: int
    recipes: tuple[Recipe, ...]
    mode: Mode
    novelty: bool = False


PRESETS: dict[PresetName, Preset] = {
    "run1": Preset(1, ("phrase",), "fusion"),
    "run2": Preset(2, ("unlikelihood",), "fusion"),
    "run3": Preset(3, ("phrase", "unlikelihood"), "fusion"),
    "run4": Preset(4, ("phrase", "unlikelihood", "dual-encoding"), "fusion"),
    "run5": Preset(5, ("phrase", "unlikelihood"), "concept", novelty=True),
}
