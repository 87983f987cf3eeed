"""R@k of a store's search: each clip's first caption is a query, and its clip the right answer."""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shotseek.pipeline.common.machine import Machine, weights_folder
from shotseek.pipeline.formats.captions import Caption, read_captions
from shotseek.pipeline.search.request import SearchOptions, SearchRequest
from shotseek.pipeline.search.retrieve import retrieve
from shotseek.pipeline.search.searcher import Searcher
from shotseek.pipeline.store.generation import current_generation
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.training.validation import CUTOFFS, ranks_of


class Videos:
    """A store's search, with a video scored by its best shot."""

    def __init__(self, path: Path) -> None:
        generation = current_generation(Store(path))
        self.searcher = Searcher(generation, Machine(weights_folder(None, None)))
        self.numbers = {video.id: at for at, video in enumerate(generation.shots.videos)}
        self._video_of = generation.shots.video_of

    def scores(self, queries: Sequence[str], how: SearchOptions) -> NDArray:
        scores = np.full((len(queries), len(self.numbers)), -np.inf, np.float32)
        for row, query in zip(scores, queries, strict=True):
            # In lower case, so that a caption in capitals holds no operator.
            request = SearchRequest.of(
                query=query.lower(), **dict(how) | {"exact": True, "text": bool(how.text)}
            )
            retrieved = retrieve(self.searcher.models, self.searcher.shots, request)
            np.maximum.at(row, self._video_of, retrieved.first.by_shot.all)
        return scores

    def recalls(self, captions: Sequence[Caption], how: SearchOptions) -> dict[str, float]:
        """A clip that could not be indexed ranks last."""
        stored = [caption for caption in captions if caption.clip in self.numbers]
        scores = self.scores([caption.sentence for caption in stored], how)
        ranks = ranks_of(scores, np.array([self.numbers[caption.clip] for caption in stored]))
        ranks = np.append(ranks, [len(self.numbers) + 1] * (len(captions) - len(stored)))
        found = {f"R@{k}": round(100 * float(np.mean(ranks <= k)), 2) for k in CUTOFFS}
        return found | {"median_rank": float(np.median(ranks))}


def first_captions(captions: Iterable[Caption]) -> list[Caption]:
    first: dict[str, Caption] = {}
    for caption in captions:
        first.setdefault(caption.clip, caption)
    return list(first.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captions", type=Path)
    parser.add_argument("--store", type=Path, required=True)
    parser.add_argument("--model", action="append", default=[])
    parser.add_argument("--mode")
    options = parser.parse_args()
    queries = first_captions(read_captions(options.captions))
    found = Videos(options.store).recalls(
        queries, SearchOptions.of(models=options.model, mode=options.mode)
    )
    print(json.dumps({"queries": len(queries)} | found))


if __name__ == "__main__":
    main()
