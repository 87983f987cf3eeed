"""The network of the `pretrained` recipe: a dual task on top of an encoder's two towers.

Untrained, it gives the encoder's own cosine to the mean of a shot's frames.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.concepts.words import STOP_WORDS, lemmas
from shotseek.pipeline.store.columns import ColumnSpec

DROPOUT = 0.3
SHARPNESS = 35.0  # cosines times this are logits


class Adapter(nn.Module):
    """A learnt correction to a pretrained vector."""

    centre: Tensor

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(inputs))
        self.dropout, self.correction = nn.Dropout(DROPOUT), nn.Linear(inputs, width)
        nn.init.zeros_(self.correction.weight)
        nn.init.zeros_(self.correction.bias)

    def forward(self, pretrained: Tensor, inputs: Tensor) -> Tensor:
        correction = self.correction(self.dropout(inputs - self.centre))
        return functional.normalize(functional.normalize(pretrained) + correction)


class Decoder(nn.Module):
    """A direction for each concept, along which the training clips have unit variance."""

    directions: Tensor
    thresholds: Tensor

    def __init__(self, dim: int, concepts: int) -> None:
        super().__init__()
        self.register_buffer("directions", torch.zeros(concepts, dim))
        self.register_buffer("thresholds", torch.zeros(concepts))

    def forward(self, embeddings: Tensor) -> Tensor:
        return (embeddings @ self.directions.T - self.thresholds).sigmoid()


class AdaptedNetwork(nn.Module):
    """The embedding is the adapted vector and one more number, the shot's hubness.

    A hub is a shot that fits most sentences fairly well, and so crowds out the right ones.
    """

    references: Tensor  # adapted training captions, to measure hubness by
    usual_hubness: Tensor
    covariance: Tensor  # of the training clips' embeddings
    hub_penalty: Tensor
    concept_pull: Tensor

    def __init__(
        self, inputs: Sequence[ColumnSpec], encoder: str, concepts: int, references: int
    ) -> None:
        super().__init__()
        at = [column.name for column in inputs].index(encoder)
        start, width = sum(column.width for column in inputs[:at]), inputs[at].width
        self.encoders_part = slice(start, start + width)
        self.video = Adapter(sum(column.width for column in inputs), width)
        self.text = Adapter(width, width)
        self.decoder = Decoder(width + 1, concepts)
        self.register_buffer("references", torch.zeros(references, width, dtype=torch.float16))
        self.register_buffer("covariance", torch.zeros(width + 1, width + 1))
        for name in ("usual_hubness", "hub_penalty", "concept_pull"):
            self.register_buffer(name, torch.zeros(()))

    def adapt_shots(self, means: Tensor) -> Tensor:
        return self.video(means[:, self.encoders_part], means)

    def adapt_sentences(self, vectors: Tensor) -> Tensor:
        return self.text(vectors, vectors)

    def hubness(self, adapted: Tensor) -> Tensor:
        return (SHARPNESS * adapted @ self.references.float().T).logsumexp(1) / SHARPNESS

    def embed_shots(self, means: Tensor) -> Tensor:
        adapted = self.adapt_shots(means)
        hubness = self.hubness(adapted) - self.usual_hubness
        return functional.normalize(torch.cat([adapted, hubness[:, None]], dim=1))

    def embed_texts(self, texts: Sequence[str], vectors: Tensor, bank: ConceptBank) -> Tensor:
        """The encoder reads long sentences better than the decoder does, and a few words worse.

        So a text is pulled towards its concepts: less the more words it has, and less again for
        each that the bank lacks, which only the encoder can know.
        """
        penalty = -self.hub_penalty.expand(len(vectors), 1)
        embeddings = torch.cat([self.adapt_sentences(vectors), penalty], dim=1)
        for embedding, text in zip(embeddings, texts, strict=True):
            if held := bank.held_by(text):
                length = max(1, sum(word not in STOP_WORDS for word in lemmas(text)))
                known = max(0, 1 - len(bank.unknown_words(text)) / length)
                embedding += self.concept_pull * (known / length) ** 2 * self._towards(held, bank)
        return functional.normalize(embeddings)

    def _towards(self, concepts: list[int], bank: ConceptBank) -> Tensor:
        """Scaled like one concept's direction. Among several, the rarer ones count for more."""
        commonest = bank.counts[0]
        rarity = [math.sqrt(1 + math.log(commonest / bank.counts[n])) for n in concepts]
        direction = self.covariance.new_tensor(rarity) @ self.decoder.directions[concepts]
        return direction / (direction @ self.covariance @ direction).clamp(min=1e-12).sqrt()
