"""A title on a transparent ground is legible, to the networks and in clips."""

import numpy as np
import pytest
from PIL import Image

from tests.exporting.test_cutting import cut
from tests.extractors.test_awkward_videos import first_frame

PRORES = "-c:v prores_ks -profile:v 4444 -pix_fmt yuva444p10le a.mov"
GIF = "-lavfi trim=end_frame=3,split[a][b];[a]palettegen[p];[b][p]paletteuse a.gif"
VP9 = "-c:v libvpx-vp9 -pix_fmt yuva420p a.webm"


@pytest.fixture
def encoded(ffmpeg, tmp_path):
    def encode(rgba, how):
        Image.fromarray(rgba).save(tmp_path / "a.png")
        *flags, name = how.split()
        ffmpeg("-loop", 1, "-i", tmp_path / "a.png", "-frames", 3, *flags, tmp_path / name)
        return tmp_path / name

    return encode


@pytest.mark.parametrize(
    ("how", "ink", "ground"),
    [(PRORES, 0, 128), (PRORES, 255, 128), (PRORES, 140, 0), (VP9, 0, 128), (GIF, 0, 128)],
)
def test_letters_stand_out_from_their_ground(encoded, tmp_path, how, ink, ground):
    rgba = np.full((64, 96, 4), (ink, ink, ink, 0), np.uint8)  # only the alpha has the shape
    rgba[16:48, 32:64, 3] = 255
    path = encoded(rgba, how)
    for each in (path, cut(path, (0, 0.08), tmp_path / "clip.mp4")):
        picture = first_frame(each).render(48, 32).astype(int)
        assert picture[16, 24] == pytest.approx([ink] * 3, abs=6)
        assert picture[2, 2] == pytest.approx([ground] * 3, abs=6)


def test_thin_light_letters_are_not_darkened_by_what_is_transparent(encoded):
    rgba = np.zeros((64, 96, 4), np.uint8)
    rgba[::2] = 255
    picture = first_frame(encoded(rgba, "-c:v qtrle a.mov")).render(12, 8).astype(int)
    assert picture[4, 6] == pytest.approx([191] * 3, abs=6)


@pytest.mark.parametrize(
    ("alpha", "how"), [(255, PRORES), (0, "-c:v rawvideo -pix_fmt bgra a.avi")]
)
def test_an_unused_alpha_changes_nothing(encoded, alpha, how):
    path = encoded(np.full((64, 96, 4), (200, 30, 30, alpha), np.uint8), how)
    assert first_frame(path).render(8, 8)[4, 4].tolist() == pytest.approx([200, 30, 30], abs=6)
