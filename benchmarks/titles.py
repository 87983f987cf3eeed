"""Videos of real footage with seeded titles and lower thirds drawn over it."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.cuts import ffmpeg, scene_files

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
    (width, height), seconds = size, SECONDS / SCENES
    fill = f"fps={RATE},scale={width}:{height}:force_original_aspect_ratio=increase:flags=bilinear"
    inputs: list[object] = []
    steps = []
    for number, scene in enumerate(scenes):
        inputs += "-stream_loop", -1, "-t", seconds + 1, "-i", scene
        crop = f"crop={width}:{height},setsar=1,format=yuv420p"
        steps.append(f"[{number}:v]{fill},{crop},trim=duration={seconds}[s{number}]")
    steps.append("".join(f"[s{number}]" for number in range(SCENES)) + f"concat={SCENES}[v0]")
    for number, title in enumerate(titles):
        scene_number, offset = divmod((title.start + title.end) / 2, seconds)
        is_bright = title.style == "plain" and _is_bright(scenes[int(scene_number)], offset, title)
        picture, left, top = _drawn(title, size, is_bright, random)
        picture.save(file := path.with_name(f"{path.stem}-{number}.png"))
        length, fade = title.end - title.start, max(title.fade, 0.001)
        inputs += "-loop", 1, "-framerate", RATE, "-t", length, "-i", file
        steps += (
            f"[{SCENES + number}:v]format=yuva420p,fade=in:d={fade}:alpha=1,"
            f"fade=out:st={length - fade}:d={fade}:alpha=1,setpts=PTS+{title.start}/TB[t{number}]",
            f"[v{number}][t{number}]overlay={left}:{top}:eof_action=pass[v{number + 1}]",
        )
    coding = "-preset", "ultrafast", "-crf", 26, "-threads", 1, "-t", SECONDS
    part = path.with_suffix(".part.mp4")
    ffmpeg(*inputs, "-filter_complex", ";".join(steps), "-map", f"[v{TITLES}]", *coding, part)
    part.rename(path)


def _is_bright(scene: Path, time: float, title: Title) -> bool:
    """Behind the title. Nobody would put plain white letters on a white wall."""
    command = ["ffmpeg", "-nostdin", "-v", "error", "-stream_loop", "-1", "-i", str(scene)]
    command += ["-ss", str(time), "-frames:v", "1", "-s", "10x10", "-pix_fmt", "gray"]
    grey = subprocess.run([*command, "-f", "rawvideo", "-"], check=True, capture_output=True)
    behind = np.s_[4:6, 2:8] if title.kind == "title" else np.s_[7:9, :5]
    return bool(np.frombuffer(grey.stdout, np.uint8).reshape(10, 10)[behind].mean() > 140)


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
