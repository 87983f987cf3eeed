"""Check a request, and fix what the job is to produce before any long work starts."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from shotseek.pipeline.common.digests import file_sha256
from shotseek.pipeline.common.errors import InputError, ModelError, StoreDamaged
from shotseek.pipeline.common.machine import Machine, weights_folder
from shotseek.pipeline.common.paths import absolute
from shotseek.pipeline.indexing.encoders import with_encoders
from shotseek.pipeline.indexing.profiles import Profile
from shotseek.pipeline.indexing.request import IndexRequest
from shotseek.pipeline.indexing.settings import Settings
from shotseek.pipeline.indexing.stages.catalogue import shots_without_video
from shotseek.pipeline.indexing.stages.removals import check_offline_stay_searchable
from shotseek.pipeline.indexing.stages.sources import find_sources
from shotseek.pipeline.indexing.stages.survey import mode_for_imported
from shotseek.pipeline.indexing.worker.text_readers import reader_module
from shotseek.pipeline.models.card import CARD, WEIGHTS, Card, zero_shot_name
from shotseek.pipeline.models.loading import load_model
from shotseek.pipeline.models.same_weights import check_same_weights
from shotseek.pipeline.models.zero_shot import ZeroShotModel, zero_shot_card
from shotseek.pipeline.sources.files import Listing
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.features import backbone_column, is_extractable, row_of
from shotseek.pipeline.store.seals import seal_and_move
from shotseek.pipeline.store.store import Store
from shotseek.pipeline.store.texts import SCREEN_TEXT, SPEECH, text_column

IsAtRest = Callable[[Path], bool]  # a file that may still be growing is left for a later run


@dataclass(frozen=True)
class IndexJob:
    """What a request comes to, given what its store remembers."""

    store: Path
    settings: Settings
    machine: Machine
    features: list[ColumnSpec]  # to extract
    cards: dict[str, Card]  # by model name
    folders: dict[str, Path]  # where each trained model is read from
    listing: Listing | None  # of the source
    commits: int  # that the store had; after another, the job may be out of date
    texts: list[ColumnSpec]  # of speech and of text on screen, to fill once the rest is published

    @property
    def default_models(self) -> list[str]:
        return list(self.settings.models or self.cards)


def prepare(request: IndexRequest, is_at_rest: IsAtRest | None = None) -> IndexJob:
    """Writes nothing, so a mistaken request leaves no trace."""
    path = request.store
    Store.check_creatable(path)
    store = Store(path) if Store.exists(path) else None
    commits, remembered = store.history.commits if store else 0, Settings.of(store)
    settings = with_encoders(remembered.updated(request), remembered, request)
    imported_shots = shots_without_video(store) if store and not remembered.source else {}
    settings = settings.with_sources(listing := find_sources(store, remembered, request))
    if listing:
        listing.unsettled = {p for p in listing.paths if not is_at_rest(p)} if is_at_rest else set()
        if imported_shots and not request.shots:
            settings = replace(settings, shots=mode_for_imported(listing, imported_shots))
    elif not imported_shots:
        raise InputError(f"{path} remembers no source: name the folder of videos to index.")
    weights = weights_folder(request.weights, settings.weights)
    # With Ray the device is the workers', and this process embeds with what it has.
    device = "auto" if request.ray and request.device == "cuda" else request.device
    machine = Machine(weights, device, request.decoder)
    _check_device(machine.device, is_new=store is None)

    named = _named_models(request, settings, store)
    folders = {name: folder for name, folder in named.items() if folder}
    cards = {name: _card(folder, store, machine) for name, folder in folders.items()}
    if request.models:
        for name, folder in folders.items():
            _check_weights(folder, cards[name])

    profile = settings.profile or Profile()
    encoders = replace(settings, models=dict.fromkeys(named)).zero_shot_encoders
    if request.drop_encoders and not (encoders or cards):
        raise InputError("That would leave the store with no model: name another with --encoder.")
    if request.concepts and not encoders:
        raise InputError("--concepts is for the zero-shot model, which this store does not use.")
    rows = {c.name: row_of(c) for card in cards.values() for c in card.inputs if is_extractable(c)}
    # Where the store has its own row of an encoder, that says where the files lie.
    names = [
        *profile.backbones,
        *settings.backbones,
        *encoders,
        *rows.keys() & settings.own_encoders,
    ]
    rows |= {name: settings.backbone(name) for name in names}
    features = {n: backbone_column(rows[n], weights, settings.sampling) for n in sorted(rows)}
    if store:
        check_same_weights(store, features.values(), weights)
    imported = (
        [each for each in store.feature_columns() if not is_extractable(each)] if store else []
    )
    cards = {
        name: card.fitted(name, [*features.values(), *imported]) for name, card in cards.items()
    }
    settings = replace(settings, models={n: cards[n].id if n in cards else None for n in named})
    for name in encoders:
        cards[zero_shot_name(name)] = zero_shot_card(features[name], settings.concepts)
    wanted = {SPEECH: settings.speech, SCREEN_TEXT: settings.screen_text}
    texts = [_text_column(name, weights) for name, is_wanted in wanted.items() if is_wanted]
    columns = list(features.values())
    job = IndexJob(path, settings, machine, columns, cards, folders, listing, commits, texts)
    if store and listing and not request.allow_removal:
        check_offline_stay_searchable(store, listing, [cards[name] for name in job.default_models])
    return job


def _text_column(name: str, weights: Path | None) -> ColumnSpec:
    """A missing package or model is found out now, and not after hours of pictures."""
    reader = reader_module(name)
    reader.prepare(weights)
    return text_column(name, reader.RECIPE)


def _card(folder: Path, store: Store | None, machine: Machine) -> Card:
    """Opening a model takes torch, and is not needed for one that the store has used before."""
    card = Card.load(folder)
    is_known = store and store.model_folder(card.id).exists()
    return card if is_known else load_model(folder, machine).card


def _check_device(name: str, is_new: bool) -> None:
    """Looking for a GPU takes torch, so a run that may have nothing to do puts that off."""
    if name not in ("auto", "cpu") and (is_new or not re.fullmatch(r"mps|cuda(:\d+)?", name)):
        from shotseek.extractors.runtime import choose_device

        choose_device(name)


def _named_models(
    request: IndexRequest, settings: Settings, store: Store | None
) -> dict[str, Path | None]:
    """Each model's folder; the zero-shot model has none."""
    if not request.models:
        remembered = settings.models.items()
        return {
            name: _own_copy(store, name, id_) if id_ and store else None for name, id_ in remembered
        }
    named: dict[str, Path | None] = {}
    zero_shot = settings.zero_shot_models
    for given in request.models:
        folder = None if given in zero_shot else absolute(given)
        name = folder.name if folder else given
        if named.setdefault(name, folder) != folder or (folder and name in zero_shot):
            raise InputError(f"A model goes by its folder's name, and {name!r} is taken: {folder}.")
    return named


