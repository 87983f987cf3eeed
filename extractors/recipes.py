"""The settings that shape detected shots and key frames, for naming what they made."""

from types import ModuleType

from shotseek.extractors import bars, key_frames, looks
from shotseek.extractors.detection import blends, cuts, glances, moments, stretch, takes

# Raised when a change to the code gives other results with the same settings.
DETECTION_VERSION = KEY_FRAMES_VERSION = 1


def _settings(module: ModuleType) -> dict[str, object]:
    return {name: value for name, value in vars(module).items() if name.isupper()}


def detection_settings() -> list[object]:
    modules = bars, looks, blends, cuts, glances, moments, stretch, takes
    return [DETECTION_VERSION, *map(_settings, modules)]


def key_frame_settings() -> list[object]:
    return [KEY_FRAMES_VERSION, *map(_settings, (bars, looks, key_frames))]
