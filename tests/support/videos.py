"""Test videos. A frame shows its own number as bars along its top, and a scene's colour below."""

from fractions import Fraction

import av
import numpy as np

BARS = 14
WIDTH, HEIGHT = 224, 128
COLOURS = {
    "red": (220, 30, 30),
    "green": (30, 200, 40),
    "blue": (30, 40, 220),
    "yellow": (230, 220, 40),
    "white": (240, 240, 240),
    "black": (15, 15, 15),
}


def picture(number, colour="black", size=(WIDTH, HEIGHT)):
    width, height = size
    pixels = np.full((height, width, 3), COLOURS.get(colour, colour), np.uint8)
    # The bars are faint and low, so that their changes are no cuts.
    bits = (number >> (np.arange(width) * BARS // width)) & 1
    pixels[: height // 8] = (88 + 80 * bits)[None, :, None]
    return pixels


def busy_picture(number, colour, size):
    """Noise makes every frame take about the same room, as in filmed video."""
    pixels = picture(number, colour, size)
    pixels[-32:, :64] = np.random.default_rng(number).integers(256, size=(32, 64, 1))
    return pixels


def scenery(number, colour, size):
    """Smooth colours that move, and have no symmetry."""
    x, y = np.meshgrid(*(np.linspace(0, 1, side) for side in size))
    waves = [np.sin(9 * x + 2 * y + number), np.cos(14 * y * x - number), np.sin(7 * y + x)]
    return (128 + 110 * np.stack(waves, axis=-1)).astype(np.uint8)


def assert_same_picture(ours, ffmpegs):
    """FFmpeg's conversion comes out about two levels dark."""
    difference = ours.astype(int) - ffmpegs
    assert abs(difference.mean()) < 3
    assert difference.std() < 2


def turned(degrees, mirrored=False):
    return {"setup": lambda stream: stream.set_display_rotation(degrees, hflip=mirrored)}


def two_fields(number, colour, size):
    pixels = scenery(number, colour, size)
    pixels[1::2] = 128
    return pixels


# Options for `write_video` that change how a frame is turned into a picture.
KINDS_OF_PICTURE = {
    "untagged": {},
    "untagged-hd": {"size": (1280, 720)},
    "bt709": {"options": {"colorspace": "bt709"}},
    "bt2020": {"options": {"colorspace": "bt2020nc"}},
    "full-range": {"options": {"color_range": "pc"}},
    "cropped": {"size": (450, 250)},
    "interlaced": {"options": {"flags": "+ildct"}, "paint": two_fields},
    "on-its-side": turned(90),
    "upside-down": turned(180),
    "mirrored-on-its-side": turned(270, mirrored=True),
}


def number_shown(pixels):
    height, width, _ = pixels.shape
    centres = ((np.arange(BARS) + 0.5) * width / BARS).astype(int)
    bits = pixels[height // 20, centres].mean(axis=-1) > 128
    return int(bits @ (1 << np.arange(BARS)))


def write_video(
    path,
    scenes,
    *,
    rate=25,
    codec="libx264",
    options=None,
    first=0,
    stamps=None,
    size=None,
    setup=None,
    muxing=None,
    paint=picture,
):
    """`scenes` is a number of frames, or a list of (colour, frames). Numbers start at `first`."""
    scenes = [("black", scenes)] if isinstance(scenes, int) else scenes
    colours = [colour for colour, frames in scenes for _ in range(frames)]
    size = size or (WIDTH, HEIGHT)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container_options=muxing or {}) as container:
        stream = container.add_stream(codec, rate, options=options or {})
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        if codec != "libx264":
            stream.bit_rate = 1_000_000
        if setup:
            setup(stream)
        for at, colour in enumerate(colours):
            frame = av.VideoFrame.from_ndarray(paint(first + at, colour, size), "rgb24")
            frame.pts, frame.time_base = stamps[at] if stamps else at, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_msb(root, video, rows, rate=25, offset=0.0):
    """`rows` are (first frame, last frame)."""
    lines = ["startframe\tstarttime\tendframe\tendtime"] + [
        f"{start}\t{offset + start / rate:.3f}\t{end}\t{offset + end / rate:.3f}"
        for start, end in rows
    ]
    (root / "msb").mkdir(parents=True, exist_ok=True)
    (root / "msb" / f"{video}.tsv").write_text("\n".join(lines) + "\n")


def write_v3c(root, video, scenes, rows, extension="mp4", **options):
    write_msb(root, video, rows, float(options.get("rate", 25)))
    return write_video(root / "videos" / video / f"{video}.{extension}", scenes, **options)
