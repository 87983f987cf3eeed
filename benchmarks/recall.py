"""R@k of a store's search: each clip's first caption is a query, and its clip the right answer."""

import argparse
import json
import statistics
from pathlib import Path

import shotseek
from pipeline.progress import Progress
from pipeline.training.captions import read_captions

CUTOFFS = (1, 5, 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captions", type=Path)
    parser.add_argument("--store", required=True)
    parser.add_argument("--model", action="append", default=[])
    parser.add_argument("--mode")
    parser.add_argument("--theta", type=float)
    options = parser.parse_args()

    queries: dict[str, str] = {}
    for clip, sentence in read_captions(options.captions):
        queries.setdefault(clip, sentence)
    store = shotseek.open(options.store)
    shots, ranks = store.status().shots, []
    with Progress("Searching", len(queries), "queries") as progress:
        for clip, sentence in queries.items():
            hits = store.search(
                sentence, shots, mode=options.mode, models=options.model, theta=options.theta
            )
            right = next(hit.score for hit in hits if hit.video == clip)
            # A tie counts against the right answer.
            ranks.append(1 + len({h.video for h in hits if h.score >= right} - {clip}))
            progress.advance()
    recalls = {f"R@{k}": round(100 * sum(r <= k for r in ranks) / len(ranks), 1) for k in CUTOFFS}
    first = {"queries": len(ranks), "ranked first": ranks.count(1)}
    print(json.dumps(first | recalls | {"median rank": statistics.median(ranks)}))


if __name__ == "__main__":
    main()
