"""A pipe can be read only once, as in `shotseek eval qrels <(shotseek run ...)`."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

import shotseek
from shotseek.pipeline.concepts.lists import read_concepts
from shotseek.pipeline.formats.captions import read_captions
from shotseek.pipeline.formats.text_files import keeping_pipes
from shotseek.pipeline.formats.trec import read_topics
from shotseek.pipeline.training.from_scratch import FromScratch
from tests.evaluation.test_reading import QRELS, RUN, XML, written
from tests.pipeline.test_captions import CAPTIONS, FORMATS, msrvtt


@pytest.fixture
def piped():
    ends = []

    def pipe(text):
        end, start = os.pipe()
        ends.append(end)
        with open(start, "w", encoding="utf-8") as file:
            file.write(text)
        return Path(f"/dev/fd/{end}")

    yield pipe
    for end in ends:
        os.close(end)


def test_qrels_and_runs(piped):
    result = shotseek.evaluate(piped(written(QRELS)), piped(written(RUN)), piped(XML))
    assert (result.mean["AP"], result.comparison.other.mean["AP"]) == (1, 1)


@pytest.mark.parametrize("text", FORMATS)
def test_captions(piped, text):
    assert read_captions(piped(text)) == CAPTIONS


def test_topics(piped):
    assert read_topics(piped("661 a dog\n")) == {"661": "a dog"}


def test_one_pipe_may_hold_both_splits(piped):
    pipe = piped(msrvtt(a="train", b="validate"))
    with keeping_pipes():
        splits = [read_captions(pipe, split) for split in ("train", "validate")]
    assert splits == [[("a", "a dog")], [("b", "a dog")]]


def test_indexing_may_read_its_concepts_again(piped, tmp_path, monkeypatch):
    pipe = piped("dog\ncat\n")
    monkeypatch.setattr("shotseek.pipeline.indexing.driver.prepare", lambda *_: read_concepts(pipe))
    monkeypatch.setattr("shotseek.flows.running.run_now", lambda *_, **__: read_concepts(pipe))
    assert shotseek.index(tmp_path, tmp_path / "store", concepts=pipe) == ["dog", "cat"]


def test_a_run_of_training_is_known_by_its_piped_word_vectors(piped):
    def settings(text):
        request = SimpleNamespace(word_vectors=piped(text), recipe="dual-task")
        return FromScratch(request, "small", [], ["a dog"] * 9, None).settings

    assert settings("dog 1 2\n") == settings("dog 1 2\n") != settings("dog 1 3\n")
