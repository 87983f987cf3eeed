"""Test the claim that imported features are a backbone's, by extracting a few shots again."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from extractors.backbones.catalogue import BACKBONES
from extractors.backbones.weights import find_weights
from extractors.engine import Engine
from extractors.frames import Span
from extractors.runtime import choose_runtime
from extractors.video import Job, Output
from pipeline.errors import InputError
from pipeline.importing.files import FeatureFile
from pipeline.machine import Machine
from pipeline.store.shot_table import ShotTable

CHECKED_SHOTS = 5
# Leaves room for other frames and another crop, which change a shot's mean but little.
LEAST_COSINE = 0.85


def check_features(
    file: FeatureFile,
    rows_of: Mapping[int, list[int]],
    table: ShotTable,
    source: str | None,
    name: str,
    machine: Machine,
) -> int:
    """`rows_of` has the file's rows for each of the table's. Returns the number checked."""
    first_shots = {int(table.video_of[shot]): shot for shot in sorted(rows_of, reverse=True)}
    jobs = {
        shot: Job(path, [Span(table.starts[shot], table.ends[shot])])
        for video, shot in first_shots.items()
        if (path := Path(source or "", table.videos[video].path or "")).is_file()
    }
    shots = sorted(jobs)[:: max(1, len(jobs) // CHECKED_SHOTS)][:CHECKED_SHOTS]
    backbone = BACKBONES[name]
    engine = Engine({name: find_weights(backbone, machine.weights)}, choose_runtime(machine.device))
    cosines = []
    for finished in engine.run([jobs[shot] for shot in shots], [backbone]):
        if isinstance(finished.outcome, Output):
            with closing(finished.outcome) as output:
                ours = np.concatenate(list(output.features(backbone, [0]).blocks)).mean(
                    0, np.float64
                )
            theirs = file.rows(np.array(rows_of[shots[finished.index]])).mean(0, np.float64)
            cosines.append(ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) or 1))
    if cosines and (cosine := np.median(cosines)) < LEAST_COSINE:
        raise InputError(
            f"{file.path} does not hold {name} features (their cosine to ours is {cosine:.2f} on "
            f"{len(cosines)} shots): import them with --name instead."
        )
    return len(cosines)
