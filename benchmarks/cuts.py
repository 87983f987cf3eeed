"""How many dissolves, fades and cuts between real scenes detection finds. It needs `ffmpeg`.

DATA holds msvd-sample and open-videos. Detection was tuned on the `tuning` scenes.
"""

import argparse
import json
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.detection.glances import glances
from shotseek.extractors.detection.takes import marked

RATE, SCENE_FRAMES = 25, 100
SHORTEST, LONGEST = 12, 51
SLACK_FRAMES = 2
KINDS = ("fade", "dissolve", "fadeblack", "fadewhite", "cut")  # xfade's names, and none
# The start of each file's name. Each is one take throughout (model-labelled).
SCENES = {
    "tuning": "6q1d Cjf2 He7G _0nX _9iG mHv4 Zbtp qeKX tcxh vuvp bigbuck car-det",
    "test": "8HB7 TZ86 XOAg _7nP ecm9 mmSQ pW9D sTMl u4T7 xPR0 bottle one-by",
}


class Joined(NamedTuple):
    path: Path
    kind: str
    start: float  # of the transition
    end: float


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)


def scene_files(data: Path, split: str) -> list[Path]:
    files = [*(data / "msvd-sample/videos").iterdir(), *(data / "open-videos").iterdir()]
    return [next(f for f in files if f.name.startswith(name)) for name in SCENES[split].split()]


def joined_scenes(sources: list[Path], count: int, folder: Path) -> Iterator[Joined]:
    """`count` of each kind. Files that an earlier run made are used again."""
    folder.mkdir(parents=True, exist_ok=True)
    scenes = [folder / f"{source.stem}.nut" for source in sources]
    for source, scene in zip(sources, scenes, strict=True):
        if not scene.exists():
            filters = f"scale=320:240,setsar=1,fps={RATE},format=yuv420p"
            frames = "-frames:v", SCENE_FRAMES, "-c:v", "rawvideo"
            ffmpeg("-i", source, "-an", "-vf", filters, *frames, scene)
    random = np.random.default_rng(0)
    for number in range(count * len(KINDS)):
        kind, (first, second) = KINDS[number % len(KINDS)], random.permutation(len(scenes))[:2]
        seconds = 0 if kind == "cut" else int(random.integers(SHORTEST, LONGEST + 1)) / RATE
        start, path = SCENE_FRAMES / RATE - seconds, folder / f"{number}-{kind}.mp4"
        if not path.exists():
            join = f"xfade={kind}:{seconds}:{start},format=yuv420p" if seconds else "concat"
            inputs = "-i", scenes[first], "-i", scenes[second]
            ffmpeg(*inputs, "-filter_complex", join, "-preset", "ultrafast", "-threads", 1, path)
        yield Joined(path, kind, start, start + seconds)


def take_starts(path: Path) -> list[float]:
    """Of all takes but the first."""
    return [each.time for each, begins in marked(glances(PyAVReader(path))) if begins][1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--scenes", choices=list(SCENES), default="test")
    parser.add_argument("--count", type=int, default=40, help="transitions of each kind")
    parser.add_argument("--build", type=Path, default=Path("build"))
    options = parser.parse_args()
    sources, slack = scene_files(options.data, options.scenes), SLACK_FRAMES / RATE
    found: Counter[str] = Counter()
    extra = 0
    for each in joined_scenes(sources, options.count, options.build / "cuts" / options.scenes):
        starts = take_starts(each.path)
        is_found = any(each.start - slack <= start <= each.end + slack for start in starts)
        found[each.kind] += is_found
        extra += len(starts) - is_found
    results = {
        "of_each_kind": options.count,
        "found": found,
        "extra_cuts": extra,
    }
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
