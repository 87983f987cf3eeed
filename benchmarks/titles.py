"""Videos of real footage with seeded titles and lower thirds drawn over it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import matplotlib
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from benchmarks.cuts import scene_files

RATE, SECONDS, SCENES, TITLES = 25, 20, 3, 4  # of each video
SIZES = (640, 360), (854, 480), (1280, 720), (640, 480)
SEEDS = {"tuning": 1, "test": 2}
STYLES = "box", "see-through box", "outline", "shadow", "plain"
FONTS = Path(matplotlib.get_data_path()) / "fonts/ttf"
WITH_ACCENTS = (
    "DejaVuSans DejaVuSans-Bold DejaVuSans-Oblique DejaVuSansMono DejaVuSerif DejaVuSerif-Bold "
    "STIXGeneral STIXGeneralBol STIXGeneralItalic"
)
WITHOUT_ACCENTS = "cmss10 cmb10"
LIGHT = "white", "white", "#ffe14d", "#bfe9ff", "#f5e6c8"
DARK = "black", "#10285a", "#8a1020", "#14462d"
GIVEN_NAMES = "Amara José Ingrid Wei Priya Tomás Olivia Kwame Zoë Henrik Fatima Liam Yuki François"
SURNAMES = "Okafor Müller Lindqvist Zhang Raman García Whitfield Mensah Dubois Kowalski Ito Byrne"
ROLES = "Director Professor Curator Reporter Engineer Mayor Volunteer Historian Coach Chef"
PLACES = "Lisbon Nairobi Glasgow Montréal Osaka Zürich Chicago Mumbai Valparaíso Tallinn"

# For each plane of a picture: where a title lies, its values and their opacity.
Layer = list[tuple[tuple[slice, slice], NDArray, NDArray]]


class Title(NamedTuple):
    kind: str
    style: str
    font: str
    text: str  # with a line end between its lines
    start: float
    end: float
    fade: float  # seconds, at each end


class Video(NamedTuple):
    path: Path
    titles: list[Title]


def titled_videos(data: Path, split: str, count: int, folder: Path) -> Iterator[Video]:
    """The splits share no footage. Files that an earlier run made are used again."""
    folder.mkdir(parents=True, exist_ok=True)
    sources = scene_files(data, split)
    if split == "test":
        sources += (data / "open-videos").glob("tears*")
    captions = (data / "msvd-sample/captions.txt").read_text().splitlines()
    phrases = [words for line in captions if len(words := _plain_words(line)) >= 5]
    for number in range(count):
        random = np.random.default_rng([SEEDS[split], number])
        titles = [_title(number * TITLES + slot, phrases, random) for slot in range(TITLES)]
        path = folder / f"{number}.mp4"
        if not path.exists():
            scenes = [sources[(number * SCENES + each) % len(sources)] for each in range(SCENES)]
            _film(path, scenes, SIZES[number % len(SIZES)], titles, random)
        yield Video(path, titles)


def _plain_words(line: str) -> list[str]:
    return [word for word in line.split()[1:] if word.isascii() and word.isalpha()]


def _title(number: int, phrases: list[list[str]], random: np.random.Generator) -> Title:
    def one_of(words: str) -> str:
        return str(random.choice(words.split()))

    kind = "title" if number % 2 else "lower third"
    if kind == "title":
        words = phrases[random.integers(len(phrases))][: random.integers(2, 6)]
        text = (str.upper, str.title, str.capitalize)[random.integers(3)](" ".join(words))
    else:
        text = f"{one_of(GIVEN_NAMES)} {one_of(SURNAMES)}"
        text = text.upper() if random.random() < 0.3 else text
        if random.random() < 0.75:
            text += f"\n{one_of(ROLES)}, {one_of(PLACES)}"
    font = one_of(f"{WITH_ACCENTS} {WITHOUT_ACCENTS}" if text.isascii() else WITH_ACCENTS)
    slot, seconds = SECONDS / TITLES, float(random.choice([2, 2, 3, 4]))
    start = round(number % TITLES * slot + random.uniform(0.2, slot - seconds - 0.2), 2)
    fade = float(random.choice([0, 0.25, 0.5]))
    return Title(kind, STYLES[number % len(STYLES)], font, text, start, start + seconds, fade)


def _film(
    path: Path,
    scenes: list[Path],
    size: tuple[int, int],
    titles: list[Title],
    random: np.random.Generator,
) -> None:
    part = path.with_suffix(".part.mp4")
    footage = (picture for scene in scenes for picture in _footage(scene, size))
    layers: dict[Title, Layer] = {}
    with av.open(part, "w") as container:
        coding = {"preset": "ultrafast", "crf": "26", "threads": "1"}
        stream = container.add_stream("libx264", RATE, options=coding)
        stream.width, stream.height = size
        for number, picture in zip(range(SECONDS * RATE), footage, strict=False):
            for title in titles:
                inside = min(number / RATE - title.start, title.end - number / RATE)
                if inside > 0:
                    if title not in layers:
                        is_bright = title.style == "plain" and _is_bright(picture, title)
                        layers[title] = _layer(*_drawn(title, size, is_bright, random))
                    _lay(layers[title], picture, inside / max(inside, title.fade))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "yuv420p")))
        container.mux(stream.encode())
    part.rename(path)


def _footage(scene: Path, size: tuple[int, int]) -> Iterator[NDArray]:
    """A scene's share of a video, stretched to its size and repeated if it is too short."""
    scaler, left = VideoReformatter(), SECONDS * RATE // SCENES + 1
    while True:
        with av.open(scene) as container:
            rate, made = float(container.streams.video[0].guessed_rate or RATE), 0
            for number, frame in enumerate(container.decode(video=0), 1):
                while made / RATE < number / rate:
                    yield scaler.reformat(frame, *size, "yuv420p", threads=1).to_ndarray().copy()
                    made, left = made + 1, left - 1
                    if not left:
                        return


