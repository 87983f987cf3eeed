"""A query's scores along one video."""

import numpy as np

from shotseek.pipeline.common.overviews import TimedScore, VideoScores
from shotseek.pipeline.search.parts import part_at
from shotseek.pipeline.search.retrieve import Scored
from shotseek.pipeline.search.shot_lookup import ShotLookup


def scores_along(shots: ShotLookup, video: int, scored: Scored) -> VideoScores:
    table, rows = shots.table, shots.order.of_video(video)
    hits = map(shots.hit, rows.tolist(), scored.by_shot.true(rows).tolist())
    whole = [TimedScore(hit.shot, hit.start, hit.end, hit.score) for hit in hits]
    parts = []
    part_rows = len(table) + np.flatnonzero(np.isin(table.parts.shot_of, rows))
    if scored.by_row and len(part_rows):
        scores = scored.by_row.true(part_rows).tolist()
        for row, score in zip(part_rows.tolist(), scores, strict=True):
            if part := part_at(table, row):
                shot = table.ids[table.index_shots[row]]
                parts.append(TimedScore(shot, part.start, part.end, score))
    parts.sort(key=lambda each: each.start or 0)
    # The search for the store's best is approximate, and may miss one of these.
    best = max(*scored.by_shot.best(1, None)[1].tolist(), *(each.score for each in whole))
    return VideoScores(table.videos[video].id, shots.generation.number, best, whole, parts)
