import faiss
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shotseek.indexes.concepts import Cells, ConceptMatrix, build_concept_matrix
from shotseek.indexes.embeddings import EmbeddingIndex, build_embedding_index
from shotseek.indexes.fusion import fuse, normalise
from shotseek.indexes.ranking import best_rows


def test_embedding_scores_equal_an_exact_scan(tmp_path):
    random = np.random.default_rng(0)
    rows, query = random.normal(size=(500, 48)).astype(np.float16), random.normal(size=48)
    build_embedding_index(tmp_path / "index", rows.shape, np.array_split(rows, 3))
    assert EmbeddingIndex(tmp_path / "index").scores(query) == pytest.approx(rows @ query, abs=1e-4)


@pytest.mark.parametrize("count", [0, 500])
def test_the_file_is_the_one_that_faiss_would_write(tmp_path, count):
    rows = np.random.default_rng(0).normal(size=(count, 48)).astype(np.float16)
    build_embedding_index(tmp_path / "index", rows.shape, np.array_split(rows, 3))
    theirs = faiss.index_factory(48, "SQfp16", faiss.METRIC_INNER_PRODUCT)
    theirs.add(rows.astype(np.float32))
    assert (tmp_path / "index").read_bytes() == faiss.serialize_index(theirs).tobytes()


@pytest.mark.parametrize("dim", [1, 65, 768])
@pytest.mark.parametrize("count", [0, 1, 131, 2500])
def test_a_row_has_one_score_wherever_it_stands_and_however_it_is_asked_for(tmp_path, count, dim):
    random = np.random.default_rng(0)
    kinds, query = random.normal(size=(7, dim)).astype(np.float16), random.normal(size=dim)
    kind_of = np.arange(2051) % len(kinds)
    build_embedding_index(tmp_path / "index", (len(kind_of), dim), [kinds[kind_of]])
    index, rows = EmbeddingIndex(tmp_path / "index"), random.integers(len(kind_of), size=count)
    scores = index.scores(query)
    assert scores == pytest.approx(kinds[kind_of] @ query, abs=1e-4)
    assert scores.tolist() == scores[kind_of].tolist()
    assert index.scores_at(query, rows).tolist() == scores[rows].tolist()


@pytest.mark.parametrize("count", [2, 3000])
def test_threads_share_the_rows_and_a_spoilt_row_spoils_no_other(tmp_path, monkeypatch, count):
    rows = np.random.default_rng(0).normal(size=(count, 8)).astype(np.float16)
    rows[count // 2] = np.nan
    build_embedding_index(tmp_path / "index", rows.shape, [rows])
    index = EmbeddingIndex(tmp_path / "index")
    index.scores(query := np.ones(8))  # so that the pool is of the true number of cores
    monkeypatch.setattr("faiss.omp_get_max_threads", lambda: 3)
    assert index.scores(query) == pytest.approx(rows @ query, abs=1e-4, nan_ok=True)


def test_a_query_of_another_length_is_refused(tmp_path):
    build_embedding_index(tmp_path / "index", (3, 8), [np.ones((3, 8))])
    with pytest.raises(ValueError, match="size 4"):
        EmbeddingIndex(tmp_path / "index").scores(np.ones(4))


@pytest.mark.parametrize("density", [0, 0.05, 1])
def test_concept_scores_equal_a_dense_product(tmp_path, density):
    random = np.random.default_rng(0)
    dense = random.uniform(0.5, 1, (300, 40)) * (random.random((300, 40)) < density)
    parts = (np.array_split(each, 7) for each in (*dense.nonzero(), dense[dense > 0]))
    blocks = [Cells(*block) for block in zip(*parts, strict=True)]
    build_concept_matrix(tmp_path / "matrix", dense.shape, lambda: blocks)
    scores = ConceptMatrix(tmp_path / "matrix").scores({0: 1.0, 17: 0.5, 39: 2.0})
    assert scores == pytest.approx(dense[:, [0, 17, 39]] @ [1, 0.5, 2], abs=2e-3)


def test_fusion_weighs_scores_normalised_over_all_rows():
    fused = fuse(np.array([-0.2, 0.0, 0.6]), np.array([4.0, 0.0, 2.0]), theta=0.3)
    assert fused == pytest.approx([0.3, 0.175, 0.85])


def test_a_constant_score_counts_as_zero():
    assert normalise(np.full(3, 0.7)).tolist() == [0, 0, 0]


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40), st.integers(1, 50))
def test_best_rows_are_the_start_of_a_stable_sort(scores, k):
    expected = sorted(range(len(scores)), key=lambda row: -scores[row])[:k]
    assert best_rows(np.array(scores, float), k).tolist() == expected
