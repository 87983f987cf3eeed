"""Text drawn with Pillow, read by the real models."""

import subprocess
import sys
from pathlib import Path

import av
import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from shotseek.extractors.errors import DecodeError, ExtractorError
from shotseek.extractors.text import screen

SIZE = WIDTH, HEIGHT = 640, 360
FONT = Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf"
PHOTOGRAPH = Image.fromarray(data.coffee()).resize((1000, 600))


@pytest.fixture(scope="module")
def reader():
    return screen.Reader(None, "cpu", 1)


def plain(size=SIZE):
    return Image.new("RGB", size, (20, 40, 90))


def panning(time):
    left = round(time * 24)
    return PHOTOGRAPH.crop((left, 100, left + WIDTH, 100 + HEIGHT))


def write(picture, text, place=(40, 150), height=28, opacity=1.0):
    written, font = picture.copy(), ImageFont.truetype(FONT, height)
    ImageDraw.Draw(written).text(place, text, "white", font, stroke_width=1, stroke_fill="black")
    return Image.blend(picture, written, opacity)


def film(path, picture_at, times):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 8, options={"preset": "ultrafast"})
        stream.width, stream.height = picture_at(0).size
        for time in times:
            frame = av.VideoFrame.from_image(picture_at(time))
            frame.pts = round(time * 8)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.fixture
def read(reader, tmp_path):
    def cues(picture_at, seconds=None, times=None):
        path = film(tmp_path / "video.mkv", picture_at, times or np.arange(0, seconds, 1 / 8))
        return reader.read(path, lambda time: None).cues

    return cues


def assert_cues(cues, *expected):
    assert [cue.text for cue in cues] == [text for text, _, _ in expected]
    for cue, (_, start, end) in zip(cues, expected, strict=True):
        assert (cue.start, cue.end) == pytest.approx((start, end), abs=0.5)


def test_a_lower_third_that_fades_in_over_moving_footage_is_one_cue(read):
    def picture_at(time):
        opacity = float(np.clip(min(time - 1.5, 3.5 - time) / 0.4, 0, 1))
        picture = write(panning(time), "Zoë Müller", (40, 270), 26, opacity)
        return write(picture, "Head of the river survey", (40, 304), 18, opacity)

    assert_cues(read(picture_at, 5), ("Zoë Müller Head of the river survey", 1.5, 3.5))


def test_a_held_slide_is_read_once_and_its_blocks_are_apart(read, reader):
    slide = write(plain(), "Tipping points", (40, 30), 36)
    slide = write(slide, "Ice sheets melt\nand the sea rises", (40, 200), 22)
    before = reader.networks.searches
    cues = read(lambda time: slide, 12)
    assert_cues(cues, ("Tipping points", 0, 12), ("Ice sheets melt and the sea rises", 0, 12))
    assert reader.networks.searches == before + 1


def test_a_caption_that_changes_by_one_character_or_comes_back_is_a_new_cue(read):
    texts = ["Chapter 1", "Chapter 2", "", "Chapter 2"]
    cues = read(lambda time: write(plain(), texts[int(time // 2)]), 8)
    assert_cues(cues, ("Chapter 1", 0, 2), ("Chapter 2", 2, 4), ("Chapter 2", 6, 8))


def test_a_line_that_is_typed_is_one_cue(read):
    text = "The harbour at dawn"
    cues = read(lambda time: write(plain(), text[: int(time * 10) + 1]), 4)
    assert [cue.text for cue in cues] == [text]


def test_a_clock_and_a_ticker_do_not_flood_the_track(read):
    news = "Markets fall as storms close the ports and ferries stay at home for a third day"

    def picture_at(time):
        picture = write(plain(), f"12:04:{int(time) + 17}", (480, 20), 22)
        picture = write(picture, news, (200 - round(time * 70), 320), 20)
        return write(picture, "Evening news") if time >= 4 else picture

    texts = [cue.text for cue in read(picture_at, 10)]
    assert sum(text.startswith("12:04") for text in texts) == 1
    assert "Evening news" in texts
    assert len(texts) <= 4


def test_frames_that_are_held_for_long_are_each_read(read):
    texts = {0: "First slide", 30: "Second slide", 600: ""}
    cues = read(lambda time: write(plain(), texts[time]), times=list(texts))
    assert_cues(cues, ("First slide", 0, 30), ("Second slide", 30, 600))


def test_one_upright_frame_with_small_print_is_read(read):
    picture = write(plain((720, 1280)), "Filmed in Lisbon in 1998", (60, 900), 17)
    [cue] = read(lambda time: picture, times=[0])
    assert cue.text == "Filmed in Lisbon in 1998"
    assert cue.start < cue.end


def test_footage_with_no_text_gives_no_cues_and_reports_every_frame(reader, tmp_path):
    times, reached = np.arange(0, 2, 1 / 8), []
    assert reader.read(film(tmp_path / "pan.mkv", panning, times), reached.append).cues == []
    assert reached == pytest.approx(times)


def test_a_file_that_is_no_video_is_a_decode_error(reader, tmp_path):
    (tmp_path / "empty.mp4").touch()
    with pytest.raises(DecodeError):
        reader.read(tmp_path / "empty.mp4", lambda time: None)


@pytest.mark.parametrize("module", ["rapidocr", "onnxruntime", "cv2"])
def test_a_missing_extra_is_named(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ExtractorError, match=r"\.\[screen-text\]"):
        screen.prepare(None)


def test_nothing_heavy_is_imported_early_and_nothing_that_downloads_at_all():
    script = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from shotseek.extractors.text import screen
screen.prepare(None)
assert not {"av", "cv2", "onnxruntime"} & set(sys.modules)
screen.Reader(None, "cpu", 1)
assert not {"rapidocr", "torch"} & set(sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    subprocess.run([sys.executable, "-c", script], check=True)
