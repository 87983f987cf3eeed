"""The paper's four recipes. They share a network, and differ in its concepts and losses."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from numpy.typing import NDArray
from torch import Tensor

from shotseek.pipeline.common.choices import SizeName
from shotseek.pipeline.common.digests import file_sha256, fingerprint
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.concepts.exclusive import BUILT_IN, pairs_in, read_pairs, wordnet_pairs
from shotseek.pipeline.models.encoders import DualTaskNetwork
from shotseek.pipeline.models.inputs import Sequences, Vocabulary
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.training import losses
from shotseek.pipeline.training.dataset import Dataset
from shotseek.pipeline.training.learner import BATCH, Learner
from shotseek.pipeline.training.request import TrainingRequest
from shotseek.pipeline.training.sizes import SIZES
from shotseek.pipeline.training.word_vectors import read_word_vectors

STANDARDISING_CLIPS = 2048


class FromScratch(Learner):
    network: DualTaskNetwork

    def __init__(
        self,
        request: TrainingRequest,
        size_name: SizeName,
        inputs: Sequence[ColumnSpec],
        sentences: Sequence[str],
        bank: ConceptBank,
    ) -> None:
        size, self.schedule = SIZES[size_name]
        self._vocabulary = vocabulary = Vocabulary.of(sentences)
        vectors_file = request.word_vectors
        self._vectors = read_word_vectors(vectors_file, vocabulary) if vectors_file else None
        self._size = replace(size, word_dim=self._vectors[1].shape[1]) if self._vectors else size
        self._pairs = _exclusive_pairs(request, bank) if request.recipe == "unlikelihood" else []
        self._inputs, self.dim = inputs, size.dim
        self.details = {"size": asdict(self._size), "vocabulary": vocabulary.words}
        if self._pairs:
            self.details["exclusive"] = [
                ["global" if everywhere else "local", bank.names[first], bank.names[second]]
                for first, second, everywhere in self._pairs
            ]
        self.settings = [vectors_file and self._vectors_name(vectors_file)]

    def _vectors_name(self, file: Path) -> str:
        """A pipe cannot be read again, so it goes by what it gave."""
        if file.is_file() or not self._vectors:
            return file_sha256(file)
        numbers, vectors = self._vectors
        return fingerprint([numbers, vectors.tolist()])

    def start(self, data: Dataset) -> int:
        self._data, self._words = data, self._vocabulary.encode(data.sentences)
        self._exclusions = losses.Exclusions.of(self._pairs, data.device) if self._pairs else None
        network = DualTaskNetwork(self._size, self._inputs, len(self._vocabulary), len(data.bank))
        if self._vectors:
            network.text.words.weight.data[self._vectors[0]] = torch.from_numpy(self._vectors[1])
        self.network = network.to(data.device)
        means, frames = data.videos(data.spread(STANDARDISING_CLIPS))
        network.video.means.fit(means)
        network.video.frames.fit(frames.values.float())
        return len(data)

    def losses(self, examples: NDArray) -> dict[str, Tensor]:
        data, clips = self._data, self._data.clip_of[examples]
        videos = self.embed_clips(data, clips)
        texts = self.network.text(Sequences.of(self._words.take(examples), data.device))
        found = {
            "triplet": losses.triplet(videos @ texts.T, torch.from_numpy(clips).to(data.device))
        }
        if len(data.bank):
            predicted, labels = self.network.decoder(videos), data.labels(clips)
            found["likelihood"] = losses.likelihood(predicted, labels)
        if self._exclusions:
            cost = losses.unlikelihood(predicted, labels, self._exclusions)
            found["unlikelihood"] = losses.UNLIKELIHOOD_WEIGHT * cost
        return found

    def embed_clips(self, data: Dataset, clips: NDArray) -> Tensor:
        return self.network.video(*data.videos(clips))

    def embed_queries(self, queries: Sequence[str]) -> Tensor:
        parts = (
            self._vocabulary.encode(queries[at : at + BATCH])
            for at in range(0, len(queries), BATCH)
        )
        return torch.cat([self.network.text(Sequences.of(p, self._data.device)) for p in parts])


def _exclusive_pairs(request: TrainingRequest, bank: ConceptBank) -> list[tuple[int, int, bool]]:
    listed = read_pairs(request.exclusive or BUILT_IN)
    offered = [*listed, *(wordnet_pairs(request.wordnet) if request.wordnet else [])]
    if not (pairs := pairs_in(bank, offered)):
        raise InputError(
            f"None of the {len(offered)} exclusive pairs has both its words among the concepts, so "
            "unlikelihood would do nothing: list pairs from your captions with --exclusive."
        )
    log.info(
        "The concepts hold %d of the %d exclusive pairs, %d of them global.",
        *(len(pairs), len(offered), sum(everywhere for *_, everywhere in pairs)),
    )
    return pairs
