"""The settings that shape detected shots and key frames, for naming what they made."""

from types import ModuleType

from shotseek.extractors import bars, key_frames, looks
from shotseek.extractors.backbones.catalogue import SIDE
from shotseek.extractors.detection import blends, cuts, glances, moments, stretch, takes

# Raised when a change to the code gives other results with the same settings.
DETECTION_VERSION = KEY_FRAMES_VERSION = 1


def _settings(module: ModuleType) -> dict[str, object]:
    found = {name: value for name, value in vars(module).items() if name.isupper()}
    # Stores were named with this among them. A column's recipe has its own backbone's side.
    return {"SIDE": SIDE} | found if module is looks else found


def detection_settings() -> list[object]:
    modules = bars, looks, blends, cuts, glances, moments, stretch, takes
    return [DETECTION_VERSION, *map(_settings, modules)]


def key_frame_settings() -> list[object]:
    return [KEY_FRAMES_VERSION, *map(_settings, (bars, looks, key_frames))]
