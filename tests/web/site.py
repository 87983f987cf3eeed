"""A small archive, and a real server of it on loopback."""

from contextlib import contextmanager
from html import escape

import shotseek
from shotseek.web.latest import Latest
from shotseek.web.server import listening
from tests.search.test_words import rewrite, with_sound
from tests.support.videos import picture, write_video

HOSTILE = 'odd/=<img src=x onerror=alert(1)> #1 100%25 "é😀"&a=$(b)\''
TOKEN = "a-token-for-the-tests"
MARKUP = "<img src=x onerror=alert(1)>"
SECOND = 25  # frames


def scenes(*colours):
    return [(colour, SECOND) for colour in colours]


def write_videos(folder):
    """Every shot lasts a second, and no two frames show the same number."""
    write_video(folder / "trips/day one.mp4", scenes("red", "green", "blue"))
    write_video(folder / "trips/sea.avi", scenes("blue", "yellow"), first=100, codec="mpeg4")
    late = range(50, 50 + 2 * SECOND)
    write_video(folder / "late.mp4", scenes("green", "red"), first=200, stamps=late)
    (folder / "late.srt").write_text("1\n00:00:00,200 --> 00:00:00,800\nHello\n")
    write_video(folder / f"{HOSTILE}.mp4", scenes("yellow"), first=300)
    write_video(folder / "caf\udce9.mp4", scenes("white"), first=400)  # a name in Latin-1
    write_video(folder / "long.mp4", scenes("white", "black") * 32, first=500)  # over a page
    (folder / "<b>broken.mp4").write_text("junk")
    return folder


def write_vtt(path, cues):
    def stamp(seconds):
        return f"{seconds // 60:02.0f}:{seconds % 60:06.3f}"

    blocks = (f"{stamp(start)} --> {stamp(end)}\n{escape(text)}\n" for start, end, text in cues)
    path.write_text("\n".join(["WEBVTT\n", *blocks]))


def still(number, colour, size):
    return picture(0, colour, size)


def write_talks(folder):
    """Videos with words and facts. A lecture is one still shot of 200 s, with 5,000 lines."""
    talk = write_video(folder / "talk.mp4", scenes("red", "green", "blue"))
    tags = {
        "creationdate": "2019-02-12T23:30:00-0800",
        "model": MARKUP,
        "location.ISO6709": "+47.3769+008.5417/",
    }
    stated = [x for k, v in tags.items() for x in ("-metadata", f"com.apple.quicktime.{k}={v}")]
    rewrite(talk, "-movflags", "use_metadata_tags", *stated)
    english = [
        (0.2, 0.9, f"Welcome {MARKUP} everyone"),
        (1.2, 1.5, "We are near a climate tipping point"),
        (1.6, 2.2, "and this goes over the cut"),
        (2.4, 2.9, "Goodbye"),
    ]
    write_vtt(folder / "talk.en.vtt", english)
    write_vtt(folder / "talk.de.vtt", [(1.2, 1.9, "Die alten Häuser")])
    for name, codec in (("lecture.mp4", "libx264"), ("old.avi", "mpeg4")):
        video = write_video(
            folder / name, 200, rate=1, codec=codec, options={"bf": "0"}, paint=still
        )
        lines = [(at / 25, (at + 1) / 25, f"Sentence {at}") for at in range(5000)]
        lines[150 * 25] = (150, 150.04, "An aardvark appears")
        write_vtt(video.with_suffix(".vtt"), lines)
    with_sound(write_video(folder / "unheard.mp4", scenes("yellow"), first=100))
    (folder / "unheard.srt").write_text("just notes\n")
    return folder


@contextmanager
def serving(store, token=None, judges=None):
    latest = Latest(store, shotseek.open)
    with listening(latest, "127.0.0.1", 0, token, judges) as server:
        latest.look()
        with latest.following(), server.in_background():
            yield server.url
