"""How large a network to train, and on what schedule."""

from dataclasses import dataclass

from shotseek.pipeline.models.encoders import Size


@dataclass(frozen=True)
class Schedule:
    rate: float
    epochs: int  # at most
    halve_after: int  # epochs without a better validation score
    stop_after: int
    batch: int = 128
    decay: float = 0.99
    clip_norm: float = 2.0


SIZES = {
    "paper": (
        Size(dim=2048, video_gru=1024, text_gru=512, filters=512, word_dim=500, dropout=0.2),
        Schedule(rate=2e-4, epochs=50, halve_after=3, stop_after=10),
    ),
    "small": (
        Size(
            dim=512,
            video_gru=32,
            text_gru=64,
            filters=64,
            word_dim=128,
            dropout=0.2,
            feature_dropout=0.3,
        ),
        Schedule(rate=5e-4, epochs=6, halve_after=1, stop_after=2, decay=0.7),
    ),
}
