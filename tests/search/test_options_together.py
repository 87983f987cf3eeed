"""What confidence, feedback, copies and saved concepts do beside each other and other options."""

import pytest

import shotseek
from shotseek.pipeline.models.loading import RECIPES
from tests.support.hits import ids
from tests.support.worded import shot_vectors, write_worded_store

SHOTS = {
    "take": ["dog beach", "dog beach", "dog park kite", "car tarmac"],
    "proxy": ["dog beach"],
    "pets": ["dog rex collar", "dog rex collar lead", "cat tom basket"],
    "lots": [f"car tarmac lot{n}" for n in range(20)],
    "unread": ["dog"],
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("together") / "store"
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(RECIPES, "pretrained", RECIPES["worded"])
        yield write_worded_store(path, SHOTS, lacking=["unread_1"], trained="pretrained")


def test_copies_do_not_take_up_a_videos_places(store):
    options = {"per_video": 2, "distinct": True}
    hits = store.search("a dog on a beach", k=99, **options)
    assert (ids(hits)[:2], "proxy_1" in ids(hits)) == (["take_1", "take_3"], False)
    assert set(hits[0].copies) == {"take_2", "proxy_1"}
    pages = [store.search("a dog on a beach", k=2, offset=at, **options) for at in range(0, 10, 2)]
    assert [hit for page in pages for hit in page] == hits.hits


def test_the_copies_of_an_unliked_hit_go_with_it(store):
    def found(**options):
        return set(ids(store.search("beach", k=99, unlike="take_1", **options)))

    assert found() - found(distinct=True) == {"take_2", "proxy_1"}
    assert "take_2" in found(distinct=True, like="take_2")


def test_a_shot_with_no_embedding_can_be_unliked(store):
    every = ids(store.search("a dog", k=99))
    every.remove("unread_1")
    assert ids(store.search("a dog", k=99, unlike="unread_1")) == every
    store.saved_concepts().save("mine too, boss", "a dog", unlike="unread_1")
    assert ids(store.search("mine too boss", k=5)) == every[:5]


def test_the_least_confidence_goes_by_what_hits_show(store):
    every = store.search("a dog", k=99)
    for least in {hit.confidence for hit in every}:
        wanted = [hit.shot for hit in every if hit.confidence >= least]
        assert ids(store.search("a dog", k=99, min_confidence=least)) == wanted


def test_both_shots_of_a_pair_must_reach_the_least_confidence(store):
    pairs = store.search("a dog", then="a car", min_confidence=0.5, per_video=9)
    assert (set(ids(pairs)), pairs.shots_by_video) == ({"take_1", "take_2", "take_3"}, {"take": 3})
    assert not store.search("a giraffe", then="a car", min_confidence=0.5)


def test_our_confidence_says_nothing_of_what_a_users_own_model_finds(store):
    [vector] = shot_vectors(["cat tom basket"])
    for own in ({"vector": vector, "models": "zero-shot"}, {"fuse": ["pets_3"]}):
        found = store.search("a giraffe", **own)
        assert (found[0].confidence, found.nothing_matches) == (None, False)
        for query in ("", "a giraffe"):
            with pytest.raises(shotseek.InputError, match="no confidence to filter"):
                store.search(query, min_confidence=0.5, **own)


@pytest.mark.parametrize("query", ["", "a giraffe"])
def test_a_pretrained_model_borrows_the_confidence_of_examples_too(store, query):
    found = store.search(query, like="pets_3", models="trained", min_confidence=0.5)
    assert ids(found) == ["pets_3"]


def test_a_model_of_the_store_need_not_know_the_filters_concepts(store):
    found = store.search("a dog", concepts="beach", rerank="trained")
    assert found.rerank.judged == len(found) == 3


def test_a_saved_concept_is_not_found_in_its_unliked_shots(store):
    store.saved_concepts().save("Rex", "a dog", like="pets_1", unlike="pets_2")
    unliked = next(hit for hit in store.search("rex", k=99) if hit.shot == "pets_2")
    assert (unliked.score, unliked.confidence) == (0, 0)
    assert "pets_2" in ids(store.search("collar NOT rex", min_confidence=0.5))
    with pytest.raises(shotseek.InputError, match="both liked and unliked"):
        store.saved_concepts().save("Tom", like="pets_3", unlike="pets_3")


def test_a_sentence_needs_all_of_its_saved_concepts(store):
    store.saved_concepts().save("Rex", like="pets_1")
    store.saved_concepts().save("Thomas", like="pets_3")
    assert not store.search("Rex OR Thomas").nothing_matches
    assert store.search("Rex with Thomas").nothing_matches


@pytest.mark.parametrize(
    ("query", "edit", "searched"),
    [
        ("a dog", {"negate": "our dog"}, "a dog NOT our dog"),
        ("a dog", {"add": "our dog"}, "a dog and our dog"),
        ("our dog on a beach", {"add": "our dog"}, None),
        ("our dog on a beach", {"drop": "our dog"}, "on a beach"),
        ("our dog and a dog", {"drop": "dog"}, "our dog"),
    ],
)
def test_an_edit_takes_a_saved_name_as_a_whole(store, query, edit, searched):
    store.saved_concepts().save("Our dog", like="pets_1")
    assert store.search(query, **edit).rewritten == searched


def test_a_run_says_which_topics_hold_a_saved_concept(store, path, cli, tmp_path):
    store.saved_concepts().save("dog", like="pets_3")
    (topics := tmp_path / "topics").write_text("1 a car\n2 a dog\n")
    said = cli("run", topics, "--store", path).err
    assert ("Topic 1" in said, "Topic 2 used the saved concepts: dog." in said) == (False, True)
