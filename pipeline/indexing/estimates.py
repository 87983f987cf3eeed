"""How long extraction would take on this machine, from a trial of a few seconds."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shotseek.extractors import vitals
from shotseek.extractors.backbones.catalogue import Backbone
from shotseek.extractors.engine import Abandoned, Engine
from shotseek.extractors.errors import DecodeError
from shotseek.extractors.frames import Span
from shotseek.extractors.sampling import clip_count, frame_count
from shotseek.extractors.video import Job, needs_own_pass
from shotseek.operating_system import usable_cores
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.indexing.stages.extract import release_networks
from shotseek.pipeline.indexing.work import Batch, Work
from shotseek.pipeline.indexing.worker import supervisor
from shotseek.pipeline.indexing.worker.engines import Setup, engine_for
from shotseek.pipeline.indexing.worker.extracting import job_for
from shotseek.pipeline.indexing.worker.retrying import try_each

KEY_FRAME_SHARE = 0.4  # of the samples: a fixed camera gives a tenth, and an action film over half
TRIAL_VIDEOS = 8
DECODING_SECONDS = 0.4  # of the clock, for each video tried
NETWORK_SECONDS = 1.0  # or one batch, if that takes longer


class Cost(NamedTuple):
    """Seconds that one second of video takes to decode."""

    clock: float  # with the decoders that run side by side
    cores: float  # if all cores shared the work


def extraction_seconds(batches: Sequence[Batch], machine: Machine) -> float:
    """For one worker. A video whose header states no length counts for nothing."""
    if not batches:
        return 0.0
    inputs: Counter[Backbone] = Counter()
    for batch in batches:
        inputs.update({each: sum(_inputs(w, each) for w in batch.work) for each in batch.backbones})
    setup = Setup.find(list(inputs), machine)
    try:
        loading = networks = 0.0
        for backbone, count in inputs.items():
            started = time.perf_counter()
            spent, each = supervisor.call(_time_network, backbone, setup)
            loading += time.perf_counter() - started - spent
            networks += count * each
        cost = _decoding_cost(batches, setup)
    finally:
        release_networks()
    video = sum(batch.seconds for batch in batches)
    # Decoders and networks run at once, but on the same cores.
    return loading + max(video * cost.clock, video * cost.cores + networks)


def _inputs(work: Work, backbone: Backbone) -> int:
    """The frames or clips that the backbone has yet to see."""
    count = clip_count if backbone.unit == "clip" else frame_count
    spans = work.shots.spans if work.shots else [Span(0, work.seconds)]
    held = job_for(work).skip.get(backbone.name, ())
    share = KEY_FRAME_SHARE if backbone.adaptive else 1
    return sum(math.ceil(share * count(s)) for shot, s in enumerate(spans) if shot not in held)


def _decoding_cost(batches: Sequence[Batch], setup: Setup) -> Cost:
    """Videos are picked at even steps through all the footage, so a long one may count twice."""
    videos = [(work, batch) for batch in batches for work in batch.work if work.seconds]
    if not videos:
        return Cost(0.0, 0.0)
    ends = np.cumsum([work.seconds for work, _ in videos])
    steps = (np.arange(TRIAL_VIDEOS) + 0.5) / TRIAL_VIDEOS * ends[-1]
    picked = [videos[at] for at in np.searchsorted(ends, steps)]
    trials = {w.video.path: (w, batch.backbones, len(batch.work), setup) for w, batch in picked}
    costs = try_each(_time_decoding, trials)
    tried = [costs[work.video.path] for work, _ in picked if work.video.path in costs]
    return Cost(*np.mean(tried or [Cost(0.0, 0.0)], axis=0).tolist())


def _time_network(backbone: Backbone, setup: Setup) -> tuple[float, float]:
    """The seconds spent timing it, and those that it takes for one frame or clip."""
    engine = engine_for(setup)
    engine.rehearse(backbone)  # the first batch is slow, and counts as loading
    started, count = time.perf_counter(), 0
    while not count or time.perf_counter() - started < NETWORK_SECONDS:
        count += engine.rehearse(backbone)
    spent = time.perf_counter() - started
    return spent, spent / count


def _time_decoding(work: Work, backbones: Sequence[Backbone], videos: int, setup: Setup) -> Cost:
    engine, job = engine_for(setup), job_for(work)
    passes = [(job, backbones)]
    if needs_own_pass(job, {backbone.view for backbone in backbones}):
        passes = [(job, ()), (Job(job.path, [Span(0, work.seconds)]), backbones)]
    with vitals.doing(job.path):
        _decode_for(0, engine, *passes[0])  # brings in the libraries
        clock, cpu = np.sum([_decode_for(DECODING_SECONDS, engine, *one) for one in passes], 0)
    return Cost(clock / min(engine.decoding_threads, videos), cpu / usable_cores())


def _decode_for(seconds: float, engine: Engine, job: Job, backbones: Sequence[Backbone]) -> NDArray:
    """The seconds of the clock and of a core that a second of the video takes."""
    started, cpu_started = time.perf_counter(), time.process_time()
    decoded = 0.0

    def reached(position: float) -> None:
        nonlocal decoded
        decoded = position
        if decoded and time.perf_counter() - started >= seconds:
            raise Abandoned

    with suppress(Abandoned):
        outcome = engine.decode(job, backbones, None, lambda _: None, reached)
        if isinstance(outcome, DecodeError):
            raise outcome
        outcome.close()
    spent = np.array([time.perf_counter() - started, time.process_time() - cpu_started])
    return spent / (decoded or np.inf)
