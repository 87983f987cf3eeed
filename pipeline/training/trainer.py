"""The training loop, which can stop after any epoch and go on as if it had not."""

import json
import time
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from shotseek.pipeline.common.errors import FolderTaken, ModelError
from shotseek.pipeline.common.progress import Progress, log
from shotseek.pipeline.store.seals import whole_file
from shotseek.pipeline.training.curves import save_curves
from shotseek.pipeline.training.learner import Learner
from shotseek.pipeline.training.sizes import Schedule
from shotseek.pipeline.training.validation import Validation

CHECKPOINT = "checkpoint.safetensors"
CURVES = "curves.png"
SECONDS_BETWEEN_PLOTS = 30


@dataclass
class History:
    run: str  # a fingerprint of the data and the settings
    rate: float
    epochs: list[dict[str, float]] = field(default_factory=list)  # epoch 0 is before training

    @property
    def last_epoch(self) -> int:
        return int(self.epochs[-1]["epoch"]) if self.epochs else 0

    @property
    def best_epoch(self) -> int:
        return int(max(self.epochs, key=lambda epoch: epoch["score"])["epoch"])

    @property
    def stale_epochs(self) -> int:
        return self.last_epoch - self.best_epoch if self.epochs else 0


class Trainer:
    def __init__(self, learner: Learner, schedule: Schedule, seed: int, run: str) -> None:
        self.history = History(run, schedule.rate)
        self._learner, self._network = learner, learner.network
        self._schedule, self._seed = schedule, seed
        self._optimizer = torch.optim.Adam(self._network.parameters(), schedule.rate, fused=True)
        self._best: dict[str, Tensor] = {}

    def fit(self, examples: int, validation: Validation, folder: Path) -> None:
        """Leaves the network with the weights of its best epoch."""
        if (folder / CHECKPOINT).exists():
            self._restore(folder / CHECKPOINT)
            log.info("Resuming after epoch %d.", self.history.last_epoch)
        else:
            if self._learner.searches_untrained:
                self._judge(0, {}, validation)
            self._learner.begin()
        history, schedule, drawn = self.history, self._schedule, time.monotonic()
        while history.last_epoch < schedule.epochs and history.stale_epochs < schedule.stop_after:
            number = history.last_epoch + 1
            losses = self._epoch(examples, number)
            self._learner.settle()
            self._judge(number, {"rate": history.rate, **losses}, validation)
            history.rate *= schedule.decay
            if history.stale_epochs and history.stale_epochs % schedule.halve_after == 0:
                history.rate /= 2
            self._save(folder / CHECKPOINT)
            if time.monotonic() - drawn > SECONDS_BETWEEN_PLOTS:
                save_curves(history.epochs, history.best_epoch, folder / CURVES)
                drawn = time.monotonic()
        save_curves(history.epochs, history.best_epoch, folder / CURVES)
        self._network.load_state_dict(self._best)

    def _judge(self, number: int, training: dict[str, float], validation: Validation) -> None:
        found = validation.measures()
        self.history.epochs.append({"epoch": number, **training, **found})
        if not self.history.stale_epochs:
            self._best = {k: v.cpu().clone() for k, v in self._network.state_dict().items()}
        log.info(
            "Epoch %d: %svalidation R@10 %.1f, score %.1f (best: epoch %d).",
            *(number, f"loss {training['loss']:.3f}; " if training else ""),
            *(found["text to video R@10"], found["score"], self.history.best_epoch),
        )

    def _epoch(self, examples: int, number: int) -> dict[str, float]:
        # Seeded by epoch, so a resumed run draws what an unbroken one would have.
        random = np.random.default_rng([self._seed, number])
        torch.manual_seed(int(random.integers(2**63)))
        for group in self._optimizer.param_groups:
            group["lr"] = self.history.rate
        network = self._network.train()
        order, size = random.permutation(examples), self._schedule.batch
        means: dict[str, float] = defaultdict(float)
        with Progress(f"Epoch {number}", examples, "captions") as progress:
            # Batch norm cannot take a last batch of one, so that caption joins the batch before.
            for batch in np.split(order, range(size, len(order) - 1, size)):
                losses = self._learner.losses(batch)
                self._optimizer.zero_grad()
                torch.stack([*losses.values()]).sum().backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), self._schedule.clip_norm)
                self._optimizer.step()
                for name, loss in losses.items():
                    means[f"{name} loss"] += loss.item() / examples
                progress.advance(len(batch))
        if not np.isfinite(total := sum(means.values())):
            raise ModelError(f"Training diverged in epoch {number}: the loss is {total}.")
        return {"loss": total, **means}

    def _save(self, path: Path) -> None:
        parts = {"network": self._network.state_dict(), "best": self._best}
        parts |= {str(at): state for at, state in self._optimizer.state_dict()["state"].items()}
        tensors = {
            f"{part}/{name}": tensor.cpu().clone()
            for part, named in parts.items()
            for name, tensor in named.items()
        }
        with whole_file(path) as draft:
            save_file(tensors, draft, {"history": json.dumps(asdict(self.history))})

    def _restore(self, path: Path) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(path, framework="pt") as file:
                history = History(**json.loads(file.metadata()["history"]))
                for key in file.keys():  # noqa: SIM118
                    part, name = key.split("/")
                    parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
        except SafetensorError as error:
            raise ModelError(f"{path} is damaged: delete it to start again.") from error
        if history.run != self.history.run:
            raise FolderTaken(
                f"{path.parent} holds an unfinished run on other data or settings: "
                "choose another --out, or delete it."
            )
        self.history, self._best = history, parts.pop("best")
        self._network.load_state_dict(parts.pop("network"))
        state = {int(at): tensors for at, tensors in parts.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": state})
