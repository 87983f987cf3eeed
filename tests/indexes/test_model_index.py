"""A large collection's index, at a small size: it must rank as an exact scan does."""

import numpy as np
import pytest

from shotseek.indexes import building, sketching
from shotseek.indexes.building import Source, build_model_index
from shotseek.indexes.concepts import Cells
from shotseek.indexes.fusion import Signal, fuse, mix
from shotseek.indexes.model_index import ModelIndex
from shotseek.indexes.ranking import best_checked

ROWS, DIM, CONCEPTS = 6000, 65, 5
RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(ROWS + 1000, DIM)) / np.arange(1, DIM + 1) ** 0.5 + 0.1
VECTORS = (VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)).astype(np.float16)
SCORES = RANDOM.uniform(0.5, 1, (len(VECTORS), CONCEPTS)).astype(np.float16)
SCORES *= RANDOM.random(SCORES.shape) < 0.1
QUERIES = RANDOM.normal(size=(5, DIM)).astype(np.float32)
KEYS = np.arange(1, ROWS + 1, dtype=np.uint64)


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(building, "MOST_EXACT_ROWS", 1000)
    monkeypatch.setattr(sketching, "SHARD_ROWS", 2500)
    monkeypatch.setattr(sketching, "BLOCK_ROWS", 1000)


def build(folder, keys, earlier=None, absent=(), device="cpu"):
    """Returns the index, and the keys whose embeddings were read."""
    read = set()

    def has(keys):
        return ~np.isin(keys, absent)

    def embeddings(keys):
        read.update(keys.tolist())
        return VECTORS[keys] * has(keys)[:, None]

    def cells(keys):
        dense = SCORES[keys] * has(keys)[:, None]
        return Cells(*dense.nonzero(), dense[dense > 0])

    source = Source(DIM, CONCEPTS, has, embeddings, cells)
    build_model_index(folder, keys, source, earlier, lambda: device)
    return ModelIndex(folder), read


def check(index, keys, absent=()):
    present = ~np.isin(keys, absent)
    concepts = SCORES[keys].astype(np.float32) * present[:, None]
    found = []
    for query in QUERIES:
        cosines = VECTORS[keys].astype(np.float32) @ query
        cosines[~present] = cosines[present].min()
        expected = fuse(cosines, concepts[:, 1] + concepts[:, 3], 0.3)
        by_concept = (0.3, Signal.of(index.concept_scores({1: 1.0, 3: 1.0})))
        exactly = mix([(0.7, index.cosines(query, exact=True)), by_concept])
        assert exactly == pytest.approx(expected, abs=1e-5)
        terms = [(0.7, index.cosines(query)), by_concept]
        for sign in (1, -1):  # as after NOT
            checked = []

            def true(rows, terms=terms, sign=sign, checked=checked):
                checked += rows.tolist()
                return sign * mix(terms, rows)

            rows, scores = best_checked(sign * mix(terms), true, 100)
            assert scores == pytest.approx(sign * expected[rows], abs=1e-5)
            found.append(np.mean(scores > np.sort(sign * expected)[-100] - 1e-5))
            assert len(checked) < len(keys) / 3
    assert np.mean(found) >= 0.99
    rows, scores = index.concept_column(2)
    assert rows.tolist() == np.flatnonzero(concepts[:, 2]).tolist()
    assert scores.tolist() == concepts[rows, 2].tolist()
    assert index.concept_cells(2, np.arange(len(keys))).tolist() == concepts[:, 2].tolist()


def test_a_small_collection_is_scanned_exactly_and_a_large_one_sketched(tmp_path):
    small, _ = build(tmp_path / "small", KEYS[:1000])
    large, _ = build(tmp_path / "large", KEYS)
    assert small.cosines(QUERIES[0]).true_scores is None
    assert large.cosines(QUERIES[0]).true_scores is not None
    check(large, KEYS)


def test_updates_read_only_what_the_base_lacks(tmp_path):
    absent = KEYS[40:50]
    check(build(tmp_path / "0", KEYS, absent=absent)[0], KEYS, absent)
    # Some rows go, some are copied, some come, all move, and half of the absent ones turn up.
    new = np.arange(ROWS + 1, ROWS + 101, dtype=np.uint64)
    keys = RANDOM.permutation(np.concatenate([KEYS[:-200], KEYS[:5], new]))
    index, read = build(tmp_path / "1", keys, tmp_path / "0", absent[:5])
    assert read == {*new.tolist(), *absent.tolist()}
    check(index, keys, absent[:5])
    only_kept = KEYS[50:]
    index, read = build(tmp_path / "2", only_kept, tmp_path / "1")
    assert read == set()
    check(index, only_kept)


@pytest.mark.parametrize("keys", [KEYS[700:], np.arange(1, ROWS + 700, dtype=np.uint64)])
def test_the_base_is_built_anew_once_a_tenth_has_changed(tmp_path, keys):
    build(tmp_path / "0", KEYS)
    assert build(tmp_path / "1", keys, tmp_path / "0")[1] == set(keys.tolist())


@pytest.mark.parametrize("noise", [0, 0.1, 1, 100])
@pytest.mark.parametrize(("count", "k"), [(1, 5), (130, 10), (870, 356), (2516, 1), (3000, 100)])
def test_estimates_of_any_quality_give_the_true_best(count, k, noise):
    random = np.random.default_rng(count)
    scores = random.normal(size=count).round(2).astype(np.float32)
    estimates = scores + noise * random.normal(size=count).astype(np.float32)
    rows, found = best_checked(estimates, scores.__getitem__, k)
    assert found.tolist() == scores[rows].tolist()
    expected = np.argsort(-scores, kind="stable")[:k]
    assert len(rows) == len(expected)
    assert len(np.setdiff1d(expected, rows)) <= (k // 50 if noise else 0)
