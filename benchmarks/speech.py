"""Word error rate and speed of transcription, on read sentences laid under a still picture."""

import argparse
import csv
import json
import re
import time
import unicodedata
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import av
import numpy as np
from faster_whisper import WhisperModel, decode_audio
from rapidfuzz.distance import Levenshtein

from shotseek.extractors.decoders.sound import RATE
from shotseek.extractors.text import speech
from shotseek.extractors.text.cues import Cue, Track, Word
from shotseek.extractors.text.whisper_weights import converted

PAUSE_SECONDS = (0.5, 2.5)
PEER_VIDEO = "librispeech-3005"  # no setting was chosen on this reader


def footage(data: Path, folder: Path) -> list[Path]:
    """A video for each reader or language. NAME.truth.json says what is said in it, and when."""
    groups = defaultdict(list)
    with (data / "speech" / "transcripts.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            first = row["file"].partition("-")[0]
            name = f"fleurs-{row['language']}" if first == "fleurs" else f"librispeech-{first}"
            groups[name].append(row)
    folder.mkdir(parents=True, exist_ok=True)
    videos = [folder / f"{name}.mp4" for name in groups]
    for video, rows in zip(videos, groups.values(), strict=True):
        if not (truth := video.with_suffix(".truth.json")).exists():
            truth.write_text(json.dumps(lay_out(data / "speech", rows, video), indent=1))
    return videos


def lay_out(folder: Path, rows: list[dict[str, str]], video: Path) -> dict[str, Any]:
    random, sound, utterances = np.random.default_rng(0), np.zeros(0, np.float32), []
    for row in rows:
        samples = decode_audio(str(folder / row["file"]))
        pause = np.zeros(int(random.uniform(*PAUSE_SECONDS) * RATE), np.float32)
        sound = np.concatenate([sound, pause, samples])
        end = len(sound) / RATE
        utterances.append(row | {"start": end - len(samples) / RATE, "end": end})
    with av.open(str(video), "w") as container:
        pictures = container.add_stream("mpeg4", 1)
        pictures.width = pictures.height = 64
        track = container.add_stream("aac", RATE, layout="mono")
        still = av.VideoFrame.from_ndarray(np.full((64, 64, 3), 128, np.uint8), "rgb24")
        for second in range(len(sound) // RATE + 1):
            still.pts = second
            container.mux(pictures.encode(still))
        frame = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
        frame.rate, frame.pts = RATE, 0
        container.mux([*pictures.encode(), *track.encode(frame), *track.encode()])
    return {"language": rows[0]["language"], "seconds": len(sound) / RATE, "utterances": utterances}


def truth_of(video: Path) -> dict[str, Any]:
    return json.loads(video.with_suffix(".truth.json").read_text())


def track_of(video: Path) -> Track:
    """As the last run transcribed it."""
    kept = json.loads(video.with_suffix(".track.json").read_text())
    cues = [
        Cue(**cue | {"words": tuple(Word(*word) for word in cue["words"])}) for cue in kept["cues"]
    ]
    return Track(cues, kept["language"])


def words_of(text: str) -> list[str]:
    """Case and punctuation do not count. Spelling does: "Mr" for "mister" is an error."""
    return re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())


def counted(video: Path, text: str, took: float) -> dict[str, float]:
    truth = truth_of(video)
    words = words_of(" ".join(each["text"] for each in truth["utterances"]))
    errors = Levenshtein.distance(words, words_of(text))
    return {"words": len(words), "errors": errors, "seconds": truth["seconds"], "took": took}


def figures(counts: dict[str, Any]) -> dict[str, float]:
    return {
        "words": counts["words"],
        "word_error_rate": round(counts["errors"] / counts["words"], 3),
        "times_real_time": round(counts["seconds"] / counts["took"], 1),
    }


def peer(video: Path, threads: int) -> dict[str, float]:
    """faster-whisper as its README uses it, with the same weights."""
    model = WhisperModel(str(converted(None)), "cpu", compute_type="int8", cpu_threads=threads)
    started = time.perf_counter()
    segments, _ = model.transcribe(str(video), word_timestamps=True, vad_filter=True)
    text = "".join(segment.text for segment in segments)
    return counted(video, text, time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="such as fleurs-de")
    options = parser.parse_args()
    videos = footage(options.data, options.build / "bench" / "speech" / "videos")
    speech.prepare(None)
    reader = speech.Reader(None, "cpu", options.threads)  # its loading is in the first video's time
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    results: dict[str, Any] = {"threads": options.threads, "videos": {}}
    for video in videos:
        if options.only and video.stem not in options.only:
            continue
        started = time.perf_counter()
        track = reader.read(video, lambda seconds: None)
        took = time.perf_counter() - started
        video.with_suffix(".track.json").write_text(json.dumps(asdict(track)))
        counts = counted(video, " ".join(cue.text for cue in track.cues), took)
        results["videos"][video.stem] = figures(counts) | {"detected": track.language}
        for name in (f"{video.stem.partition('-')[0]}-{truth_of(video)['language']}", "all"):
            totals[name].update(counts)
        if video.stem == PEER_VIDEO:
            results["peer"] = {video.stem: figures(peer(video, options.threads))}
    results["languages"] = {name: figures(counts) for name, counts in sorted(totals.items())}
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
