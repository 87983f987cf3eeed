"""What zero-shot search gains over plain cosines and from feedback, and how well it doubts.

DATA holds msrvtt-sample and msvd-sample. The stores and the encoded sentences are kept.
A trained model is scored alone, with equal weight beside each further encoder, and with the other
trained ones.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import shotseek
from benchmarks.hardware import hardware
from benchmarks.recall import Videos
from benchmarks.second_look import compared
from shotseek.pipeline.common.progress import log, logging_to_standard_error
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.concepts.words import lemmas
from shotseek.pipeline.formats.captions import Caption, read_captions
from shotseek.pipeline.formats.trec import read_topics
from shotseek.pipeline.models.card import ZERO_SHOT, zero_shot_name
from shotseek.pipeline.models.sentences import BACKBONE, Sentences
from shotseek.pipeline.search.request import SearchOptions
from shotseek.pipeline.training.validation import CUTOFFS, ranks_of

SUBJECTS = Path(__file__).with_name("subjects.txt")
MARKED = 20
MSVD_CAPTIONS_A_CLIP = 6
Options = dict[str, Any]


class Models(NamedTuple):
    encoders: Sequence[str]  # the default one first
    trained: Sequence[Path]

    @property
    def zero_shot(self) -> list[str]:
        return [*map(zero_shot_name, self.encoders)]

    def systems(self) -> dict[str, Options]:
        systems: dict[str, Options] = {}
        for name in self.zero_shot:
            systems |= {f"{name}, plain": {"models": name, "plain": True}, name: {"models": name}}
        further = self.zero_shot[1:]
        ensembles = [self.zero_shot] if further else []
        for folder in self.trained:
            ensembles += [[folder.name], *([folder.name, name] for name in further)]
        ensembles += [[folder.name for folder in self.trained]] if self.trained[1:] else []
        return systems | {" + ".join(names): {"models": names} for names in ensembles}


def absent_subjects(captions: Sequence[Caption]) -> list[str]:
    lines = [line for line in SUBJECTS.read_text().splitlines() if not line.startswith("#")]
    said = {word for caption in captions for word in lemmas(caption.sentence)}
    pairs = (line.split(": ") for line in lines[1::2])
    return [query for query, signs in pairs if said.isdisjoint(lemmas(signs))]


class Sample:
    """Captioned clips, in a store with all the encoders."""

    def __init__(
        self, clips: Path, captions: Path, store: Path, models: Models, per_clip: int
    ) -> None:
        encoders, every = models.encoders, [*models.zero_shot, *models.trained]
        shotseek.index(clips, store, encoders=encoders, models=every, shots="whole")
        self.opened, self._videos = shotseek.open(store), Videos(store)
        self._captions, self._encoders = list(read_captions(captions)), encoders
        self._absent, seen = absent_subjects(self._captions), Counter[str]()
        self._queries = []
        for caption in self._captions:
            seen[caption.clip] += 1
            self._queries += [caption] * (seen[caption.clip] <= per_clip)
        self._sentences = [caption.sentence.lower() for caption in self._queries]
        self.encode([*self._sentences, *self._absent])

    def encode(self, texts: Sequence[str]) -> None:
        """Once and in batches, rather than one by one for each system."""
        models = self._videos.searcher.models
        for encoder in self._encoders:
            [column] = models.model(zero_shot_name(encoder)).card.inputs
            Sentences(column, models.machine).encode_and_keep(texts, "queries")

    def found(self, options: Options) -> dict[str, list[float]]:
        """For each cutoff, 100 for each caption whose clip is within it."""
        scores = self._videos.scores(self._sentences, SearchOptions.of(**options))
        return self._recalls(scores, self._videos.numbers)

    def found_by_means(self) -> dict[str, list[float]]:
        arrays = self.opened.arrays()
        vectors = arrays.queries(self._sentences, ZERO_SHOT)
        scores = np.stack([arrays.scores(vector=each, models=BACKBONE) for each in vectors])
        return self._recalls(scores, {v: row for row, v in enumerate(arrays.shots()["video"])})

    def _recalls(self, scores: NDArray, columns: dict[str, int]) -> dict[str, list[float]]:
        ranks = ranks_of(scores, np.array([columns[caption.clip] for caption in self._queries]))
        return {f"R@{k}": (100.0 * (ranks <= k)).tolist() for k in CUTOFFS}

    def says_nothing_matches(self, options: Options, topics: Sequence[str]) -> dict[str, str]:
        def share(queries: Sequence[str]) -> str:
            said = sum(
                self.opened.search(q, text=False, **options).nothing_matches for q in queries
            )
            return f"{said} of {len(queries)}"

        kinds = {"absent": self._absent, "captions": self._sentences, "topics": topics}
        return {kind: share(queries) for kind, queries in kinds.items() if queries}

    def concepts(self, model: str) -> dict[str, float]:
        """Captions leave much unsaid, so the true precision is higher."""
        arrays = self.opened.arrays()
        bank = ConceptBank(arrays.concept_names(model))
        rows = {video: row for row, video in enumerate(arrays.shots()["video"])}
        found: NDArray = arrays.concepts(model).toarray() > 0
        mentions = np.zeros(found.shape)
        for caption in self._captions:
            mentions[rows[caption.clip], bank.held_by(caption.sentence)] += 1
        return {
            "a_clip": float(found.sum() / len(found)),
            "named_by_a_caption": float((mentions[found] > 0).mean()),
            "found_of_those_named_thrice": float(found[mentions >= 3].mean()),
        }


class Topics:
    def __init__(self, folder: Path, opened: shotseek.OpenStore) -> None:
        self._file, self._qrels, self._opened = (
            folder / "test.topics",
            folder / "test.qrels",
            opened,
        )
        self.queries = read_topics(self._file)

    def precisions(self, options: Options) -> list[float]:
        return self._precisions(self._opened.run(self._file, **options))

    def precisions_by_means(self) -> list[float]:
        vectors = self._opened.arrays().queries([*self.queries.values()], ZERO_SHOT)
        found = (self._opened.search(vector=each, k=1000, models=BACKBONE) for each in vectors)
        return self._precisions(dict(zip(self.queries, found, strict=True)))

    def _precisions(self, run: Any) -> list[float]:
        return [topic["AP"] for topic in shotseek.evaluate(self._qrels, run).topics.values()]

    def feedback(self, options: Options) -> dict[str, float]:
        """The mean AP over the shots that were not marked, before the marks and after."""
        judged = [line.split() for line in self._qrels.read_text().splitlines()]
        before, after = list[float](), list[float]()
        for topic, query in self.queries.items():
            relevant = {row[2] for row in judged if row[0].endswith(topic) and int(row[-1]) > 0}
            first = self._opened.search(query, 1000, text=False, **options)
            marked = first.hits[:MARKED]
            like = [hit for hit in marked if {hit.shot, hit.video} & relevant]
            unlike = [hit for hit in marked if hit not in like]
            second = self._opened.search(
                query, 1000, like=like, unlike=unlike, text=False, **options
            )
            seen = {hit.shot for hit in marked}
            for ranked, precisions in ((first, before), (second, after)):
                right = [bool({h.shot, h.video} & relevant) for h in ranked if h.shot not in seen]
                if places := (np.flatnonzero(right) + 1).tolist():
                    precisions.append(float(np.mean(np.arange(1, len(places) + 1) / places)))
        return compared(before, after)


def measure(sample: Sample, topics: Topics | None, models: Models) -> dict[str, Any]:
    """Each system against the default encoder's cosines to the unweighted mean of frames."""

    def figures(options: Options) -> dict[str, list[float]]:
        return sample.found(options) | ({"mAP": topics.precisions(options)} if topics else {})

    baseline = sample.found_by_means() | ({"mAP": topics.precisions_by_means()} if topics else {})
    results = {}
    for name, options in models.systems().items():
        log.info("Testing %s.", name)
        found: dict[str, Any] = {k: compared(baseline[k], v) for k, v in figures(options).items()}
        if "plain" not in options:
            queries = [*topics.queries.values()] if topics else []
            found["nothing_matches"] = sample.says_nothing_matches(options, queries)
            found |= {"feedback": topics.feedback(options)} if topics else {}
            found |= {"concepts": sample.concepts(name)} if name in models.zero_shot else {}
        results[name] = found
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--encoder", action="append", default=[], help="beside the default one")
    parser.add_argument("--model", action="append", default=[], type=Path, help="a trained one")
    parser.add_argument("--stores", type=Path, default=Path("build/bench/ranking"))
    given = parser.parse_args()
    models, stores = Models([BACKBONE, *given.encoder], given.model), given.stores
    folder = given.data / "msrvtt-sample"
    msrvtt = Sample(folder / "test", folder / "test.caption.txt", stores / "msrvtt", models, 1)
    msrvtt.encode([*(topics := Topics(folder, msrvtt.opened)).queries.values()])
    results = {"msrvtt": measure(msrvtt, topics, models)}
    folder = given.data / "msvd-sample"
    clips, captions = folder / "videos", folder / "captions.txt"
    msvd = Sample(clips, captions, stores / "msvd", models, MSVD_CAPTIONS_A_CLIP)
    results["msvd"] = measure(msvd, None, models)
    rounded = json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 4))
    print(json.dumps(rounded | {"hardware": hardware()}, indent=1))


if __name__ == "__main__":
    with logging_to_standard_error():
        main()
