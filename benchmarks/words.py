"""How well spoken words are found, and what they cost a search for pictures.

It goes on from what `benchmarks.speech` and `benchmarks.sampling` have left in BUILD.
"""

import argparse
import json
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np
from rapidfuzz.distance import Levenshtein

import shotseek
from benchmarks.recall import Videos, first_captions
from benchmarks.speech import track_of, truth_of, words_of
from shotseek.extractors.text import speech
from shotseek.extractors.text.cues import Cue
from shotseek.pipeline.common.digests import file_sha256
from shotseek.pipeline.formats.captions import read_captions
from shotseek.pipeline.formats.subtitles import subtitle_text
from shotseek.pipeline.search.request import SearchOptions
from shotseek.pipeline.store.shot_table import content_key
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.texts import SPEECH, FileText, save_texts, text_column

SLACK_SECONDS = 1.0
TUNING = ("librispeech-1688", "librispeech-1998", "librispeech-2033")


def triples(video: Path) -> Iterator[tuple[str, float]]:
    """Every three words in a row of the true transcript, and when they start.

    The data times only whole utterances. So within one, a word takes the time of the heard word
    that it lines up with, or else one between its neighbours'.
    """
    heard = [
        (word, timed.start)
        for cue in track_of(video).cues
        for timed, after in pairwise([*cue.words, None])
        if timed
        for word in words_of(cue.text[timed.offset : after.offset if after else None])
    ]
    for utterance in truth_of(video)["utterances"]:
        true, start, end = words_of(utterance["text"]), utterance["start"], utterance["end"]
        within = [each for each in heard if start - 0.3 <= each[1] < end]
        known = {-1: start, len(true): end}
        for step in Levenshtein.opcodes(true, [word for word, _ in within]):
            if step.tag in ("equal", "replace"):
                lined_up = enumerate(within[step.dest_start : step.dest_end], step.src_start)
                known |= {at: time for at, (_, time) in lined_up}
        places = sorted(known)
        times = np.interp(range(len(true)), places, [known[at] for at in places])
        yield from ((" ".join(true[at : at + 3]), times[at]) for at in range(len(true) - 2))


def phrases(folder: Path, only_tuning: bool) -> dict[str, object]:
    videos, store = sorted((folder / "videos").glob("*.mp4")), folder / "store"
    if not store.exists():
        shotseek.index(folder / "videos", store)
        texts = {content_key(file_sha256(v)): FileText([track_of(v)]) for v in videos}
        save_texts(Store(store), text_column(SPEECH, speech.RECIPE), texts)
        shotseek.index(None, store)
    places = defaultdict(list)
    for video in videos:
        for phrase, time in triples(video):
            places[phrase].append((video.stem, time))
    opened, right = shotseek.open(store), defaultdict(list)
    for phrase, where in places.items():
        if (is_tuning := where[0][0] in TUNING) or not only_tuning:
            is_right = any(
                hit.video == video and abs((hit.matches[0].start or 0) - time) <= SLACK_SECONDS
                for hit in opened.search(said=phrase, k=1)
                for video, time in where
            )
            for name in ("tuning",) if is_tuning else ("test", where[0][0]):
                right[name].append(is_right)
    return {name: [len(each), round(fmean(each), 3)] for name, each in sorted(right.items())}


def with_speech(clips: Path, store: Path, sentences: Sequence[str], folder: Path) -> Path:
    """A copy of the store, in which someone says one of the sentences in each clip."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(clips, folder / "clips")
    random = np.random.default_rng(0)
    for clip in sorted((folder / "clips").iterdir()):
        cue = Cue(0, 0.5, sentences[int(random.integers(len(sentences)))])
        clip.with_suffix(".srt").write_text(subtitle_text([cue], "srt"))
    shotseek.index(folder / "clips", shutil.copytree(store, folder / "store"))
    return folder / "store"


def pictures(data: Path, build: Path) -> dict[str, object]:
    msrvtt, store = data / "msrvtt-sample", build / "sampling/msrvtt-adaptive"
    queries = first_captions(read_captions(msrvtt / "test.caption.txt"))
    truths = map(truth_of, sorted((build / "speech/videos").glob("*.mp4")))
    spoken = {
        "read sentences": [
            u["text"] for t in truths if t["language"] == "en" for u in t["utterances"]
        ],
        "other clips' captions": [c.sentence for c in read_captions(msrvtt / "train.caption.txt")],
    }
    results: dict[str, object] = {"no speech": Videos(store).recalls(queries, SearchOptions())}
    for name, sentences in spoken.items():
        noisy = with_speech(msrvtt / "test", store, sentences, build / "words")
        results[name] = Videos(noisy).recalls(queries, SearchOptions(text=True))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--only", choices=["tuning", "phrases", "pictures"])
    options = parser.parse_args()
    build, results = options.build.absolute() / "bench", {}
    if options.only != "pictures":
        results["phrases"] = phrases(build / "speech", options.only == "tuning")
    if options.only in (None, "pictures"):
        results["pictures"] = pictures(options.data, build)
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
