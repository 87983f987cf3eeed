"""The training loop, which can stop after any epoch and go on as if it had not."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from pipeline.errors import ModelError
from pipeline.models.encoders import DualTaskNetwork
from pipeline.progress import Progress, log
from pipeline.store.seals import sync
from pipeline.training import losses
from pipeline.training.dataset import Dataset
from pipeline.training.sizes import Schedule
from pipeline.training.validation import recalls


@dataclass
class History:
    run: str  # a fingerprint of the data and the settings
    rate: float
    epochs: list[dict[str, float]] = field(default_factory=list)

    @property
    def best_epoch(self) -> int:
        return 1 + int(np.argmax([epoch["recall sum"] for epoch in self.epochs]))

    @property
    def stale_epochs(self) -> int:
        return len(self.epochs) - self.best_epoch if self.epochs else 0


class Trainer:
    def __init__(self, network: DualTaskNetwork, schedule: Schedule, seed: int, run: str) -> None:
        self.history = History(run, schedule.rate)
        self._network, self._schedule, self._seed = network, schedule, seed
        self._optimizer = torch.optim.Adam(network.parameters(), schedule.rate, fused=True)
        self._best: dict[str, Tensor] = {}

    def fit(self, train: Dataset, val: Dataset, checkpoint: Path) -> None:
        """Leaves the network with the weights of its best epoch."""
        if checkpoint.exists():
            self._restore(checkpoint)
            log.info("Resuming after epoch %d.", len(self.history.epochs))
        history, schedule = self.history, self._schedule
        while len(history.epochs) < schedule.epochs and history.stale_epochs < schedule.stop_after:
            number = len(history.epochs) + 1
            loss = self._epoch(train, number)
            found = recalls(self._network, val)
            total = sum(found.values())
            history.epochs.append(
                {"rate": history.rate, "loss": loss, "recall sum": total, **found}
            )
            history.rate *= schedule.decay
            if not history.stale_epochs:
                self._best = {k: v.cpu().clone() for k, v in self._network.state_dict().items()}
            elif history.stale_epochs % schedule.halve_after == 0:
                history.rate /= 2
            self._save(checkpoint)
            log.info(
                "Epoch %d: loss %.3f; validation R@10 %.1f, recall sum %.1f (best: epoch %d).",
                *(number, loss, found["text to video R@10"], total, history.best_epoch),
            )
        self._network.load_state_dict(self._best)

    def _epoch(self, data: Dataset, number: int) -> float:
        # Seeded by epoch, so a resumed run draws what an unbroken one would have.
        random = np.random.default_rng([self._seed, number])
        torch.manual_seed(int(random.integers(2**63)))
        for group in self._optimizer.param_groups:
            group["lr"] = self.history.rate
        network = self._network.train()
        order, size = random.permutation(len(data)), self._schedule.batch
        total = 0.0
        with Progress(f"Epoch {number}", len(data), "captions") as progress:
            # Batch norm cannot take a last batch of one, so that caption joins the batch before.
            for captions in np.split(order, range(size, len(order) - 1, size)):
                clips = data.clip_of[captions]
                videos = network.video(*data.videos(clips))
                similarity = videos @ network.text(data.texts(captions)).T
                loss = losses.triplet(similarity, torch.from_numpy(clips).to(videos.device))
                loss += losses.likelihood(network.decoder(videos), data.labels(clips))
                self._optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), self._schedule.clip_norm)
                self._optimizer.step()
                total += loss.item()
                progress.advance(len(captions))
        if not np.isfinite(total):
            raise ModelError(f"Training diverged in epoch {number}: the loss is {total}.")
        return total / len(data)

    def _save(self, path: Path) -> None:
        parts = {"network": self._network.state_dict(), "best": self._best}
        parts |= {str(at): state for at, state in self._optimizer.state_dict()["state"].items()}
        tensors = {
            f"{part}/{name}": tensor.cpu().clone()
            for part, named in parts.items()
            for name, tensor in named.items()
        }
        draft = path.with_suffix(".tmp")
        save_file(tensors, draft, {"history": json.dumps(asdict(self.history))})
        sync(draft)
        draft.replace(path)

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
            raise ModelError(
                f"{path.parent} holds an unfinished run on other data or settings: "
                "choose another --out, or delete it."
            )
        self.history, self._best = history, parts.pop("best")
        self._network.load_state_dict(parts.pop("network"))
        state = {int(at): tensors for at, tensors in parts.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": state})