def _own_copy(store: Store, name: str, id_: str) -> Path:
    try:
        store.check(store.model_folder(id_))
    except StoreDamaged as error:
        raise ModelError(
            f"The store's copy of the model {name} is damaged: name the models again with --model."
        ) from error
    return store.model_folder(id_)


def _check_weights(folder: Path, card: Card) -> None:
    path = folder / WEIGHTS
    if not path.is_file() or file_sha256(path) != card.network.get("weights_sha256"):
        raise ModelError(f"{path} is missing, or is not the file that {CARD} names.")


def adopt_job(store: Store, job: IndexJob) -> None:
    """Copy each model into the store and commit the settings, so that a bare rerun resumes."""
    for name, card in job.cards.items():
        if store.model_folder(card.id).exists():
            continue
        with store.draft() as draft:
            if name in job.folders:
                card.save(draft)  # which names this store's sampling
                shutil.copyfile(job.folders[name] / WEIGHTS, draft / WEIGHTS)
            else:
                ZeroShotModel(draft, card, job.machine).create()
            seal_and_move(draft, store.model_folder(card.id))
        # `verify` may have met the folder while it was missing.
        if (made := f"models/{card.id}") in (faulty := store.latest("faulty") or ()):
            store.commit({"faulty": [name for name in faulty if name != made]})
    job.settings.commit(store)
