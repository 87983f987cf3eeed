"""What a second look gains over the default encoder's order, and what it costs.

DATA holds msrvtt-sample. STORE is a store of its test clips, which is made if it is not there.
The time counts only if the cache folder is empty: set SHOTSEEK_CACHE to a new one.
"""

import argparse
import json
import time
from pathlib import Path
from statistics import fmean
from typing import Any

import shotseek
from benchmarks.hardware import hardware
from shotseek.pipeline.common.progress import logging_to_standard_error
from shotseek.pipeline.evaluation.comparing import randomisation_test
from shotseek.pipeline.models.card import ZERO_SHOT


def by_topic(qrels: Path, run: str) -> dict[str, list[float]]:
    best_five = {topic: [*shots][:5] for topic, shots in shotseek.read_run(run).items()}
    whole, cut = (shotseek.evaluate(qrels, each).topics.values() for each in (run, best_five))
    return {
        "mAP": [topic["AP"] for topic in whole],
        "P@5": [topic["relevant_retrieved"] / 5 for topic in cut],
    }


def compared(first: list[float], second: list[float]) -> dict[str, float]:
    differences = [after - before for before, after in zip(first, second, strict=True)]
    return {
        "first": fmean(first),
        "second": fmean(second),
        "better": sum(each > 1e-9 for each in differences),
        "worse": sum(each < -1e-9 for each in differences),
        "p": randomisation_test(differences),
    }


def measure(sample: Path, store: Path, model: str, depth: int, pictures: int) -> dict[str, Any]:
    if not store.exists():
        shotseek.index(sample / "test", store, shots="whole")
    opened, topics = shotseek.open(store), sample / "test.topics"
    first = by_topic(sample / "test.qrels", opened.run(topics, models=ZERO_SHOT))
    options = {"rerank_depth": depth, "rerank_pictures": pictures, "rerank_seconds": 86_400}
    started = time.process_time()
    run = opened.run(topics, models=ZERO_SHOT, rerank=model, **options)
    seconds = (time.process_time() - started) / (depth * len(first["mAP"]))
    second = by_topic(sample / "test.qrels", run)
    gains = {name: compared(first[name], second[name]) for name in first}
    return {"model": model, **options, "processor_seconds_a_shot": seconds, **gains}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--model", default="smolvlm2")
    parser.add_argument("--depth", type=int, default=8)
    parser.add_argument("--pictures", type=int, default=1)
    given = parser.parse_args()
    with logging_to_standard_error():
        sample = given.data / "msrvtt-sample"
        results = measure(sample, given.store, given.model, given.depth, given.pictures)
    print(json.dumps(results | {"hardware": hardware()}, indent=1))


if __name__ == "__main__":
    main()
