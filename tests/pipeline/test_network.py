import numpy as np
import pytest
import torch

from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.models.encoders import DualTaskNetwork, SequenceEncoder
from shotseek.pipeline.models.inputs import Sequences, Vocabulary, shot_inputs
from shotseek.pipeline.store.features import imported_column
from shotseek.pipeline.store.reading import Ragged, offsets_of
from shotseek.pipeline.training.sizes import SIZES
from shotseek.pipeline.training.validation import (
    concept_topics,
    mean_average_precision,
    text_to_video,
    video_to_text,
)

CPU = torch.device("cpu")
INPUTS = [imported_column("frames", 6, sequence=True), imported_column("clips", 4, sequence=False)]


def ragged(lengths, width):
    values = np.random.default_rng(width).normal(size=(sum(lengths), width)).astype(np.float16)
    return Ragged(values, offsets_of(np.array(lengths)))


@torch.no_grad()
def test_the_sequence_encoder_equals_the_plain_layers_on_each_sequence_alone():
    torch.manual_seed(0)
    encoder, lengths = SequenceEncoder(5, 7, 16, (2, 3, 5)), [3, 1, 9, 3, 2]
    values = torch.randn(sum(lengths), 5)
    together = encoder(values, torch.tensor(lengths))
    for found, sequence in zip(together, values.split(lengths), strict=True):
        states = encoder.gru(sequence)[0]
        peaks = [
            torch.conv1d(states.T, conv.weight, conv.bias, padding=width - 1).relu().amax(1)
            for width, conv in zip((2, 3, 5), encoder.convolutions, strict=True)
        ]
        torch.testing.assert_close(found, torch.cat([states.mean(0), *peaks]))


@pytest.mark.parametrize("size", SIZES)
@torch.no_grad()
def test_a_shot_or_sentence_embeds_the_same_alone_and_in_any_batch(size):
    vocabulary = Vocabulary(["a", "dog", "runs"])
    network = DualTaskNetwork(SIZES[size][0], INPUTS, len(vocabulary), concepts=3).eval()
    features = [ragged([1, 100, 4], 6), ragged([1, 20, 2], 4)]
    texts = vocabulary.encode(["dog", "a dog runs to a dog", "???"])

    def embed(rows):
        means, frames = shot_inputs(INPUTS, [each.take(np.array(rows)) for each in features])
        videos = network.video(torch.from_numpy(means), Sequences.of(frames, CPU))
        return torch.stack([videos, network.text(Sequences.of(texts.take(np.array(rows)), CPU))], 1)

    together = embed([2, 0, 1])
    torch.testing.assert_close(together, torch.cat([embed([2]), embed([0]), embed([1])]))
    torch.testing.assert_close(together.norm(dim=2), torch.ones(3, 2))


def test_the_paper_size_has_the_papers_layers():
    network = DualTaskNetwork(SIZES["paper"][0], INPUTS, vocabulary=9, concepts=3)
    assert network.video.projection.weight.shape == (2048, 6 + 4 + 2 * 1024 + 4 * 512)
    assert network.text.projection.weight.shape == (2048, 2 * 512 + 3 * 512)
    assert (network.text.words.weight.shape, network.text.bag.weight.shape) == ((9, 500), (9, 2048))


def test_a_long_shot_gives_64_spread_frames_and_the_mean_of_all():
    frames = Ragged(np.eye(128, dtype=np.float16), np.array([0, 128]))
    means, sequence = shot_inputs([imported_column("x", 128, sequence=True)], [frames])
    assert means == pytest.approx(np.full((1, 128), 1 / 128))
    assert sequence.values.argmax(1).tolist() == list(range(1, 128, 2))


def test_recall_counts_ties_against_the_right_answer():
    scores, clip_of = np.array([[0.9, 0.1], [0.2, 0.8], [0.5, 0.5]]), np.array([0, 0, 1])
    assert text_to_video(scores, clip_of)["text to video R@1"] == pytest.approx(100 / 3)
    assert video_to_text(scores, clip_of)["video to text R@1"] == 50


def test_topics_are_the_concepts_that_two_captions_of_two_clips_hold():
    bank, mentions = ConceptBank(["dog", "cat"]), np.array([[2, 1], [1, 2], [1, 0]])
    topics, relevant = concept_topics(bank, mentions, caption_counts=np.array([5, 5, 1]))
    assert (topics, relevant.tolist()) == (["dog"], [[True, False, True]])
    tied = mean_average_precision(np.array([[0.9, 0.5, 0.5]]), relevant)
    assert tied == pytest.approx(100 * (1 + 2 / 3) / 2)
