"""A clip of a file with several sound tracks can be heard."""

import numpy as np
import pytest

from shotseek.web.originals import media_type
from tests.exporting.test_cutting import GROUPS, cut, sound_of
from tests.support.videos import write_video

HISS = "random(0)/2000"


def tone(hertz, when="1"):
    return f"0.4*sin(2*PI*{hertz}*t)*{when}"


def tones(samples):
    """The loudness of each that can be heard."""
    levels = np.abs(np.fft.rfft(samples[:24000])) / 12000
    return {2 * int(at): round(float(levels[at]), 1) for at in np.flatnonzero(levels > 0.1)}


@pytest.mark.parametrize(
    ("extension", "tracks", "flags", "expected"),
    [
        ("mxf", ["0", tone(440)], "-c:v mpeg2video", [440]),
        ("mov", [HISS, tone(440), "0", tone(700)], "", [440, 700]),
        ("ts", [tone(440), tone(700)], "-c:a aac", [440, 700]),
        ("mkv", ["0|0", f"{tone(440)}|{tone(440)}", f"{tone(700)}|{tone(700)}"], "", [440]),
        ("mkv", [tone(440), tone(700)], "-metadata:s:a:1 language=ger", [440]),
        ("mp4", [f"{tone(440, 'lt(t,0.5)')}|0", f"{tone(700)}|0"], "-c:a aac", [700]),
        ("mkv", [f"{tone(n)}|0" for n in (440, 700)], "-disposition:a:1 default", [700]),
        ("mov", ["|".join(["0"] * 10 + [tone(440)] * 2)], "", [440]),
        ("mov", ["0", "0"], "", []),
    ],
    ids=["mxf", "microphones", "ts", "stereo", "languages", "ended", "default", "many", "none"],
)
def test_what_a_clip_plays(ffmpeg, tmp_path, extension, tracks, flags, expected):
    arguments = ["-i", write_video(tmp_path / "a.mp4", 50, options=GROUPS)]
    for track in tracks:
        arguments += ["-f", "lavfi", "-i", f"aevalsrc='{track}':d=2:s=48000"]
    for number in range(1 + len(tracks)):
        arguments += ["-map", number]
    codecs = ("-c:v", "copy", "-c:a", "pcm_s16le", *flags.split())
    ffmpeg(*arguments, *codecs, path := tmp_path / f"b.{extension}")
    samples = sound_of(cut(path, (1, 1.6), tmp_path / "clip.mp4"))
    assert tones(samples) == dict.fromkeys(expected, 0.4)
    assert len(samples) / 48000 == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize(("count", "expected"), [(1, "video/mp4"), (2, None)])
def test_a_browser_gets_the_preview_of_a_file_with_several_tracks(
    ffmpeg, tmp_path, count, expected
):
    inputs = ("-i", write_video(tmp_path / "a.mp4", 10), "-f", "lavfi", "-i", "sine=d=0.4")
    ffmpeg(*inputs, "-map", 0, *["-map", 1] * count, "-c:v", "copy", tmp_path / "b.mp4")
    assert media_type(tmp_path / "b.mp4", 0.4) == expected
