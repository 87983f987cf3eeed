"""Train every recipe on a captioned sample, and score each system on its test clips.

DATA holds the folders train, val and test, SPLIT.caption.txt for each, test.topics and test.qrels.
Features, encoded sentences and epochs are all kept, so a stopped run goes on where it was.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import numpy as np

import shotseek
from benchmarks.accuracy_table import MODES, table_lines
from benchmarks.exclusive import predicted_together
from benchmarks.hardware import hardware
from benchmarks.recall import Videos, first_captions
from shotseek.pipeline.common.choices import Recipe
from shotseek.pipeline.common.errors import FolderTaken
from shotseek.pipeline.common.machine import Machine, weights_folder
from shotseek.pipeline.common.progress import log, logging_to_standard_error
from shotseek.pipeline.formats.captions import read_captions
from shotseek.pipeline.formats.trec import read_topics
from shotseek.pipeline.models.card import ZERO_SHOT
from shotseek.pipeline.models.sentences import BACKBONE, Sentences
from shotseek.pipeline.search.presets import PRESETS
from shotseek.pipeline.search.request import SearchOptions
from shotseek.pipeline.training.from_pretrained import SMALL_CAPTIONS_PER_CLIP, some_captions
from shotseek.pipeline.training.validation import concept_topics, mean_average_precision

SPLITS = ("train", "val", "test")
SYSTEMS: dict[str, Sequence[str]] = {
    ZERO_SHOT: [ZERO_SHOT],
    "dual-task": ["dual-task"],
    "phrase (run1)": PRESETS["run1"].recipes,
    "unlikelihood (run2)": PRESETS["run2"].recipes,
    "dual-encoding": ["dual-encoding"],
    "phrase + unlikelihood (run3; run5 by concept)": PRESETS["run3"].recipes,
    "phrase + unlikelihood + dual-encoding (run4)": PRESETS["run4"].recipes,
    "pretrained": ["pretrained"],
    "pretrained + phrase": ["pretrained", "phrase"],
}


class Benchmark:
    def __init__(self, data: Path, build: Path, recipes: Sequence[Recipe]) -> None:
        self._data, self._out = data, build / "bench"
        self._stores = {split: self._out / "stores" / split for split in SPLITS}
        self._folders = {recipe: build / "models" / recipe for recipe in recipes}
        self._systems = {
            name: models for name, models in SYSTEMS.items() if {*models} <= {*recipes, ZERO_SHOT}
        }

    def _captions(self, split: str) -> Path:
        return self._data / f"{split}.caption.txt"

    def _index(self, split: str, models: Sequence[str]) -> Videos:
        folders = [self._folders.get(name, name) for name in models]  # type: ignore[call-overload]
        shotseek.index(None, self._stores[split], models=folders)
        return Videos(self._stores[split])

    def _encode(self, videos: Videos, queries: list[str]) -> None:
        """Once and in batches, rather than one by one for each system."""
        [column] = videos.searcher.models.scorer(ZERO_SHOT).model.card.inputs
        sentences = Sentences(column, Machine(weights_folder(None, None)))
        sentences.encode_and_keep([query.lower() for query in queries], "queries")

    def extract(self, backbones: Sequence[str]) -> None:
        files = [
            *map(self._captions, SPLITS),
            self._data / "test.topics",
            self._data / "test.qrels",
        ]
        for path in (*(self._data / split for split in SPLITS), *files):
            if not path.exists():
                raise shotseek.InputError(f"There is no {path}: name the sample with DATA=.")
        for split, store in self._stores.items():
            log.info("Extracting the %s clips.", split)
            shotseek.index(self._data / split, store, backbones=backbones, shots="whole")

    def train(self, **options: Any) -> dict[str, Any]:
        stores = [self._stores["train"], self._stores["val"]]
        data = (stores, self._captions("train"), self._captions("val"))
        results: dict[str, Any] = {}
        for recipe, folder in self._folders.items():
            try:
                result = shotseek.train(*data, folder, recipe=recipe, **options)
            except FolderTaken:
                log.info("%s is of other data or settings, so it is trained anew.", folder)
                shutil.rmtree(folder)
                result = shotseek.train(*data, folder, recipe=recipe, **options)
            results[recipe] = asdict(result)
        return results

    def validate(self) -> dict[str, dict[str, float]]:
        """Each system as a bare search runs it, on the validation captions and their concepts."""
        videos = self._index("val", [ZERO_SHOT, *self._folders])
        captions = [c for c in read_captions(self._captions("val")) if c.clip in videos.numbers]
        clip_of = np.array([videos.numbers[caption.clip] for caption in captions])
        bank = max(
            (videos.searcher.models.scorer(name).model.bank for name in self._folders), key=len
        )
        mentions = np.zeros((len(videos.numbers), len(bank)))
        for clip, caption in zip(clip_of, captions, strict=True):
            mentions[clip, bank.held_by(caption.sentence)] += 1
        counts = np.bincount(clip_of, minlength=len(mentions)).clip(min=1)
        topics, relevant = concept_topics(bank, mentions, counts)
        sentences = [caption.sentence for caption in captions]
        queries = [captions[n] for n in some_captions(sentences, clip_of, SMALL_CAPTIONS_PER_CLIP)]
        self._encode(videos, [*topics, *(query.sentence for query in queries)])
        results = {}
        for name, models in self._systems.items():
            log.info("Validating %s.", name)
            results[name] = found = videos.recalls(queries, SearchOptions.of(models=models))
            scores = videos.scores(topics, SearchOptions.of(models=models))
            found["mAP"] = round(mean_average_precision(scores, relevant) / 100, 4) if topics else 0
        return results

    def _run_file(self, name: str) -> Path:
        return self._out / "runs" / f"{name}.run"

    def _score(self, videos: Videos, how: SearchOptions, name: str) -> dict[str, float]:
        log.info("Testing %s.", name)
        run = self._run_file(name)
        run.parent.mkdir(exist_ok=True)
        store = shotseek.open(self._stores["test"])
        run.write_text(store.run(self._data / "test.topics", models=how.models, mode=how.mode))
        found = videos.recalls(first_captions(read_captions(self._captions("test"))), how)
        return found | {
            "mAP": round(shotseek.evaluate(self._data / "test.qrels", run).mean["mAP"], 4)
        }

    def test(self, recommended: str) -> dict[str, Any]:
        videos = self._index("test", [ZERO_SHOT, *self._folders])
        queries = [
            query.sentence for query in first_captions(read_captions(self._captions("test")))
        ]
        self._encode(videos, [*queries, *read_topics(self._data / "test.topics").values()])
        systems = {}
        for name, models in self._systems.items():
            scorers = [videos.searcher.models.scorer(model) for model in models]
            # As in the paper, a system with a model that has no concepts has no concept search.
            has_concepts = [bool(scorer.model.card.concepts) for scorer in scorers]
            offered = dict(zip(MODES, (all(has_concepts), True, any(has_concepts)), strict=True))
            systems[name] = {
                mode or "default": self._score(
                    videos,
                    SearchOptions.of(models=models, mode=mode),
                    f"{'+'.join(models)}.{mode or 'default'}",
                )
                for mode in (*filter(offered.get, MODES), None)
            }
        together = {}
        if {"dual-task", "unlikelihood"} <= {*self._folders}:
            without, with_ = map(videos.searcher.models.scorer, ("dual-task", "unlikelihood"))
            pairs = with_.model.card.network["exclusive"]
            together["without_unlikelihood"] = predicted_together(without, pairs)
            together["with_unlikelihood"] = predicted_together(with_, pairs)

        # Just as a user would: `index --model` on the folders, then nothing but a query.
        models = self._systems[recommended]
        ours = self._score(self._index("test", models), SearchOptions.of(), "recommended")
        theirs = systems[ZERO_SHOT]["default"]
        runs = map(self._run_file, ("recommended", f"{ZERO_SHOT}.default"))
        comparison = shotseek.evaluate(self._data / "test.qrels", *runs, measure="AP").comparison
        gain = {key: round(ours[key] - theirs[key], 4) for key in ("R@1", "R@5", "R@10", "mAP")}
        return {
            "recommended": [
                str(folder) for name, folder in self._folders.items() if name in models
            ],
            "recommended_system": recommended,
            "recommended_scores": ours,
            "zero_shot_scores": theirs,
            "gain": gain | {"mAP_p_value": comparison and comparison.p_value},
            "systems": systems,
            "exclusive_pairs": together,
        }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--recipes", nargs="+", choices=get_args(Recipe), default=get_args(Recipe))
    parser.add_argument("--backbones", nargs="+", default=[BACKBONE], help="what all train on")
    parser.add_argument("--size", default="small")
    parser.add_argument("--epochs", type=int)
    options = parser.parse_args(arguments)

    build = options.build.absolute()
    benchmark = Benchmark(options.data.absolute(), build, options.recipes)
    benchmark.extract(options.backbones)
    training = benchmark.train(
        size=options.size, backbones=options.backbones, epochs=options.epochs
    )
    validation = benchmark.validate()
    quality = {
        name: found["R@1"] + found["R@5"] + found["R@10"] + 100 * found["mAP"]
        for name, found in validation.items()
        if name != ZERO_SHOT
    }
    results = benchmark.test(max(quality, key=quality.__getitem__))
    results |= {"validation": validation, "training": training, "hardware": hardware()}
    table = "".join(f"{line}\n" for line in table_lines(results))
    (build / "bench/accuracy.json").write_text(json.dumps(results, indent=1, default=str))
    (build / "bench/accuracy.md").write_text(table)
    print(table, end="")


if __name__ == "__main__":
    try:
        with logging_to_standard_error():
            main()
    except shotseek.ShotseekError as error:
        sys.exit(f"bench-accuracy: {error}")
