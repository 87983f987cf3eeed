"""Say what a list leaves out: the words that counted for nothing, and its videos' other shots."""

import numpy as np
from numpy.typing import NDArray

from shotseek.indexes.text.terms import words
from shotseek.pipeline.search.rerank import Ranking
from shotseek.pipeline.search.retrieve import Retrieved
from shotseek.pipeline.store.shot_table import ShotTable


def ignored_words(retrieved: Retrieved) -> list[str]:
    """Those that no model could use, and that were not found among the videos' own words."""
    by_model = [each.ignored_words() for each in retrieved.by_model]
    found_as_text = {word for found in retrieved.first.words for word in found.phrase.words}
    return [
        word
        for word in next(iter(by_model), [])
        if all(word in each for each in by_model) and not found_as_text.issuperset(words(word))
    ]


def shots_by_video(rows: NDArray, ranking: Ranking, table: ShotTable) -> dict[str, int]:
    """For the video of each of the rows, how many of its shots the search would list ungrouped."""
    among = ranking.among
    counts = np.bincount(table.video_of if among is None else table.video_of[among])
    return {table.videos[video].id: int(counts[video]) for video in table.video_of[rows].tolist()}
