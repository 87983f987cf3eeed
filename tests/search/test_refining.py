"""Each way to refine a search, against plain loops over exact scores."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pytest

import shotseek
from shotseek.pipeline.concepts.bank import ConceptBank
from shotseek.pipeline.search.editing import Edits
from shotseek.pipeline.search.page import rows_of_page
from shotseek.pipeline.search.query import parse, written

both_scans = pytest.mark.parametrize("exact", [False, True])


def every_score(large, query="", **options):
    hits = large.opened.search(query, len(large.table), exact=True, **options)
    return {hit.shot: hit.score for hit in hits}


def ranked(scores):
    return sorted(scores.items(), key=lambda each: -each[1])


def check(hits, expected):
    assert [hit.shot for hit in hits] == [shot for shot, _ in expected]
    assert [hit.score for hit in hits] == pytest.approx([score for _, score in expected], abs=1e-5)


def likeness(large, model, row):
    cosines = large.vectors[model] @ large.vectors[model][row]
    if model == "b":
        cosines[0] = cosines[1:].min()
    return (cosines - cosines.min()) / np.ptp(cosines)


def video_of(shot):
    return shot.rpartition("_")[0]


@both_scans
@pytest.mark.parametrize("row", [7, 700, -1])  # in the addition, in the base, and imported
def test_like_is_the_ensembles_cosine_to_that_shot(large, row, exact):
    ids = large.table.ids
    expected = 0.75 * likeness(large, "a", row) + 0.25 * likeness(large, "b", row)
    options = {"like": ids[row], "models": {"a": 3, "b": 1}, "exact": exact}
    check(large.opened.search(**options), ranked(dict(zip(ids, expected, strict=True)))[:10])
    words = every_score(large, "a dog", models=options["models"])
    mean = {shot: (words[shot] + score) / 2 for shot, score in zip(ids, expected, strict=True)}
    check(large.opened.search("a dog", **options), ranked(mean)[:10])


def test_a_model_that_lacks_the_shot_leaves_it_to_the_others(large):
    results = large.opened.search(like=large.table.ids[0])
    assert [(model.name, model.weight) for model in results.models] == [("a", 1)]
    check(results, ranked(dict(zip(large.table.ids, likeness(large, "a", 0), strict=True)))[:10])
    with pytest.raises(shotseek.InputError, match=r"\(b\) has an embedding of"):
        large.opened.search(like=large.table.ids[0], models="b")


@both_scans
def test_videos_and_folders_both_narrow_a_search(large, exact):
    scores, videos = ranked(every_score(large, "a dog")), ["f0/sub/3", "f1/sub/4", "00195"]
    found = large.opened.search("a dog", 100, videos=videos, exact=exact)
    check(found, [each for each in scores if video_of(each[0]) in videos])
    found = large.opened.search("a dog", 100, videos=videos, folders="f1", exact=exact)
    check(found, [each for each in scores if video_of(each[0]) == "f1/sub/4"])
    nowhere = {"videos": "00195", "folders": "f1", "exact": exact}
    for options in ({}, {"per_video": 2}, {"then": "a cat"}):
        assert not large.opened.search("a dog", **nowhere, **options)


def grouped(scores, most):
    by_video = {}
    for shot, score in ranked(scores):
        by_video.setdefault(video_of(shot), []).append((shot, score))
    return [each for shots in by_video.values() for each in shots[:most]]


@both_scans
@pytest.mark.parametrize("most", [1, 3, 50])
def test_grouping_keeps_each_videos_best_together(large, most, exact):
    scores = every_score(large, "a dog NOT a cat")
    options = {"per_video": most, "exact": exact}
    check(large.opened.search("a dog NOT a cat", 40, **options), grouped(scores, most)[:40])
    inside = {shot: score for shot, score in scores.items() if shot.startswith("f2/")}
    found = large.opened.search("a dog NOT a cat", 20, folders="f2", offset=30, **options)
    check(found, grouped(inside, most)[30:50])


def pairs(large, first, second, within):
    table, scores, later = large.table, {}, {}
    for row, shot in enumerate(table.ids):
        if np.isnan(table.starts[row]):
            following = {f"{video_of(shot)}_{int(shot.rpartition('_')[2]) + 1}"} & second.keys()
        else:
            soon = (table.starts > table.starts[row]) & (table.starts <= table.ends[row] + within)
            soon &= table.video_of == table.video_of[row]
            following = [table.ids[at] for at in np.flatnonzero(soon)]
        if following:
            later[shot] = max(following, key=second.get)
            scores[shot] = (first[shot] + second[later[shot]]) / 2
    return scores, later


@both_scans
@pytest.mark.parametrize("within", [0, 10, 3600])
def test_then_pairs_a_shot_with_the_best_that_soon_follows(large, within, exact, monkeypatch):
    monkeypatch.setattr("shotseek.pipeline.search.rerank.PAIRS_AT_ONCE", 500)
    second = every_score(large, "a cat")
    scores, later = pairs(large, every_score(large, "a dog"), second, within)
    options = {"then": "a cat", "within": within, "exact": exact}
    found = large.opened.search("a dog", 20, **options)
    check(found, ranked(scores)[:20])
    check([hit.then for hit in found], [(later[h.shot], second[later[h.shot]]) for h in found])
    assert {each.concept for each in found[0].then.concepts} == {"cat"}
    assert found.models[0].concepts == ["dog", "cat"]
    check(large.opened.search("a dog", 20, per_video=2, **options), grouped(scores, 2)[:20])
    everything = large.opened.search("a dog", len(large.table), **options)
    assert {hit.shot: hit.then.shot for hit in everything} == later


@both_scans
def test_pages_join_up(large, exact):
    pages = [large.opened.search("beach", 7, offset=at, exact=exact) for at in range(0, 70, 7)]
    check([hit for each in pages for hit in each], ranked(every_score(large, "beach"))[:70])
    assert len(large.opened.search("beach", offset=len(large.table) - 3, exact=exact)) == 3
    assert not large.opened.search("beach", offset=10**6, exact=exact)


def test_a_shot_that_one_page_missed_comes_later_and_none_comes_twice():
    def best(k):
        rows = np.array([row for row in range(30) if row != 2 or k > 5][:k])
        return rows, -rows

    listed = np.concatenate([rows_of_page(best, offset, 5)[0] for offset in range(0, 35, 5)])
    assert listed.tolist() == [0, 1, 3, 4, 5, 2, *range(6, 30)]


@pytest.mark.parametrize(
    ("query", "edits", "expected"),
    [
        ("a dog on a beach", {"drop": ["beach"]}, "a dog"),
        ("Dogs on the beach at night", {"drop": ["beach"]}, "dogs at night"),
        ("a man in a red car", {"drop": ["red"]}, "a man in a car"),
        ("a man wearing a blue jacket", {"drop": ["wear blue jacket"]}, "a man"),
        ("a dog", {"drop": ["cat"]}, "a dog"),
        ("a dog on a beach", {"negate": ["beach", "cat"]}, "a dog NOT (beach OR cat)"),
        ("a dog", {"negate": ["dog"]}, "NOT dog"),
        ("a dog", {"add": ["ball", "dogs"]}, "a dog and ball"),
        ("a dog OR a cat", {"add": ["ball"]}, "a dog and ball OR a cat and ball"),
        ("a dog NOT a cat", {"add": ["cat"]}, "a dog and cat"),
        ("a dog NOT (a cat OR a ball)", {"drop": ["cat"]}, "a dog NOT a ball"),
        ("a dog NOT a cat", {"drop": ["dog"], "add": ["ball"]}, "ball NOT a cat"),
        ("a dog", {"add": ["NOT (cat"]}, "a dog and not cat"),
        ("a dog's bowl, 3.5 R2-D2 on a beach", {"drop": ["beach"]}, "a dog's bowl, 3.5 r2-d2"),
        ("a dog-sled (on a beach) at night", {"drop": ["dog", "beach"]}, "a sled at night"),
        ("कुत्ता on a beach", {"negate": ["beach", "बिल्ली"]}, "कुत्ता NOT (beach OR बिल्ली)"),
        ("a man", {"add": ["T-shirt"]}, "a man and t-shirt"),
        ("a dog", {"add": ["cats"], "negate": ["cat"]}, "a dog NOT cat"),
        ("a dog in a kitchen", {"add": ["dog"], "drop": ["dog"]}, "in a kitchen"),
        ("a dog", {"add": ["red car"], "drop": ["red"]}, "a dog and car"),
        ("a hot dog and a dog", {"drop": ["dog"]}, "a hot dog"),
        ("a hot dog and a dog", {"drop": ["hot dog"]}, "a dog"),
        ("a hot dog", {"negate": ["dog"]}, "a hot dog NOT dog"),
        ("a hot dog", {"add": ["dog"]}, "a hot dog and dog"),
        ("a traffic light and traffic", {"drop": ["traffic"]}, "a traffic light"),
        ("a young man and a man", {"drop": ["man"]}, "a young man"),
        ("a young man", {"drop": ["young"]}, "a man"),
    ],
)
def test_edits_rewrite_the_query(query, edits, expected):
    known = [ConceptBank(["hot dog", "traffic light"]), ConceptBank(["young man"], [1000])]
    edited = Edits(**edits, known=known).applied_to(parse(query))
    assert (written(edited), edited) == (expected, parse(expected))


@pytest.mark.parametrize("mode", ["embedding", "concept"])
def test_an_edited_search_is_the_search_for_the_rewritten_query(large, mode):
    edits = {"add": "ball", "drop": "beach", "negate": "cat"}
    found = large.opened.search("a dog on a beach", mode=mode, **edits)
    assert (found.query, found.rewritten) == ("a dog on a beach", "a dog and ball NOT cat")
    assert found.hits == large.opened.search(found.rewritten, mode=mode).hits
    assert found.hits != large.opened.search(found.query, mode=mode).hits
    assert large.opened.search(add="ball").hits == large.opened.search("ball").hits


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"query": ""}, "has no words"),
        ({"drop": "dog"}, "Nothing is left"),
        ({"concepts": "beech"}, "has the concept 'beech'. Did you mean 'beach'"),
        ({"add": "?"}, "has no words"),
        ({"add": ["cat"] * 65}, "64 concepts at most"),
        ({"then": " "}, "has no words"),
        ({"then": "a cat", "within": float("nan")}, "within should be less than or equal to 3600"),
        ({"per_video": 0}, "per_video should be greater than or equal to 1"),
        ({"offset": -1}, "offset should be greater than or equal to 0"),
        ({"like": "x"}, "has no shot 'x'"),
        ({"videos": "f0"}, "has no video 'f0'"),
    ],
)
def test_a_bad_refinement_is_refused(large, options, message):
    with pytest.raises(shotseek.InputError, match=message):
        large.opened.search(**{"query": "a dog"} | options)


def test_the_command_line_equals_python(cli, large):
    flags = "--like 00195_1 --then cat --within 4 --per-video 2 --offset 1 --add ball --drop beach"
    flags += " --negate cat --video f0/sub/3 --video 00195 -k 3"
    command = ("search", "a dog on a beach", "--store", large.path, *flags.split())
    options = {"like": "00195_1", "then": "cat", "within": 4, "per_video": 2, "offset": 1}
    options |= {"add": "ball", "drop": "beach", "negate": "cat", "videos": ["f0/sub/3", "00195"]}
    expected = large.opened.search("a dog on a beach", 3, **options)
    assert cli(*command, "--json").json() == json.loads(json.dumps(asdict(expected)))
    plain = cli(*command)
    assert "Searched for: a dog and ball NOT cat" in plain.err
    assert [line.split()[0] for line in plain.out.splitlines()] == "2 then 3 then 4 then".split()  # noqa: SIM905
    past_the_end = cli("search", "dog", "--store", large.path, "--offset", 10**6)
    assert (past_the_end.code, past_the_end.out) == (0, "")
    assert "Say what to search for" in cli("search", "--store", large.path).err


def test_sixteen_threads_share_a_cold_store(large):
    calls = [
        lambda opened: opened.search("a dog", then="a cat", per_video=1),
        lambda opened: opened.search(like="00195_1", offset=10),
        lambda opened: (opened.status(), opened.is_latest(), opened.models()),
        lambda opened: (opened.neighbours("00195_1"), opened.suggest("do"), opened.videos()),
    ]
    cold = shotseek.open(large.path)
    with ThreadPoolExecutor(16) as threads:
        found = list(threads.map(lambda call: call(cold), calls * 8))
    assert found == [call(large.opened) for call in calls] * 8
