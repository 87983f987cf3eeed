"""Hubs, confidence, feedback, copies and saved concepts, on a store whose truth is known."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import shotseek
from shotseek.indexes import building
from shotseek.pipeline.models.yardstick import needed_deviations
from shotseek.pipeline.search import confidence, distinct
from tests.support.hits import ids
from tests.support.worded import ordinary, sentence_vectors, shot_vectors, write_worded_store

SHOTS = {
    "dogs": ["dog beach", "dog park", "dog sofa"],
    "proxy": ["dog beach"],
    "rex": [f"dog rex collar place{n}" for n in range(4)],
    "fido": [f"dog fido lead place{n}" for n in range(4)],
    "lots": [f"car tarmac lot{n}" for n in range(60)],
    "hub": ["any any any any any", "kite " + " ".join(f"thing{n}" for n in range(2))],
}


@pytest.fixture(scope="module", params=["exact", "sketched"])
def path(request, tmp_path_factory):
    """The sketched index is a base with an addition."""
    path = tmp_path_factory.mktemp("worded") / "store"
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "sketched":
            patch.setattr(building, "MOST_EXACT_ROWS", 20)
            write_worded_store(path, {k: v for k, v in SHOTS.items() if k != "hub"})
        write_worded_store(path, SHOTS)
    assert bool(list(path.glob("generations/*/*/added"))) == (request.param == "sketched")
    return path


def strong(store, *query, **options):
    return {hit.shot for hit in store.search(*query, k=100, **options) if not hit.is_weak}


def of(*videos):
    return {f"{video}_{n + 1}" for video in videos for n in range(len(SHOTS[video]))}


def test_a_shot_that_fits_any_sentence_does_not_come_first(store):
    assert ids(store.search("kite", k=2, plain=True)) == ["hub_1", "hub_2"]
    assert ids(store.search("kite", k=2)) == ["hub_2", "hub_1"]


def test_scores_and_cosines_are_what_the_manual_says(store):
    shots = shot_vectors([text for texts in SHOTS.values() for text in texts])
    [query] = sentence_vectors(["dog"])
    corrected = shots @ query - 0.6 * np.sort(shots @ ordinary().T)[:, -32:].mean(1)
    scores = (corrected - corrected.min()) / np.ptp(corrected)
    rows = {hit.shot: row for row, hit in enumerate(store.shots())}
    assert [*rows] == [f"{v}_{n + 1}" for v in SHOTS for n in range(len(SHOTS[v]))]
    for hit in store.search("dog", k=30, text=False):
        assert hit.score == pytest.approx(scores[rows[hit.shot]], abs=2e-3)
        assert hit.cosine == pytest.approx(shots[rows[hit.shot]] @ query, abs=1e-3)


def test_an_absent_subject_is_told_from_a_present_one(store):
    absent, present = (store.search(text, text=False) for text in ("a giraffe", "a dog"))
    assert absent[0].score == present[0].score == 1
    assert (absent.nothing_matches, present.nothing_matches) == (True, False)
    assert all(hit.is_weak for hit in absent)
    assert strong(store, "a dog") == of("dogs", "proxy", "rex", "fido")
    assert not store.search("a dog", offset=50).nothing_matches
    assert store.search("a dog", videos="lots").nothing_matches
    assert store.search("a dog", then="a giraffe").nothing_matches
    assert not store.search("beach", then="park").nothing_matches


@pytest.mark.parametrize(
    ("shots", "needed"), [(1, 1.28), (20, 1.28), (1000, 2.15), (3000, 2.34), (10**6, 2.34)]
)
def test_a_larger_store_asks_more_of_a_hit_as_the_manual_says(shots, needed):
    assert needed_deviations(shots) == pytest.approx(needed, abs=0.005)


def test_operators_combine_confidences(store):
    assert strong(store, "dog NOT rex") == of("dogs", "proxy", "fido")
    assert strong(store, "giraffe OR rex") == of("rex")
    assert store.search("dog AND car").nothing_matches


def test_a_name_that_is_found_is_not_doubted(store):
    assert strong(store, "proxy") == {"proxy_1"}
    assert store.search("proxy", text=False).nothing_matches


def test_concepts_are_found_only_where_they_are(store):
    assert {each.name: each.shots for each in store.concepts()} == {
        "dog": 12,
        "beach": 2,
        "giraffe": 0,
    }


@pytest.mark.parametrize("least", [0.1, 0.5, 0.9])
def test_the_least_confidence_filters_the_whole_store(store, least, monkeypatch):
    monkeypatch.setattr(confidence, "FIRST_CHECKED", 2)
    wanted = [hit.shot for hit in store.search("rex", k=100) if hit.confidence >= least]
    assert 4 <= len(wanted) < 70
    assert ids(store.search("rex", k=100, min_confidence=least)) == wanted
    assert ids(store.search("rex", k=2, offset=2, min_confidence=least)) == wanted[2:4]


def test_a_model_with_no_yardstick_gives_no_confidence(large):
    results = large.opened.search("a dog")
    assert (results[0].confidence, results.nothing_matches) == (None, False)
    with pytest.raises(shotseek.InputError, match="No confidence can be told"):
        large.opened.search("a dog", min_confidence=0.5)


def test_the_command_folds_weak_hits_away(cli, path, store):
    [line] = cli("search", "a giraffe", "--store", path).out.splitlines()
    assert line.startswith("Nothing fits well. Folded away: 10 weak hits")
    *hits, folded = cli("search", "beach", "--store", path).out.splitlines()
    assert (len(hits), "confidence 1.00" in hits[0]) == (2, True)
    assert folded.startswith("Folded away: 8 weak hits")
    unfolded = cli("search", "a giraffe", "--min-confidence", 0, "--store", path)
    assert (len(unfolded.out.splitlines()), "Nothing fits well" in unfolded.err) == (10, True)
    assert json.loads(cli("search", "giraffe", "--json", "--store", path).out)["nothing_matches"]


def test_feedback_brings_the_unmarked_shots_of_a_kind_up(store):
    assert of("rex").isdisjoint(ids(store.search("a dog", k=4)))
    found = ids(store.search("a dog", k=100, like=["rex_1", "rex_2"], unlike="fido_1"))
    assert (set(found[:4]), "fido_1" in found) == (of("rex"), False)
    hits = store.shots("fido")[:2]
    assert set(ids(store.search(like=hits, k=4))) == of("fido")
    for disliked, other in (("rex", "fido"), ("fido", "rex")):
        found = ids(store.search("a dog", k=100, unlike=[f"{disliked}_1", f"{disliked}_2"]))
        assert found.index(f"{other}_3") < found.index(f"{disliked}_3")


def test_one_example_comes_first_and_is_sure(store):
    first, second, *_ = store.search(like="rex_3")
    assert (first.shot, first.cosine, first.is_weak) == ("rex_3", pytest.approx(1, abs=1e-3), False)
    assert second.confidence < first.confidence


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unlike": "rex_1"}, "need a query or a liked shot"),
        ({"like": "rex_1", "unlike": "rex_1"}, "both liked and unliked"),
        ({"like": ["rex_1"] * 1001}, "1,000 examples at most"),
        ({"like": 7}, "like should be"),
        ({"like": ["rex_1", "rex_9"]}, "no shot 'rex_9'"),
    ],
)
def test_mistaken_feedback_is_refused(store, options, message):
    with pytest.raises(shotseek.ShotseekError, match=message):
        store.search(**options)


def test_a_copy_folds_into_one_hit(store):
    every, folded = store.search("beach", k=100), store.search("beach", k=100, distinct=True)
    assert (ids(every)[:2], folded[0].copies) == (["dogs_1", "proxy_1"], ("proxy_1",))
    assert ids(folded) == [shot for shot in ids(every) if shot != "proxy_1"]
    assert not any(hit.copies for hit in (*every, *folded.hits[1:]))
    assert store.search("beach", videos="proxy", distinct=True)[0].shot == "proxy_1"


def test_how_alike_a_copy_must_be_depends_on_where_it_lies(tmp_path):
    def nearly(count):  # its cosine to the original is the square root of count / 30
        return " ".join(f"w{n}" for n in range(count - 1))

    shots = {"take": [nearly(30), nearly(28), "car", nearly(28)], "proxy": [nearly(26), nearly(20)]}
    store = shotseek.open(write_worded_store(tmp_path / "store", shots))
    hits = store.search(like="take_1", distinct=True)
    assert {hit.shot: hit.copies for hit in hits} == {
        "take_1": ("take_2",),
        "take_4": ("proxy_1",),
        "proxy_2": (),
        "take_3": (),
    }


def test_pages_of_a_folded_list_hold_every_shot_once(tmp_path, monkeypatch):
    monkeypatch.setattr(distinct, "FEWEST_SEEN", 4)
    takes = {f"take{n}": [f"dog place{n} thing{n}"] * 9 for n in range(7)}
    store = shotseek.open(write_worded_store(tmp_path / "store", takes))
    pages = [store.search("dog", k=2, offset=at, distinct=True) for at in range(0, 10, 2)]
    assert sorted(hit.video for page in pages for hit in page) == sorted(takes)
    assert [len(hit.copies) for hit in store.search("dog", distinct=True)] == [8] * 7
    monkeypatch.setattr(distinct, "MOST_SEEN", 16)
    hits = store.search("dog", k=100, distinct=True)
    assert len(hits) == 2 + 63 - 16
    assert sorted(s for hit in hits for s in (hit.shot, *hit.copies)) == sorted(ids(store.shots()))


def test_a_saved_search_is_a_concept_in_later_queries(store, path):
    feedback = {"like": ["rex_1", "rex_2"], "unlike": "fido_1"}
    store.saved_concepts().save("Grandmother's  dog", "a dog", **feedback)
    later = shotseek.open(path)
    results = later.search("the GRANDMOTHER'S dog", k=4)
    assert ids(results) == ids(store.search("a dog", k=4, **feedback))
    assert (results.saved_concepts, results.unknown_words) == (["Grandmother's dog"], [])
    assert later.search("grandmother's dog on place3")[0].shot == "rex_4"
    assert of("rex").isdisjoint(ids(later.search("a dog NOT grandmother's dog", k=6)))
    assert later.search("a dog").saved_concepts == []
    assert later.saved_concepts().delete("grandmother's DOG").query == "a dog"
    assert store.search("grandmother's dog").saved_concepts == []


def test_a_saved_concept_outlives_some_of_its_examples(tmp_path):
    path = write_worded_store(tmp_path / "store", SHOTS)
    saved = shotseek.open(path).saved_concepts()
    saved.save("our pet", like=["rex_1", "fido_1"])
    saved.save("our dog", like="rex_1")
    saved.save("dog", "dog")  # which does not lead back to itself
    write_worded_store(path, {k: v for k, v in SHOTS.items() if k != "rex"})
    shotseek.gc(path)
    store = shotseek.open(path)
    assert ids(store.search("our pet", k=1)) == ["fido_1"]
    assert not store.search("dog").nothing_matches
    with pytest.raises(shotseek.NotFoundError, match="any example of the saved concept 'our dog'"):
        store.search("our dog")


def test_concepts_that_are_saved_at_once_are_all_kept(store):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: store.saved_concepts().save(f"name{n}", "dog"), range(16)))
    assert len(list(store.saved_concepts())) == 16


def test_a_damaged_file_of_concepts_is_kept_and_stops_no_search(store, path):
    store.saved_concepts().save("mine", "dog")
    (file := path / "work/concepts/saved.json").write_text("[{")
    assert store.search("mine").saved_concepts == []
    with pytest.raises(shotseek.StoreError, match=r"saved\.json is damaged"):
        store.saved_concepts().save("yours too, boss", "dog")
    assert file.read_text() == "[{"


def test_the_command_saves_lists_and_deletes(cli, store, path):
    at = ("--store", path)
    assert (
        cli("saved", "add", "Rex", "a dog", "--like", "rex_1", "--unlike", "fido_1", *at).code == 0
    )
    assert cli("saved", "list", *at).out == "Rex: 'a dog', like 1 shot, unlike 1 shot\n"
    assert "Used the saved concepts: Rex." in cli("search", "rex", *at).err
    for mistaken, message in (
        (("add", "the", "dog"), "more than small words"),
        (("add", "a NOT b", "dog"), "no AND, OR or NOT"),
        (("add", "empty"), "needs a query, or a shot"),
        (("add", "broken", "dog AND"), "needs words to search for"),
        (("delete", "Re"), "Did you mean 'Rex'"),
    ):
        assert message in cli("saved", *mistaken, *at).err
    cli("saved", "delete", "rex", *at)
    assert json.loads(cli("saved", "list", "--json", *at).out) == {"concepts": []}
