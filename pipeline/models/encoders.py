"""The dual-task network: a video and a text encoder of three levels each, and a concept decoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from shotseek.pipeline.models.inputs import UNKNOWN, Sequences, sequence_inputs
from shotseek.pipeline.store.columns import ColumnSpec

VIDEO_WIDTHS = (2, 3, 4, 5)
TEXT_WIDTHS = (2, 3, 4)


@dataclass(frozen=True)
class Size:
    dim: int
    video_gru: int
    text_gru: int
    filters: int
    word_dim: int
    dropout: float
    feature_dropout: float = 0.0  # on the backbones' features; a small training set needs it


class SequenceEncoder(nn.Module):
    """A biGRU's mean output, and the strongest response of convolutions over its outputs.

    Nothing here ever sees padding, so a sequence gives the same result alone and in any batch.
    """

    def __init__(self, inputs: int, hidden: int, filters: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, hidden, bidirectional=True)
        self.convolutions = nn.ModuleList(nn.Conv1d(2 * hidden, filters, w) for w in widths)
        self.widths = widths
        self.outputs = 2 * hidden + filters * len(widths)

    def forward(self, values: Tensor, lengths: Tensor) -> Tensor:
        owner, position = _places(lengths)
        # A packed sequence holds each one's first step, longest sequence first, then the seconds.
        rank = lengths.argsort(descending=True, stable=True).argsort()
        order = (position * len(lengths) + rank[owner]).argsort().to(values.device)
        packed, _ = self.gru(PackedSequence(values[order], position.bincount()))
        states = packed.data[order.argsort()]
        lengths = lengths.to(values.device)
        mean = torch.segment_reduce(states, "mean", lengths=lengths)

        # One long row, with zeros between sequences so that no window spans two.
        gap = max(self.widths) - 1
        row = states.new_zeros(len(states) + gap * (len(lengths) + 1), states.shape[1])
        row[(torch.arange(len(owner)) + gap * (owner + 1)).to(values.device)] = states
        _, window = _places(lengths + gap)
        past_end = window - lengths.repeat_interleave(lengths + gap)
        peaks = []
        for width, convolution in zip(self.widths, self.convolutions, strict=True):
            responses = convolution(row[gap - width + 1 :].T).T.relu()
            touching = (past_end < width - 1)[:, None]
            peaks.append(torch.segment_reduce(responses * touching, "max", lengths=lengths + gap))
        return torch.cat([mean, *peaks], dim=1)


def _places(lengths: Tensor) -> tuple[Tensor, Tensor]:
    """For each step of sequences laid end to end: whose it is, and its position there."""
    owner = torch.repeat_interleave(lengths)
    starts = lengths.cumsum(0) - lengths
    return owner, torch.arange(len(owner), device=lengths.device) - starts[owner]


class Head(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.norm, self.dropout = nn.BatchNorm1d(size.dim), nn.Dropout(size.dropout)

    def forward(self, projected: Tensor) -> Tensor:
        return functional.normalize(self.dropout(self.norm(projected)))


class Standardise(nn.Module):
    """Backbones' features share a large offset, which hides the differences between shots."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(()))

    def fit(self, sample: Tensor) -> None:
        self.mean.copy_(sample.mean(0))
        self.scale.copy_(1 / (sample - sample.mean(0)).square().mean().sqrt().clamp(min=1e-6))

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) * self.scale


class VideoEncoder(nn.Module):
    def __init__(self, size: Size, inputs: Sequence[ColumnSpec]) -> None:
        super().__init__()
        mean_width = sum(column.width for column in inputs)
        frame_width = sum(inputs[at].width for at in sequence_inputs(inputs))
        self.means, self.frames = Standardise(mean_width), Standardise(frame_width)
        self.dropout = nn.Dropout(size.feature_dropout)
        self.sequence = SequenceEncoder(frame_width, size.video_gru, size.filters, VIDEO_WIDTHS)
        self.projection = nn.Linear(mean_width + self.sequence.outputs, size.dim)
        self.head = Head(size)

    def forward(self, means: Tensor, frames: Sequences) -> Tensor:
        sequence = self.sequence(self.dropout(self.frames(frames.values.float())), frames.lengths)
        return self.head(self.projection(torch.cat([self.dropout(self.means(means)), sequence], 1)))


class TextEncoder(nn.Module):
    def __init__(self, size: Size, vocabulary: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary, size.word_dim)
        self.sequence = SequenceEncoder(size.word_dim, size.text_gru, size.filters, TEXT_WIDTHS)
        self.projection = nn.Linear(self.sequence.outputs, size.dim)
        # The bag of words' share of the projection, without multiplying by its zeros.
        self.bag = nn.EmbeddingBag(vocabulary, size.dim, mode="sum", padding_idx=UNKNOWN)
        bound = (vocabulary + self.sequence.outputs) ** -0.5
        nn.init.uniform_(self.bag.weight, -bound, bound)
        nn.init.normal_(self.words.weight, std=0.1)
        self.head = Head(size)

    def forward(self, text: Sequences) -> Tensor:
        starts = (text.lengths.cumsum(0) - text.lengths).to(text.values.device)
        sequence = self.sequence(self.words(text.values), text.lengths)
        return self.head(self.bag(text.values, starts) + self.projection(sequence))


class NoConcepts(nn.Module):
    """The decoder of the dual encoding model."""

    def forward(self, embeddings: Tensor) -> Tensor:
        return embeddings[:, :0]


def concept_decoder(size: Size, concepts: int) -> nn.Module:
    if not concepts:
        return NoConcepts()
    return nn.Sequential(nn.Linear(size.dim, concepts), nn.BatchNorm1d(concepts), nn.Sigmoid())


class DualTaskNetwork(nn.Module):
    def __init__(
        self, size: Size, inputs: Sequence[ColumnSpec], vocabulary: int, concepts: int
    ) -> None:
        super().__init__()
        self.video = VideoEncoder(size, inputs)
        self.text = TextEncoder(size, vocabulary)
        self.decoder = concept_decoder(size, concepts)
