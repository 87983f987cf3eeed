"""From stores and caption files to a model folder."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save

from extractors.runtime import choose_device, keep_freed_memory
from pipeline.choices import check_choice
from pipeline.concepts.bank import ConceptBank, count_words
from pipeline.digests import file_sha256, fingerprint
from pipeline.errors import InputError, ModelError
from pipeline.models.card import CARD, WEIGHTS, Card
from pipeline.models.dual_task import DUAL_TASK
from pipeline.models.encoders import DualTaskNetwork
from pipeline.models.inputs import Vocabulary
from pipeline.progress import log
from pipeline.reports import TrainingResult
from pipeline.store.seals import sync
from pipeline.training.clips import Captioned, Library
from pipeline.training.dataset import Dataset
from pipeline.training.sizes import SIZES
from pipeline.training.trainer import Trainer
from pipeline.training.validation import choose_search
from pipeline.training.word_vectors import read_word_vectors

CHECKPOINT = "checkpoint.safetensors"
RECORD = "training.json"
STANDARDISING_CLIPS = 2048


@dataclass(frozen=True)
class TrainingRequest:
    stores: Sequence[Path]
    captions: Sequence[Path]
    val: Path
    out: Path
    recipe: str
    size: str | None
    backbones: Sequence[str]
    epochs: int | None
    concept_count: int  # a word becomes a concept if more captions than this hold it
    word_vectors: Path | None
    seed: int
    device: str


def train(request: TrainingRequest) -> TrainingResult:
    _check(request)
    out, device = request.out, choose_device(request.device)
    size_name = request.size or ("paper" if device.type == "cuda" else "small")
    size, schedule = SIZES[size_name]
    library = Library(request.stores, request.backbones)
    training, validation = library.captioned(request.captions), library.captioned([request.val])
    _check_split(training, validation)
    vocabulary = Vocabulary.of(training.sentences)
    concept_counts = count_words(training.sentences, request.concept_count)
    if not concept_counts:
        raise InputError(
            f"No word is in more than {request.concept_count} captions, so there would be no "
            "concepts: add captions or lower --concept-count."
        )
    bank = ConceptBank(list(concept_counts))
    given = read_word_vectors(request.word_vectors, vocabulary) if request.word_vectors else None
    if given:
        size = replace(size, word_dim=given[1].shape[1])

    # The number of epochs is left out, so that a stopped run may go on with another limit.
    run = fingerprint(
        [
            [request.recipe, request.seed, request.concept_count, asdict(size), asdict(schedule)],
            [column.id for column in library.inputs],
            request.word_vectors and file_sha256(request.word_vectors),
            *map(_identity, (training, validation)),
        ]
    )
    schedule = replace(schedule, epochs=request.epochs or schedule.epochs)
    if (out / CARD).exists():
        record = json.loads((out / RECORD).read_bytes()) if (out / RECORD).exists() else {}
        if (record.get("run"), record.get("epoch_limit")) != (run, schedule.epochs):
            raise ModelError(
                f"{out} already holds another model: choose another --out, or delete it."
            )
        log.info("%s is already trained on this data with these settings.", out)
        return _result(out)

    log.info(
        "Training the %s size on %d captions of %d clips (%s; %d words, %d concepts), on %s.",
        *(size_name, len(training.sentences), len(training.clips)),
        *(", ".join(column.name for column in library.inputs), len(vocabulary), len(bank), device),
    )
    out.mkdir(parents=True, exist_ok=True)
    keep_freed_memory()
    train_data, val_data = (
        Dataset(each, library.inputs, vocabulary, bank, device, out)
        for each in (training, validation)
    )
    torch.manual_seed(request.seed)
    network = DualTaskNetwork(size, library.inputs, len(vocabulary), len(bank))
    if given:
        network.text.words.weight.data[given[0]] = torch.from_numpy(given[1])
    _standardise(network.to(device), train_data)
    trainer = Trainer(network, schedule, request.seed, run)
    trainer.fit(train_data, val_data, out / CHECKPOINT)

    # `save_file` would make it readable by its owner alone.
    (out / WEIGHTS).write_bytes(save({k: v.cpu().clone() for k, v in network.state_dict().items()}))
    sync(out / WEIGHTS)
    record = {
        "run": run,
        "epoch_limit": schedule.epochs,
        "best_epoch": trainer.history.best_epoch,
        "epochs": trainer.history.epochs,
        "concept_counts": concept_counts,
    }
    (out / RECORD).write_text(json.dumps(record, indent=1))
    details = {
        "size": asdict(size),
        "weights_sha256": file_sha256(out / WEIGHTS),
        "vocabulary": vocabulary.words,
    }
    mode, theta = choose_search(network, val_data)
    # The card goes last: a folder that has one is finished.
    Card(request.recipe, library.inputs, size.dim, mode, theta, details, [*bank.names]).save(out)
    sync(out / CARD)
    (out / CHECKPOINT).unlink()
    return _result(out)


def _check(request: TrainingRequest) -> None:
    check_choice("recipe", request.recipe, (DUAL_TASK,))
    if request.size:
        check_choice("size", request.size, SIZES)
    if not request.stores or not request.captions:
        raise InputError("Training needs at least one store and one caption file.")
    if request.epochs is not None and request.epochs < 1:
        raise InputError(f"Training needs at least one epoch, not {request.epochs}.")
    if not 0 <= request.seed < 2**63:
        raise InputError(f"The seed should be from 0 to 2**63 - 1, not {request.seed}.")


def _check_split(training: Captioned, validation: Captioned) -> None:
    if min(len(training.clips), len(validation.clips)) < 2:
        raise InputError("Training and validation each need captions of at least two clips.")
    trained_on = {clip.keys.tobytes() for clip in training.clips}
    if shared := sum(clip.keys.tobytes() in trained_on for clip in validation.clips):
        log.warning(
            "%d validation clips are also trained on, so their scores are too high.", shared
        )


def _identity(captioned: Captioned) -> list[object]:
    clips = [clip.keys.tolist() for clip in captioned.clips]
    return [clips, captioned.sentences, captioned.clip_of.tolist()]


def _standardise(network: DualTaskNetwork, data: Dataset) -> None:
    sample = np.unique(np.linspace(0, data.clip_count - 1, STANDARDISING_CLIPS).astype(int))
    means, frames = data.videos(sample)
    network.video.means.fit(means)
    network.video.frames.fit(frames.values.float())


def _result(folder: Path) -> TrainingResult:
    card, record = Card.load(folder), json.loads((folder / RECORD).read_bytes())
    best = record["epochs"][record["best_epoch"] - 1]
    return TrainingResult(
        model=folder,
        backbones=[column.name for column in card.inputs],
        concepts=len(card.concepts),
        epochs=len(record["epochs"]),
        best_epoch=record["best_epoch"],
        validation={name: value for name, value in best.items() if "R@" in name},
        mode=card.mode,
        theta=card.theta,
    )
