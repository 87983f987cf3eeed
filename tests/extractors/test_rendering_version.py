"""Features that were made from other pictures must not share a column."""

import numpy as np
import pytest

from shotseek.extractors import frames
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.pipeline.store.features import backbone_column
from tests.support.videos import KINDS_OF_PICTURE, scenery, write_video

HDR = {"colorspace": "bt2020nc", "color_primaries": "bt2020"}
KINDS = {kind: KINDS_OF_PICTURE[kind] for kind in ("untagged", "untagged-hd", "interlaced")} | {
    "pq": {"options": HDR | {"color_trc": "smpte2084"}},
    "hlg": {"options": HDR | {"color_trc": "arib-std-b67"}},
}
# The mean colour of the top left quarter, by version.
COLOURS = {
    1: {
        "untagged": (139.1, 184.6, 180.1),
        "untagged-hd": (135.3, 179.0, 181.5),
        "interlaced": (154.3, 178.7, 175.3),
        "pq": (95.4, 176.9, 167.6),
        "hlg": (105.4, 184.4, 176.1),
    }
}


def colour_of(kind, folder):
    video = write_video(folder / "a.mp4", 1, **{"paint": scenery} | KINDS[kind])
    return next(iter(PyAVReader(video))).render(224, 224)[:112, :112].mean(axis=(0, 1))


@pytest.mark.parametrize("kind", KINDS)
def test_other_pictures_need_another_version(kind, tmp_path):
    assert np.abs(colour_of(kind, tmp_path) - COLOURS[frames.RENDERING_VERSION][kind]).max() < 1.5


def test_another_version_is_another_column(weights, monkeypatch):
    before = backbone_column("number", weights())
    monkeypatch.setattr(frames, "RENDERING_VERSION", frames.RENDERING_VERSION + 1)
    assert backbone_column("number", weights()).id != before.id
