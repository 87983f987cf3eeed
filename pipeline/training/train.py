"""From stores and caption files to a model folder."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import torch
from safetensors.torch import save

from shotseek.extractors.runtime import choose_general_device
from shotseek.operating_system import keep_freed_memory, sync
from shotseek.pipeline.common.digests import file_sha256, fingerprint
from shotseek.pipeline.common.errors import FolderTaken, InputError
from shotseek.pipeline.common.machine import Machine, weights_folder
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.common.reports import TrainingResult
from shotseek.pipeline.models.card import CARD, WEIGHTS, Card
from shotseek.pipeline.training.banks import build_bank
from shotseek.pipeline.training.clips import Captioned, Library
from shotseek.pipeline.training.dataset import Dataset
from shotseek.pipeline.training.from_pretrained import FromPretrained
from shotseek.pipeline.training.from_scratch import FromScratch
from shotseek.pipeline.training.learner import Learner
from shotseek.pipeline.training.request import TrainingRequest
from shotseek.pipeline.training.trainer import CHECKPOINT, CURVES, Trainer
from shotseek.pipeline.training.validation import Validation

RECORD = "training.json"


def train(request: TrainingRequest) -> TrainingResult:
    out, device = request.out, choose_general_device(request.device)
    size = request.size or ("paper" if device.type == "cuda" else "small")
    library = Library(request.stores, request.backbones)
    training = library.captioned(request.captions, "train")
    validation = library.captioned([request.val], "validate")
    _check_split(training, validation)
    coverage = {
        "captions": len(training.sentences),
        "clips": len(training.clips),
        "captions_without_clip": training.unmatched + validation.unmatched,
        "clips_without_caption": library.count_uncaptioned([*training.clips, *validation.clips]),
    }
    bank = build_bank(request.recipe, training.sentences, request.concept_count)
    learner: Learner
    if request.recipe == "pretrained":
        machine = Machine(weights_folder(request.weights, library.weights), request.device)
        learner = FromPretrained(request, size, library.inputs, machine)
    else:
        learner = FromScratch(request, size, library.inputs, training.sentences, bank)

    # The number of epochs is left out, so that a stopped run may go on with another limit.
    run = fingerprint(
        [
            [request.recipe, request.seed, bank.names, asdict(learner.schedule)],
            [learner.details, learner.settings, [column.id for column in library.inputs]],
            *map(_identity, (training, validation)),
        ]
    )
    schedule = replace(learner.schedule, epochs=request.epochs or learner.schedule.epochs)
    if (out / CARD).exists():
        record = json.loads((out / RECORD).read_bytes()) if (out / RECORD).exists() else {}
        if (record.get("run"), record.get("epoch_limit")) != (run, schedule.epochs):
            raise FolderTaken(
                f"{out} already holds another model: choose another --out, or delete it."
            )
        log.info("%s is already trained on this data with these settings.", out)
        return _result(out, coverage)

    log.info(
        "Training %s at the %s size on %d captions of %d clips (%s; %d concepts), on %s.",
        *(request.recipe, size, len(training.sentences), len(training.clips)),
        *(", ".join(column.name for column in library.inputs), len(bank), device),
    )
    out.mkdir(parents=True, exist_ok=True)
    keep_freed_memory()
    train_data, val_data = (
        Dataset(each, library.inputs, bank, device, out) for each in (training, validation)
    )
    torch.manual_seed(request.seed)
    examples = learner.start(train_data)
    judge = Validation(learner, val_data)
    trainer = Trainer(learner, schedule, request.seed, run)
    trainer.fit(examples, judge, out)

    state = {name: tensor.cpu().clone() for name, tensor in learner.network.state_dict().items()}
    (out / WEIGHTS).write_bytes(save(state))  # `save_file` would let only its owner read it
    record = {
        "run": run,
        "epoch_limit": schedule.epochs,
        **coverage,
        "best_epoch": trainer.history.best_epoch,
        "epochs": trainer.history.epochs,
    }
    (out / RECORD).write_text(json.dumps(record, indent=1))
    sync(out / WEIGHTS)
    sync(out / RECORD)
    details = learner.details | {"weights_sha256": file_sha256(out / WEIGHTS)}
    mode, theta = judge.choose_search()
    concepts, counts = [*bank.names], [*bank.counts]
    card = Card(request.recipe, library.inputs, learner.dim, mode, theta, details, concepts, counts)
    card.save(out)  # last, since a folder that has one is finished
    (out / CHECKPOINT).unlink()
    return _result(out, coverage)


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


def _result(folder: Path, coverage: dict[str, int]) -> TrainingResult:
    card, record = Card.load(folder), json.loads((folder / RECORD).read_bytes())
    [best] = (epoch for epoch in record["epochs"] if epoch["epoch"] == record["best_epoch"])
    return TrainingResult(
        model=folder,
        recipe=card.recipe,
        backbones=[column.name for column in card.inputs],
        concepts=len(card.concepts),
        **coverage,
        epochs=record["epochs"][-1]["epoch"],
        best_epoch=record["best_epoch"],
        validation={name: value for name, value in best.items() if "R@" in name or "mAP" in name},
        mode=card.mode,
        theta=card.theta,
        curves=folder / CURVES,
    )
