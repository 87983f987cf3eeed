"""Store a feature file as a column, and publish the result."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from shotseek.pipeline.common.digests import Keys, keys_of
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.machine import Machine, weights_folder
from shotseek.pipeline.common.progress import Progress
from shotseek.pipeline.common.reports import ImportSummary
from shotseek.pipeline.indexing.extraction import Extraction
from shotseek.pipeline.indexing.housekeeping import exclusive_run, tidy
from shotseek.pipeline.indexing.importing.checking import check_features
from shotseek.pipeline.indexing.importing.files import FeatureFile, open_features
from shotseek.pipeline.indexing.importing.grouping import group_rows, guess_rows, shot_of_frame
from shotseek.pipeline.indexing.importing.request import ImportRequest
from shotseek.pipeline.indexing.publisher import Publisher
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.indexing.stages.catalogue import shot_table
from shotseek.pipeline.indexing.stages.crew import LocalCrew
from shotseek.pipeline.indexing.stages.prepare import adopt_job, prepare
from shotseek.pipeline.indexing.stages.repair import repair_for_import
from shotseek.pipeline.indexing.stages.sources import find_sources
from shotseek.pipeline.indexing.stages.survey import mode_for_imported
from shotseek.pipeline.models.card import Card
from shotseek.pipeline.sources.collection import Collection
from shotseek.pipeline.sources.files import Listing
from shotseek.pipeline.store.columns import IMPORTED_SHOTS, ColumnSpec
from shotseek.pipeline.store.features import backbone_column, imported_column, is_encoders, row_of
from shotseek.pipeline.store.generation import Origin, undamaged_generation
from shotseek.pipeline.store.names import Names
from shotseek.pipeline.store.reading import blocks_of
from shotseek.pipeline.store.shot_table import ShotTable
from shotseek.pipeline.store.store import Store

BLOCK_ROWS = 8192


def import_features(request: ImportRequest) -> ImportSummary:
    Store.check_creatable(request.store)
    file = open_features(request.features)
    if not Store.exists(request.store):  # so that a mistaken request leaves no trace
        _prepare(request, None, file, find_sources(None, Settings(), request))
    store = Store.open_or_create(request.store)
    with exclusive_run(store):
        repair_for_import(store, request.backbone or request.name or "")
        listing = find_sources(store, Settings.of(store), request) if request.source else None
        summary = _import(request, file, store, listing)
        tidy(store)
    return summary


def _prepare(
    request: ImportRequest, store: Store | None, file: FeatureFile, listing: Listing | None
) -> tuple[Settings, Machine, ColumnSpec | None]:
    settings = _settings(request, Settings.of(store), file, listing)
    machine = Machine(weights_folder(request.weights, settings.weights), request.device)
    row = settings.backbone(request.backbone) if request.backbone else None
    declared = backbone_column(row, machine.weights, settings.sampling) if row else None
    width = file.values.shape[1]
    if declared and declared.width != width:
        raise InputError(
            f"{file.path} has {width} values a row; {declared.name} has {declared.width}."
        )
    return settings, machine, declared


def _import(
    request: ImportRequest, file: FeatureFile, store: Store, listing: Listing | None
) -> ImportSummary:
    settings, machine, declared = _prepare(request, store, file, listing)
    width = file.values.shape[1]
    table, origin = _shots(store, settings, machine, listing)
    names = Names(table)
    kind = request.rows or guess_rows(file.ids, names, file.lists_frames)
    groups = group_rows(file.ids, kind)
    column = declared or imported_column(request.name or "", width, sequence=kind == "frames")
    if not declared:
        _check_name_is_free(store, column)
    rows_of = {name: row for name in groups if (row := names.shot(name)) is not None}
    matched = {rows_of[name]: rows for name, rows in groups.items() if name in rows_of}
    unknown = [name for name in groups if name not in rows_of]
    if settings.source and not matched:
        example = f"the store's first shot is {table.ids[0]!r}" if len(table) else "it has none"
        raise InputError(
            f"No id names a shot of the store: the first is {unknown[0]!r}; {example}."
        )
    checked = 0
    if declared:
        checked = check_features(file, matched, table, origin, row_of(declared), machine)

    # Only a store with no videos takes the ids for shots of their own.
    created = [] if settings.source else unknown
    ids = [table.ids[shot] for shot in matched] + created
    keys = np.concatenate(
        [table.keys[list(matched)], keys_of(f"imported {id_}" for id_ in created)]
    )
    rows = [*matched.values(), *(groups[id_] for id_ in created)]
    imported = _write(store, column, file, keys, ids, rows, len(created))
    if declared and settings.unchosen and is_encoders(declared):
        settings = replace(settings, encoders=[declared.name])
    elif declared:
        # So that a bare `index` fills in the shots that the file lacked.
        settings = replace(settings, backbones=sorted({*settings.backbones, declared.name}))
    settings.commit(store)

    table = shot_table(store, Collection()) if created else table
    publisher = Publisher(store, *_models(store, column, machine), machine)
    publisher.make_searchable(publisher.with_parts(table), origin, surveyed=False)
    return ImportSummary(
        column=column.id,
        rows=kind,
        imported=imported,
        already_stored=len(ids) - imported,
        unmatched=unknown if settings.source else [],
        shots_without_features=int((~store.column(column).has(table.keys)).sum()),
        checked=checked,
    )


def _check_name_is_free(store: Store, column: ColumnSpec) -> None:
    for other in store.feature_columns():
        if other.name == column.name and other != column:
            differences = " and ".join(other.differences(column))
            raise InputError(
                f"The store has other features called {column.name}: here {differences}."
            )


def _settings(
    request: ImportRequest, remembered: Settings, file: FeatureFile, listing: Listing | None
) -> Settings:
    settings = remembered.at(request).with_sources(listing)
    if remembered.unchosen and request.backbone:  # the shots that the file lacks should match it
        settings = replace(settings, sampling="full")
    if listing and not (remembered.source or request.shots):
        names = {*file.ids, *filter(None, map(shot_of_frame, file.ids))}
        return replace(settings, shots=mode_for_imported(listing, names))
    return settings


def _shots(
    store: Store, settings: Settings, machine: Machine, listing: Listing | None
) -> tuple[ShotTable, Origin]:
    """With no `listing`, the source is looked at only if nothing is published."""
    if settings.source and not listing:
        if generation := undamaged_generation(store):
            return generation.shots, generation.manifest.origin
        listing = find_sources(store, settings, IndexRequest(store=store.path))
    with closing(Extraction(store, listing, settings.shots, None, machine)) as extraction:
        extraction.begin()
        extraction.run(LocalCrew(store.path, machine))
        outcome = extraction.outcome()
    return outcome.table, outcome.origin


def _write(
    store: Store,
    column: ColumnSpec,
    file: FeatureFile,
    keys: Keys,
    ids: list[str],
    rows: list[list[int]],
    created: int,
) -> int:
    """The last `created` shots are new to the store. A shot that has this column keeps its rows."""
    new = np.flatnonzero(~store.column(column).has(keys))
    lengths = np.array([len(rows[at]) for at in new], int)
    with (
        store.writing([IMPORTED_SHOTS, column]) as writers,
        Progress("Importing", len(new), "shots") as progress,
    ):
        first = len(ids) - created
        writers[IMPORTED_SHOTS].add(keys[first:], ids[first:], [0] * created, [])
        for block in blocks_of(lengths, BLOCK_ROWS, BLOCK_ROWS):
            shots = new[block]
            values = file.rows(np.concatenate([rows[at] for at in shots]))
            writers[column].add(keys[shots], [ids[at] for at in shots], lengths[block], [values])
            progress.advance(len(shots))
    return len(new)


def _models(
    store: Store, column: ColumnSpec, machine: Machine
) -> tuple[dict[str, Card], list[str]]:
    """The store keeps its models. One with none can be searched zero-shot, given an encoder's."""
    generation, settings = undamaged_generation(store), Settings.of(store)
    if generation and generation.manifest.models:
        cards = {name: Card.stored(store, id_) for name, id_ in generation.manifest.models.items()}
        return cards, generation.manifest.default_models
    was_damaged = not generation and store.history.published  # then the settings know the models
    if column.name in settings.encoders or (was_damaged and not settings.unchosen):
        job = prepare(
            IndexRequest.of(store=store.path, weights=machine.weights, device=machine.device)
        )
        adopt_job(store, job)
        return job.cards, job.default_models
    return {}, []
