"""The work, time and disk that a run would need. The store is left as it is."""

import math
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shotseek.extractors.sampling import CLIP_SECONDS, FRAMES_PER_SECOND
from shotseek.operating_system import usable_cores
from shotseek.pipeline.common.reports import IndexPlan
from shotseek.pipeline.formats.subtitles import SUFFIXES
from shotseek.pipeline.indexing.estimates import KEY_FRAME_SHARE, extraction_seconds
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.spans import redetection
from shotseek.pipeline.indexing.stages.catalogue import shot_table
from shotseek.pipeline.indexing.stages.failures import Failures
from shotseek.pipeline.indexing.stages.interim import USUAL_SHOT_SECONDS
from shotseek.pipeline.indexing.stages.plan import find_needs, plan_batches, videos_of
from shotseek.pipeline.indexing.stages.prepare import IndexJob, prepare
from shotseek.pipeline.indexing.stages.removals import find_removals
from shotseek.pipeline.indexing.stages.survey import survey
from shotseek.pipeline.indexing.transcription import Transcription
from shotseek.pipeline.indexing.work import Batch, Work
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.models.loading import load_model
from shotseek.pipeline.sources.collection import SourceVideo, hash_all
from shotseek.pipeline.store.columns import THUMBNAILS, ColumnSpec
from shotseek.pipeline.store.generation import undamaged_generation
from shotseek.pipeline.store.reading import Ragged, offsets_of
from shotseek.pipeline.store.shot_table import ShotTable, content_key
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.texts import CONTAINERS, SCREEN_TEXT, SPEECH
from shotseek.pipeline.store.texts import lacking as lacking_texts

THUMBNAIL_BYTES = 15_000
CONCEPT_DENSITY = 0.2  # the most that any recipe has shown
TRIAL_SHOTS = 64
# For a second of video, as in docs/measurements.md. A short trial would say little, since all
# depends on how much is said and written.
CORE_SECONDS = {SPEECH: 0.14, SCREEN_TEXT: 0.25}


def plan_only(request: IndexRequest) -> IndexPlan:
    job = prepare(request)
    with tempfile.TemporaryDirectory() as empty:
        is_new = not Store.exists(job.store)
        store = Store.open_or_create(Path(empty)) if is_new else Store(job.store)
        generation = undamaged_generation(store)  # so that no run or gc deletes what is read here
        store = generation.store if generation else store.snapshot()
        if request.redetect:
            store.history.apply(redetection(store))  # to this snapshot alone
        digests, mode = store.video_digests(), job.settings.shots
        collection = survey(store, job.listing, mode, digests)
        # A new store holds nothing, whatever the files' content, so they need not be read.
        hash_all(collection, mode, None if is_new else digests)
        if not request.retry_failed:
            needs = find_needs(store, collection.videos, job.features)
            collection.set_aside(Failures(store, job.machine.decoder).among(videos_of(needs)))
        batches = plan_batches(store, collection.videos, job.features, on_gpu=False)
        work = [each for batch in batches for each in batch.work]
        keys = (table := shot_table(store, collection)).keys
        unknown = sum(_shot_count(each) for each in work if each.shots is None)
        lacking = {
            name: unknown + int((~store.column(card.columns[0]).has(keys)).sum())
            for name, card in job.cards.items()
        }
        removals = find_removals(store, collection, request.allow_removal)
        removed = len(removals.gone)
        to_read = {
            column.name: _seconds_to_read(store, column, collection.videos, table, work)
            for column in job.texts
        }
    size = sum(map(_extracted_bytes, batches))
    if removed or any(lacking.values()):
        size += sum(_model_bytes(c, lacking[n], len(keys) + unknown) for n, c in job.cards.items())
    disk = next(folder for folder in (job.store, *job.store.parents) if folder.exists())
    return IndexPlan(
        videos=len(collection.videos),
        videos_to_decode=len(work),
        seconds_to_decode=sum(each.seconds for each in work),
        backbones=[f.name for f in job.features if any(f in batch.columns for batch in batches)],
        models=list(job.cards),
        failed=[*collection.failed, *removals.problems],
        videos_to_remove=removed,
        needs_allow_removal=removals.is_mass,
        shots_to_embed=max(lacking.values(), default=0),
        estimated_seconds=extraction_seconds(batches, job.machine)
        + sum(lacking[n] * _seconds_a_shot(job, n) for n in job.folders if lacking[n])
        + sum(CORE_SECONDS[name] * seconds for name, seconds in to_read.items()) / usable_cores(),
        estimated_bytes=round(size),
        free_bytes=shutil.disk_usage(disk).free,
        seconds_to_transcribe=to_read.get(SPEECH, 0.0),
        seconds_to_read_on_screen=to_read.get(SCREEN_TEXT, 0.0),
        offline=job.listing.advice if job.listing else [],
    )


def _seconds_to_read(
    store: Store,
    column: ColumnSpec,
    videos: Sequence[SourceVideo],
    table: ShotTable,
    work: Sequence[Work],
) -> float:
    """A video that is yet to be indexed may prove to be silent, or to have subtitles in it."""
    known = Transcription(store, column, videos, table, retry_failed=False).work
    unread = set(lacking_texts(store, CONTAINERS, (content_key(w.video.sha256) for w in work)))
    unknown = [
        each
        for each in work
        if content_key(each.video.sha256) in unread
        and not (
            column.name == SPEECH
            and any(p.suffix.lower() in SUFFIXES for p, _ in each.video.sidecars)
        )
    ]
    return sum({each.video.id: each.seconds for each in (*known, *unknown)}.values())


def _shot_count(work: Work) -> int:
    if work.shots:
        return len(work.shots.ids)
    return 1 if work.video.shots == "whole" else max(1, round(work.seconds / USUAL_SHOT_SECONDS))


def _extracted_bytes(batch: Batch) -> float:
    shots = sum(map(_shot_count, batch.work))
    rows = {
        "frame": max(shots, batch.seconds * FRAMES_PER_SECOND),
        "clip": max(shots, batch.seconds / CLIP_SECONDS + shots / 2),  # each shot rounds up
    }
    # Rows that repeat a key frame's take next to no room.
    rows["key frame"] = max(shots, KEY_FRAME_SHARE * rows["frame"])
    features = sum(2 * backbone.dim * rows[backbone.view] for backbone in batch.backbones)
    return features + THUMBNAIL_BYTES * shots * (THUMBNAILS in batch.columns)


def _model_bytes(card: Card, new_shots: int, all_shots: int) -> float:
    """Its new rows in segments, and its part of a whole new generation."""
    embedding, cells = 2 * card.dim, CONCEPT_DENSITY * len(card.concepts)
    return new_shots * (embedding + 8 * cells) + all_shots * (embedding + 6 * cells)


def _seconds_a_shot(job: IndexJob, name: str) -> float:
    model = load_model(job.folders[name], job.machine)
    frames = math.ceil(USUAL_SHOT_SECONDS * FRAMES_PER_SECOND)
    offsets = offsets_of(np.full(TRIAL_SHOTS, frames))
    features: Sequence[Ragged] = [
        Ragged(np.ones((offsets[-1], column.width), np.float16), offsets)
        for column in model.card.inputs
    ]
    model.embed_shots(features)  # loads it
    started = time.perf_counter()
    model.embed_shots(features)
    return (time.perf_counter() - started) / TRIAL_SHOTS
