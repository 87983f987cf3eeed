"""A small archive, and a real server of it on loopback."""

from contextlib import contextmanager

import shotseek
from shotseek.web.latest import Latest
from shotseek.web.server import listening
from tests.support.videos import write_video

HOSTILE = 'odd/=<img src=x onerror=alert(1)> #1 100%25 "é😀"&a=$(b)\''
TOKEN = "a-token-for-the-tests"
SECOND = 25  # frames


def scenes(*colours):
    return [(colour, SECOND) for colour in colours]


def write_videos(folder):
    """Every shot lasts a second, and no two frames show the same number."""
    write_video(folder / "trips/day one.mp4", scenes("red", "green", "blue"))
    write_video(folder / "trips/sea.avi", scenes("blue", "yellow"), first=100, codec="mpeg4")
    late = range(50, 50 + 2 * SECOND)
    write_video(folder / "late.mp4", scenes("green", "red"), first=200, stamps=late)
    write_video(folder / f"{HOSTILE}.mp4", scenes("yellow"), first=300)
    write_video(folder / "caf\udce9.mp4", scenes("white"), first=400)  # a name in Latin-1
    write_video(folder / "long.mp4", scenes("white", "black") * 32, first=500)  # over a page
    (folder / "<b>broken.mp4").write_text("junk")
    return folder


@contextmanager
def serving(store, token=None):
    with listening(latest := Latest(store, shotseek.open), "127.0.0.1", 0, token) as server:
        latest.look()
        with latest.following(), server.in_background():
            yield server.url
