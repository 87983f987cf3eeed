"""How much text on screen is read, and at what cost on one core.

DATA holds msvd-sample, open-videos and scene-text. The reader was tuned on the `tuning` titles.
"""

import argparse
import json
import re
import time
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import av

from benchmarks.titles import SECONDS, SEEDS, Title, Video, titled_videos
from shotseek.extractors.decoders.pyav import PyAVReader
from shotseek.extractors.text.cues import Cue
from shotseek.extractors.text.ocr.views import SMALL_PIXELS, ZOOM, views_of
from shotseek.extractors.text.ocr.watching import boxes_in
from shotseek.extractors.text.screen import Reader

PARTS = "titles", "peer", "scene-text"


def words(text: str) -> list[str]:
    """With no case, accents or punctuation."""
    parts = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(r"\w+", "".join(each for each in parts if not unicodedata.combining(each)))


def overlaps(title: Title, cue: Cue) -> bool:
    return cue.start < title.end and title.start < cue.end


def is_whole_in(title: Title, cue: Cue) -> bool:
    return f" {' '.join(words(title.text))} " in f" {' '.join(words(cue.text))} "


def share_in(title: Title, cues: list[Cue]) -> float:
    drawn = Counter(words(title.text))
    return (drawn & Counter(words(" ".join(cue.text for cue in cues)))).total() / drawn.total()


def cues_in(path: Path, reader: Reader) -> list[Cue]:
    return reader.read(path, lambda seconds: None).cues


class Cost:
    """What a reader spends from now on."""

    def __init__(self, reader: Reader) -> None:
        self._networks = reader.networks
        self._before = self._spent()

    def _spent(self) -> dict[str, float]:
        return {
            "searches": self._networks.searches,
            "searched_as_whole_pictures": self._networks.pixels_searched / SMALL_PIXELS,
            "lines_spelt": self._networks.lines_spelt,
            "cpu_seconds": time.process_time(),
            "wall_seconds": time.perf_counter(),
        }

    def report(self, seconds: float | None = None) -> dict[str, float]:
        spent = {name: value - self._before[name] for name, value in self._spent().items()}
        if seconds:
            spent["video_seconds"] = seconds
            spent["times_real_time_by_cpu"] = seconds / spent["cpu_seconds"]
            spent["times_real_time_by_wall"] = seconds / spent["wall_seconds"]
        return {name: round(value, 1) for name, value in spent.items()}


def measure_titles(videos: list[Video], reader: Reader) -> dict[str, Any]:
    cost = Cost(reader)
    tracks = [cues_in(video.path, reader) for video in videos]
    spent = cost.report(SECONDS * len(videos))
    counts: Counter[str] = Counter()
    errors: list[float] = []
    missed, other = [], []
    for video, cues in zip(videos, tracks, strict=True):
        matched = set()
        for title in video.titles:
            near = [cue for cue in cues if overlaps(title, cue) and share_in(title, [cue]) > 0]
            whole = [cue for cue in near if is_whole_in(title, cue)]
            matched.update(near)
            counts["drawn"] += 1
            counts["found"] += bool(whole)
            counts["half_of_the_words_found"] += share_in(title, near) >= 0.5
            counts["in_several_cues"] += len(near) > 1
            if whole:
                errors += abs(whole[0].start - title.start), abs(whole[-1].end - title.end)
            else:
                read = [cue.text for cue in near]
                missed.append(f"{video.path.name}: {title} read as {read}")
        other += [f"{video.path.name} {c.start:.1f}: {c.text}" for c in cues if c not in matched]
    return {
        **counts,
        "share_found": round(counts["found"] / counts["drawn"], 3),
        "lenient_share": round(counts["half_of_the_words_found"] / counts["drawn"], 3),
        "mean_seconds_off_at_either_end": round(sum(errors) / max(len(errors), 1), 2),
        "cues_of_no_drawn_text": len(other),  # some footage has text of its own
        "cost": spent,
        "missed": missed,
        "other_cues": other,
    }


def measure_peer(videos: list[Video], reader: Reader) -> dict[str, Any]:
    """The same networks on one whole picture each second, and the reader on the same videos."""
    cost = Cost(reader)
    for video in videos:
        due = 0
        for view in views_of(PyAVReader(video.path), lambda seconds: None):
            if view.time >= due:
                due += 1
                for box in boxes_in(view, 0, view.size[1], [], reader.networks):
                    reader.networks.spell(view.large, ZOOM, box)
    each_second, cost = cost.report(SECONDS * len(videos)), Cost(reader)
    for video in videos:
        cues_in(video.path, reader)
    return {"each_second": each_second, "on_change": cost.report(SECONDS * len(videos))}


def wrap(photograph: Path, video: Path) -> None:
    """The same JPEG bytes, in a video's container."""
    video.parent.mkdir(parents=True, exist_ok=True)
    with av.open(photograph) as source, av.open(video, "w") as target:
        packet = next(source.demux())
        packet.stream = target.add_stream_from_template(source.streams.video[0])
        target.mux(packet)


def measure_scene_text(folder: Path, every: int, video: Path, reader: Reader) -> dict[str, Any]:
    """Each photograph is read as a video of one frame."""
    cost, found, legible = Cost(reader), 0, 0
    labelled = list(json.loads((folder / "words.json").read_text()).items())[::every]
    for name, labels in labelled:
        wrap(folder / name, video)
        read = " ".join(words(" ".join(cue.text for cue in cues_in(video, reader))))
        found += sum(f" {' '.join(words(label))} " in f" {read} " for label in labels)
        legible += len(labels)
    counts = {"photographs": len(labelled), "words": legible, "found": found}
    return counts | {"recall": round(found / legible, 3), "cost": cost.report()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--titles", choices=list(SEEDS), default="test")
    parser.add_argument("--videos", type=int, default=15, help="of four titles each")
    parser.add_argument("--peer-videos", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, help="read every Nth photograph only")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--build", type=Path, default=Path("build"))
    options = parser.parse_args()
    reader, folder = Reader(None, "cpu", 1), options.build / "screen-text" / options.titles

    def videos(count: int) -> list[Video]:
        return list(titled_videos(options.data, options.titles, count, folder))

    results = {}
    if "titles" in options.parts:
        results["titles"] = measure_titles(videos(options.videos), reader)
    if "peer" in options.parts:
        results["peer"] = measure_peer(videos(options.peer_videos), reader)
    if "scene-text" in options.parts:
        photographs, video = options.data / "scene-text", folder.parent / "photograph.mkv"
        results["scene_text"] = measure_scene_text(photographs, options.every, video, reader)
    print(json.dumps(results, indent=1, ensure_ascii=False))


if __name__ == "__main__":
    main()
