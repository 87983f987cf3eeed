"""Videos of numbered frames, at the rates and with the sound and timecodes that editors meet."""

from fractions import Fraction
from typing import NamedTuple

from tests.support.videos import turned, write_video

NTSC = Fraction(1000, 1001)
ODD = "a&b <c> 'é' #1 100%\n002  AX"
SCENES = [("red", 20), ("green", 24), ("blue", 20)]  # so the second shot is frames 20 to 43
CLICK = "0.8*sin(2*PI*2000*t)*between(t,{0},{0}+0.02)"


class Video(NamedTuple):
    file: str
    rate: Fraction
    timecode: str | None = None
    tracks: tuple[int, ...] = ()  # the channels of each
    flags: str = "-c:v copy -c:a pcm_s16le"


VIDEOS = {
    "pal": Video("pal.mov", Fraction(25), "10:00:00:00", (2,)),
    "drop": Video("drop.mov", 30 * NTSC, "00:00:59;00", (1,)),  # its second shot skips labels
    "ntsc": Video("ntsc.mov", 30 * NTSC, "01:00:00:00", (1, 1, 2)),
    "fast": Video("fast.mov", 60 * NTSC, "00:09:59;30", (2,)),
    "film": Video("film.mov", 24 * NTSC, "23:59:58:12", (6,)),
    "tape": Video("tape.ts", Fraction(25), None, (2,), "-c:v copy -c:a aac -output_ts_offset 600"),
    "wide": Video("wide.mp4", Fraction(25), flags="-vf setsar=2 -preset ultrafast"),
    "upright": Video("upright.mp4", Fraction(30)),
    ODD: Video(f"{ODD}.mp4", Fraction(25)),
}


def first_number(name):
    return 100 * list(VIDEOS).index(name)


def write_archive(folder, ffmpeg):
    """In each sound track there is a click as frame 30 is shown."""
    (folder / "in").mkdir()
    for name, video in VIDEOS.items():
        options = {"rate": video.rate, "first": first_number(name), "options": {"g": "12"}}
        options |= turned(90) if name == "upright" else {}
        inputs = ["-i", write_video(folder / "plain.mp4", SCENES, **options)]
        for channels in video.tracks:
            click = "|".join([CLICK.format(float(30 / video.rate))] * channels)
            inputs += [
                "-f",
                "lavfi",
                "-i",
                f"aevalsrc='{click}':s=44100:d={float(64 / video.rate)}",
            ]
        maps = [word for number in range(1 + len(video.tracks)) for word in ("-map", number)]
        timecode = ["-timecode", video.timecode] if video.timecode else []
        ffmpeg(*inputs, *maps, *video.flags.split(), *timecode, folder / "in" / video.file)
    # Its frames come every 40 ms, but number 10 is held for five.
    stamps = [*range(11), *range(15, 68)]
    write_video(folder / "in/held.mp4", SCENES, first=2000, stamps=stamps)
    return folder / "in"
