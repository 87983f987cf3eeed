"""A FAISS that differs where it promises nothing gives the same results."""

import faiss
import numpy as np
import pytest

from shotseek.indexes import building, embeddings, sketches
from shotseek.indexes.embeddings import EmbeddingIndex, build_embedding_index
from shotseek.indexes.model_index import ModelIndex
from tests.indexes.test_model_index import KEYS, QUERIES, build

ROWS = np.random.default_rng(0).normal(size=(1500, 48)).astype(np.float16)


@pytest.fixture(autouse=True)
def _tried_anew():
    for trial in (trials := (embeddings._can_stream, embeddings._can_scan)):
        trial.cache_clear()
    yield
    for trial in trials:
        trial.cache_clear()


def test_this_faiss_is_used_the_quick_way():
    assert (embeddings._can_stream(), embeddings._can_scan()) == (True, True)


def test_a_file_with_another_layout_is_left_for_faiss_to_write(tmp_path, monkeypatch):
    whole, serialize = (
        faiss.index_factory(48, "SQfp16", faiss.METRIC_INNER_PRODUCT),
        faiss.serialize_index,
    )
    whole.add(ROWS.astype(np.float32))
    monkeypatch.setattr(faiss, "serialize_index", lambda i: np.append(serialize(i), np.uint8(7)))
    build_embedding_index(tmp_path / "index", ROWS.shape, np.array_split(ROWS, 3))
    assert (tmp_path / "index").read_bytes() == serialize(whole).tobytes() + b"\7"


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.delattr(faiss.InvertedListScanner, "__swig_destroy__"),
        lambda patch: patch.delattr(faiss.ScalarQuantizer, "select_InvertedListScanner"),
        lambda patch: patch.setattr(faiss.InvertedListScanner, "scan_codes", lambda *_: 0),
        lambda patch: patch.delattr(faiss, "rev_swig_ptr"),
    ],
)
def test_rows_are_scored_without_the_scanner(tmp_path, monkeypatch, change):
    build_embedding_index(tmp_path / "index", ROWS.shape, [ROWS])
    change(monkeypatch)
    index, query, some = (
        EmbeddingIndex(tmp_path / "index"),
        ROWS[0].astype(float),
        np.arange(5, 300),
    )
    assert not embeddings._can_scan()
    assert index.scores(query) == pytest.approx(ROWS @ query, abs=1e-4)
    assert index.scores_at(query, some).tolist() == index.scores(query)[some].tolist()
    assert index.vectors(some).tolist() == ROWS[some].tolist()


def test_a_sketch_whose_scores_come_in_another_order_estimates_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "MOST_EXACT_ROWS", 100)
    usual, _ = build(tmp_path / "index", KEYS[:500])
    expected, scan = usual.cosines(QUERIES[0]).values, sketches._scan_in_place
    assert usual._sketch._scan is scan
    monkeypatch.setattr(sketches, "_scan_in_place", lambda *given: scan(*given[:3], given[3][::-1]))
    assert ModelIndex(tmp_path / "index").cosines(QUERIES[0]).values.tolist() == expected.tolist()
