import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage import data

import shotseek
from shotseek.extractors.backbones.catalogue import USUAL_FRAMING
from shotseek.extractors.backbones.loaders import Network
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.framing import Framing
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.models.stills import Stills, framed
from shotseek.pipeline.search import pictures
from shotseek.pipeline.search.pictures import read_picture
from shotseek.pipeline.store.features import backbone_column
from tests.support.processes import run
from tests.support.videos import picture, write_video


def saved(pixels, format="PNG", **options):
    image = Image.fromarray(pixels) if isinstance(pixels, np.ndarray) else pixels
    image.save(content := io.BytesIO(), format, **options)
    return content.getvalue()


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


def test_a_picture_finds_shots_like_it_and_only_then_is_a_backbone_loaded(
    cli, trained, tmp_path, monkeypatch
):
    loaded, load = [], Network.__init__
    monkeypatch.setattr(Network, "__init__", lambda *given: loaded.append(1) or load(*given))
    opened = shotseek.open(trained.store)
    assert opened.models()[0].pictures
    opened.search("red", like="val-red")
    assert not loaded
    found = opened.search(k=2, picture=saved(picture(0, "green"), "JPEG"))
    assert ({hit.shot for hit in found}, loaded) == ({"train-green", "val-green"}, [1])
    (tmp_path / "a.webp").write_bytes(saved(picture(0, "blue"), "WEBP"))
    result = cli("search", "--picture", tmp_path / "a.webp", "--store", trained.store, "--json")
    assert result.json()["hits"][0]["shot"].endswith("-blue")


def test_a_model_on_features_made_elsewhere_says_that_it_cannot(large):
    with pytest.raises(shotseek.InputError, match=r"\(a, b\) can embed a picture"):
        large.opened.search(picture=saved(picture(0)))


def test_a_clip_backbone_sees_the_picture_held_still(weights):
    stills = Stills(backbone_column("numbers", weights()), Machine(weights(), "cpu"))
    assert stills.features(read_picture(saved(picture(77)))).values.tolist() == [[77] * 32]


@pytest.mark.parametrize("framing", [USUAL_FRAMING, Framing(256, crop=True)])
def test_a_picture_is_scaled_as_a_frame_is(tmp_path, framing):
    photo = data.coffee()
    options = {"size": (600, 400), "paint": lambda *_: photo, "options": {"crf": "0"}}
    frame = next(iter(PyAVReader(write_video(tmp_path / "a.mp4", 1, **options))))
    square = framed(read_picture(saved(photo)), framing)
    assert difference(square, framing.of(frame)) < 3  # FFmpeg renders up to 2 darker


def test_a_picture_is_read_as_a_viewer_shows_it():
    upright = picture(5, "red")
    (exif := Image.Exif())[0x0112] = 6  # turn it clockwise
    turned = saved(np.rot90(upright), "JPEG", exif=exif, quality=95)
    for content in (turned, saved(Image.fromarray(upright).convert("CMYK"), "TIFF")):
        assert difference(read_picture(content), read_picture(saved(upright))) < 3
    assert (read_picture(saved(np.zeros((8, 8, 4), np.uint8))) == 255).all()
    assert (read_picture(saved(Image.new("P", (8, 8)), "GIF", transparency=0)) == 255).all()
    assert (read_picture(saved(np.full((8, 8), 100 << 8, np.uint16))) == 100).all()


def test_an_iphones_picture_is_read_upright():
    """As an iPhone writes it: in tiles, lying on its side, and turned by both HEIF and EXIF."""
    heic = Path(__file__).parents[1] / "support/turned.heic"
    squares = (framed(each, USUAL_FRAMING) for each in (read_picture(heic), picture(5, "red")))
    assert difference(*squares) < 3


@pytest.mark.parametrize("orientation", [1, 2, 5, 6])
@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_a_large_picture_is_scaled_as_if_in_one_piece(orientation, format):
    large = Image.fromarray(data.coffee()).resize((2801, 1801), Image.Resampling.NEAREST)
    (exif := large.getexif())[0x0112] = orientation
    whole = ImageOps.exif_transpose(large).resize((224, 224), Image.Resampling.BILINEAR)
    content = saved(large, format, exif=exif, compress_level=0)
    assert difference(framed(read_picture(content), USUAL_FRAMING), np.array(whole)) < 0.5


def test_a_large_transparent_picture_is_held_only_once(tmp_path):
    side = 4000
    Image.new("RGBA", (side, side)).save(tmp_path / "a.png", compress_level=1)
    code = """if True:
        import sys, re, pathlib
        from shotseek.pipeline.search.pictures import read_picture
        peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        before = peak()
        read_picture(pathlib.Path(sys.argv[1]))
        print((peak() - before) * 1024)"""
    assert int(run("python", "-c", code, tmp_path / "a.png").stdout) < 1.7 * 4 * side**2


def claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    small = saved(picture(0))
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "none of the formats"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "none of the formats"),
        (saved(picture(0))[:200], "is damaged"),
        (claiming(9_000), "limit of 80,000,000 pixels"),
        (claiming(90_000), "limit of 80,000,000 pixels"),
        (saved(Image.new("1", (1, 65_536))), "65,535 on a side"),
        (saved(picture(0), "WEBP"), "limit of 100 pixels"),
        (bytes(2_000_001), "limit of 2 MB"),
    ],
    ids=["empty", "postscript", "cut", "large", "huge", "tall", "webp", "long"],
)
def test_a_bad_picture_is_refused(content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_BYTES", 2_000_000)
    monkeypatch.setitem(pictures.MOST_PIXELS_OF, "WEBP", 100)
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(shotseek.InputError, match=rf"a\.png .*{message}"):
        read_picture(tmp_path / "a.png")
