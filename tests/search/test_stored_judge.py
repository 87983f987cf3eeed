"""A second look in stores that have no pictures of their own."""

import io

import numpy as np
import pytest
from PIL import Image

import shotseek
from shotseek.pipeline.common.machine import Machine
from shotseek.pipeline.search.request import SearchRequest
from shotseek.pipeline.search.searcher import Searcher
from tests.support.chat_server import chat_server
from tests.support.videos import picture
from tests.support.worded import write_worded_store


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


def test_a_yes_unfolds_a_weak_hit_and_a_no_does_not_overrule_the_user(tmp_path):
    shots = {"lots": [f"car tarmac lot{n}" for n in range(8)]}
    store = shotseek.open(write_worded_store(tmp_path / "store", shots))

    def picture_at(hit, at):
        colour = "yellow" if hit.shot == "lots_5" else "black"
        Image.fromarray(picture(0, colour)).save(jpeg := io.BytesIO(), "JPEG")
        return jpeg.getvalue()

    searcher = Searcher(store._generation, Machine(), picture_at=picture_at)
    with chat_server() as chat:

        def search(query="a yellow giraffe", **options):
            return searcher.search(SearchRequest.of(query=query, rerank=chat.model, **options))

        first = store.search("a yellow giraffe")
        before = {hit.shot: hit.confidence for hit in first}
        best, *rest = second = search()
        assert (first.nothing_matches, second.nothing_matches) == (True, False)
        assert (best.shot, best.is_weak) == ("lots_5", False)
        assert best.confidence == pytest.approx(0.3 * before["lots_5"] + 0.7 * 0.99, abs=1e-3)
        assert all(hit.is_weak for hit in rest)
        assert not search(offset=4).nothing_matches

        pair = search(then="a black giraffe", within=0)[0]
        assert (pair.shot, pair.then.shot, pair.is_weak) == ("lots_5", "lots_6", False)
        assert search("a car", then="a giraffe").nothing_matches

        liked = search(like="lots_2")
        assert [(hit.shot, hit.verdict) for hit in liked][:2] == [
            ("lots_2", 0.01),
            ("lots_5", 0.99),
        ]
        store.saved_concepts().save("our car", like="lots_2")
        assert "does not know the saved concept 'our car'" in search("our car").notes[-1]