def _planes(picture: NDArray) -> list[NDArray]:
    height, width = len(picture) * 2 // 3, picture.shape[1]
    return [picture[:height], *picture[height:].reshape(2, height // 2, width // 2)]


def _is_bright(picture: NDArray, title: Title) -> bool:
    """Behind the title. Nobody would put plain white letters on a white wall."""
    luma = Image.fromarray(_planes(picture)[0]).resize((10, 10), Image.Resampling.BOX)
    behind = np.s_[4:6, 2:8] if title.kind == "title" else np.s_[7:9, :5]
    return bool(np.asarray(luma)[behind].mean() > 140)


def _layer(drawn: Image.Image, left: int, top: int) -> Layer:
    layer = []
    for index, step in enumerate((1, 2, 2)):
        scaled = drawn.reduce(step)
        full_range = np.asarray(scaled.convert("RGB").convert("YCbCr"), np.float32)[..., index]
        opacity = np.asarray(scaled, np.float32)[..., 3] / 255
        x, y = left // 2 * 2 // step, top // 2 * 2 // step
        area = np.s_[y : y + scaled.height, x : x + scaled.width]
        layer.append((area, 16 + full_range * (224 if index else 219) / 255, opacity))
    return layer


def _lay(layer: Layer, picture: NDArray, share: float) -> None:
    for plane, (area, values, opacity) in zip(_planes(picture), layer, strict=True):
        plane[area] = plane[area] + (values - plane[area]) * opacity * share


def _drawn(
    title: Title, size: tuple[int, int], is_bright: bool, random: np.random.Generator
) -> tuple[Image.Image, int, int]:
    """The title on a clear ground, and where its top left corner goes."""
    (width, height), lines, file = size, title.text.split("\n"), FONTS / f"{title.font}.ttf"
    em = height * (
        random.uniform(0.06, 0.14) if title.kind == "title" else random.uniform(0.04, 0.065)
    )
    em *= min(1, 0.82 * width / ImageFont.truetype(file, em).getlength(lines[0]))
    fonts = [ImageFont.truetype(file, em * share) for share in (1, 0.75)][: len(lines)]
    longest = max(font.getlength(line) for font, line in zip(fonts, lines, strict=True))
    ink, ground = str(random.choice(LIGHT)), str(random.choice(DARK))
    if is_bright or (title.style == "box" and random.random() < 0.4):
        ink, ground = ground, ink
    picture = Image.new("RGBA", (round(longest + em), round(em * (0.6 + 1.1 * len(lines)))), ground)
    picture.putalpha({"box": 255, "see-through box": 150}.get(title.style, 0))
    draw, edge = ImageDraw.Draw(picture), max(1, round(em / 18))
    for row, (font, line) in enumerate(zip(fonts, lines, strict=True)):
        x, y = em / 2, em * (0.25 + 1.25 * row)
        if title.style == "shadow":
            draw.text((x + edge, y + edge), line, "black", font)
        outline = edge if title.style == "outline" else 0
        draw.text((x, y), line, ink, font, stroke_width=outline, stroke_fill="black")
    if title.kind == "title":
        return picture, (width - picture.width) // 2, (height - picture.height) // 2
    return picture, round(width * 0.06), round(height * 0.92 - picture.height)
