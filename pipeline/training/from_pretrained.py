"""The `pretrained` recipe: adapt an encoder's pictures and sentences to each other."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from shotseek.pipeline.common.choices import SizeName
from shotseek.pipeline.common.digests import keys_of
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.models.adapters import SHARPNESS, AdaptedNetwork
from shotseek.pipeline.models.sentences import BACKBONE, Sentences
from shotseek.pipeline.store.columns import ColumnSpec
from shotseek.pipeline.store.features import is_encoders, row_of
from shotseek.pipeline.training import losses
from shotseek.pipeline.training.dataset import Dataset
from shotseek.pipeline.training.decoder_fit import fit_decoder
from shotseek.pipeline.training.learner import Learner
from shotseek.pipeline.training.request import TrainingRequest
from shotseek.pipeline.training.sizes import Schedule

SMALL_CAPTIONS_PER_CLIP = 6
MOST_REFERENCES = 8192
CENTRING_CLIPS = 4096
CENTRING = 0.7  # the share of their common offset that each side's vectors start without
HUB_PENALTY = 0.7
CONCEPT_PULL = 4.0  # for a query of one word, against the spread of a sentence's cosines


class FromPretrained(Learner):
    network: AdaptedNetwork
    schedule = Schedule(rate=2.2e-4, epochs=6, halve_after=1, stop_after=3, batch=512, decay=0.7)
    searches_untrained = True
    judged_by = ("text to video", "topic")  # video to text is not searched, and only adds noise

    def __init__(
        self,
        request: TrainingRequest,
        size: SizeName,
        inputs: Sequence[ColumnSpec],
        machine: Machine,
    ) -> None:
        encoder = _choose_encoder(inputs, request.encoder)
        self._inputs, self.dim = inputs, encoder.width + 1
        self._sentences = Sentences(encoder, machine)
        self._sentences.check_weights()
        usual = SMALL_CAPTIONS_PER_CLIP if size == "small" else None
        self._per_clip = request.captions_per_clip or usual
        self.details, self.settings = {"captions_per_clip": self._per_clip}, []
        if encoder.name != BACKBONE:  # as in the first release's models, none stands for that one
            self.details["encoder"] = encoder.name

    def choose_captions(self, data: Dataset) -> NDArray:
        return some_captions(data.sentences, data.clip_of, self._per_clip)

    def start(self, data: Dataset) -> int:
        captions = self.choose_captions(data)
        name = self._sentences.name
        log.info("%s reads %d captions; all %d teach the concepts.", name, len(captions), len(data))
        sentences = [data.sentences[caption] for caption in captions]
        self._data, self._clip_of = data, data.clip_of[captions]
        self._vectors = self._encoded(sentences, "captions")
        self._held = _held_matrix(data.bank, sentences).to(data.device)
        self.details["references"] = references = min(len(captions), MOST_REFERENCES)
        self.details["files"] = self._sentences.files
        network = AdaptedNetwork(self._inputs, name, len(data.bank), references)
        self.network = network.to(data.device)
        self.network.text.centre.copy_(self._vectors.mean(0))
        self.network.video.centre.copy_(data.means(data.spread(CENTRING_CLIPS)).mean(0))
        self._fit_the_rest()
        return len(captions)

    @torch.no_grad()
    def begin(self) -> None:
        """Not in `start`, so that epoch 0 is the encoder's plain cosine and nothing else."""
        network = self.network
        pictures = functional.normalize(
            self._data.means(self._data.spread(CENTRING_CLIPS))[:, network.encoders_part]
        )
        network.video.correction.bias.copy_(-CENTRING * pictures.mean(0))
        network.text.correction.bias.copy_(-CENTRING * network.text.centre)
        network.hub_penalty.fill_(HUB_PENALTY)

    def losses(self, examples: NDArray) -> dict[str, Tensor]:
        clips = self._clip_of[examples]
        videos = self.network.adapt_shots(self._data.means(clips))
        logits = SHARPNESS * videos @ self.network.adapt_sentences(self._vectors[examples]).T
        return {
            "contrastive": losses.contrastive(logits, torch.from_numpy(clips).to(logits.device))
        }

    def settle(self) -> None:
        self.network.concept_pull.fill_(CONCEPT_PULL * self._fit_the_rest())

    @torch.no_grad()
    def _fit_the_rest(self) -> float:
        """Returns the spread of a sentence's cosines over the clips."""
        network, data = self.network.eval(), self._data
        texts = torch.empty_like(self._vectors)
        for block in torch.arange(len(texts)).split(MOST_REFERENCES):  # a million captions are 3 GB
            texts[block] = network.adapt_sentences(self._vectors[block])
        references = texts[np.linspace(0, len(texts) - 1, len(network.references)).astype(int)]
        network.references.copy_(references)
        sample = network.adapt_shots(data.means(data.spread(CENTRING_CLIPS)))
        network.usual_hubness.copy_(network.hubness(sample).mean())
        embeddings = self.embed_all(data)
        network.covariance.copy_(embeddings.T.cov(correction=0))
        # What the encoder makes of a concept: how the captions that hold it differ from the rest.
        priors = functional.pad(self._held @ texts.sub_(texts.mean(0)), (0, 1))
        fit_decoder(network.decoder, embeddings, priors, data)
        variances = ((references @ network.covariance[:-1, :-1]) * references).sum(1)
        return float(variances.clamp(min=0).sqrt().mean())

    def embed_clips(self, data: Dataset, clips: NDArray) -> Tensor:
        return self.network.embed_shots(data.means(clips))

    def embed_queries(self, queries: Sequence[str]) -> Tensor:
        return self.network.embed_texts(queries, self._encoded(queries, "queries"), self._data.bank)

    def _encoded(self, texts: Sequence[str], what: str) -> Tensor:
        return torch.from_numpy(self._sentences.encode_and_keep(texts, what)).to(self._data.device)


def _choose_encoder(inputs: Sequence[ColumnSpec], wanted: str | None) -> ColumnSpec:
    """The one that reads the captions. The other features only help to correct its pictures."""
    encoders = {column.name: column for column in inputs if is_encoders(column)}
    if not encoders:
        raise InputError(
            f"The recipe pretrained needs {BACKBONE} among its features, not only "
            f"{', '.join(column.name for column in inputs)}, or else another encoder: "
            f"index with --backbone {BACKBONE} or --encoder."
        )
    for column in encoders.values():
        if wanted in (column.name, row_of(column).published_as):
            return column
    if wanted:
        raise InputError(
            f"There is no encoder {wanted!r} among the features; choose from {', '.join(encoders)}."
        )
    return encoders.get(BACKBONE) or next(iter(encoders.values()))


def some_captions(sentences: Sequence[str], clip_of: NDArray, per_clip: int | None) -> NDArray:
    """Chosen by their hashes, so a larger share or another seed reuses what is already encoded."""
    by_clip: dict[int, dict[int, int]] = defaultdict(dict)
    for caption, key in enumerate(keys_of(sentences).tolist()):
        by_clip[clip_of[caption]].setdefault(key, caption)
    return np.sort([each[key] for each in by_clip.values() for key in sorted(each)[:per_clip]])


def _held_matrix(bank: ConceptBank, sentences: Sequence[str]) -> Tensor:
    """Sparse, concepts x sentences."""
    cells = [(concept, at) for at, text in enumerate(sentences) for concept in bank.held_by(text)]
    places, shape = torch.tensor(cells).reshape(-1, 2).T, (len(bank), len(sentences))
    return torch.sparse_coo_tensor(places, torch.ones(len(cells)), shape, check_invariants=True)
