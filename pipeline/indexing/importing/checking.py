"""Test the claim that imported features are a backbone's, by extracting a few shots again."""

from collections.abc import Mapping
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.frames import Span
from shotseek.extractors.video import Job
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.indexing.importing.files import FeatureFile
from shotseek.pipeline.indexing.stages.extract import release_networks
from shotseek.pipeline.indexing.worker.engines import Setup, engine_for
from shotseek.pipeline.indexing.worker.retrying import try_each
from shotseek.pipeline.sources.source import listed_path
from shotseek.pipeline.store.origin import Origin
from shotseek.pipeline.store.shot_table import ShotTable

CHECKED_SHOTS = 5
# Leaves room for other frames and another crop, which change a shot's mean but little.
LEAST_COSINE = 0.85


def check_features(
    file: FeatureFile,
    rows_of: Mapping[int, list[int]],
    table: ShotTable,
    origin: Origin,
    backbone: Backbone,
    machine: Machine,
) -> int:
    """`rows_of` has the file's rows for each of the table's. Returns the number checked."""
    first_shots = {int(table.video_of[shot]): shot for shot in sorted(rows_of, reverse=True)}
    jobs = {
        shot: Job(path, [Span(table.starts[shot], table.ends[shot])])
        for video, shot in first_shots.items()
        if (own := table.videos[video].path) and (path := listed_path(origin.file(own))).is_file()
    }
    shots = sorted(jobs)[:: max(1, len(jobs) // CHECKED_SHOTS)][:CHECKED_SHOTS]
    setup = Setup.find([backbone], machine)
    try:
        means = try_each(_mean, {jobs[shot].path: (jobs[shot], backbone, setup) for shot in shots})
    finally:
        release_networks()
    cosines = []
    for shot in shots:
        if (ours := means.get(jobs[shot].path)) is not None:
            theirs = file.rows(np.array(rows_of[shot])).mean(0, np.float64)
            cosines.append(ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) or 1))
    if cosines and (cosine := np.median(cosines)) < LEAST_COSINE:
        raise InputError(
            f"{file.path} does not hold {backbone.name} features (their cosine to ours is "
            f"{cosine:.2f} on {len(cosines)} shots): import them with --name instead."
        )
    return len(cosines)


def _mean(job: Job, backbone: Backbone, setup: Setup) -> NDArray:
    """Of the features of the job's one shot."""
    [finished] = engine_for(setup).run([job], [backbone])
    if isinstance(finished.outcome, DecodeError):
        raise finished.outcome
    with closing(finished.outcome) as output:
        return np.concatenate(list(output.features(backbone, [0]).blocks)).mean(0, np.float64)
