"""A second look by another of the store's models. No shot here has a picture."""

import numpy as np
import pytest


def scaled(values):
    return (values - values.min()) / np.ptp(values)


def test_its_embeddings_judge_the_best_of_an_estimated_ranking(large):
    store, options = large.opened, {"models": "a", "rerank": "b", "rerank_depth": 25}
    first = store.search("a dog NOT a cat", 25, models="a")
    by_b = {hit.shot: hit.score for hit in store.search("a dog NOT a cat", 9999, models="b")}
    verdicts = scaled(np.array([by_b[hit.shot] for hit in first]))
    order = np.argsort(-0.7 * verdicts - 0.3 * scaled(np.array([hit.score for hit in first])))
    pages = [store.search("a dog NOT a cat", offset=at, **options) for at in range(0, 50, 10)]
    hits = [hit for page in pages for hit in page]
    assert [hit.shot for hit in hits[:25]] == [first[at].shot for at in order]
    assert [hit.verdict for hit in hits[:25]] == pytest.approx(verdicts[order], abs=1e-3)
    assert len({hit.shot for hit in hits}) == 50
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_judge_of_pictures_says_that_there_are_none(large):
    found = large.opened.search("a dog", rerank="smolvlm2")
    assert found.notes[-1].startswith("smolvlm2 found no picture")
