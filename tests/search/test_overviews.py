"""Browsing folders, and a query's scores along a video, with the source offline."""

import pytest

import shotseek


def test_folders_are_listed_with_their_totals_and_paged_in_the_order_of_their_numbers(large):
    opened = large.opened
    top = opened.browse()
    assert (top.videos, top.shots, top.total) == (200, len(large.table), 13)
    kinds = [(entry.kind, entry.name) for entry in top.entries[2:4]]
    assert kinds == [("folder", "f2"), ("video", "00190")]
    assert sum(entry.shots for entry in top.entries) == top.shots

    names = [f"f1/sub/{number}" for number in range(1, 190, 3)]
    pages = [opened.browse("f1/sub", offset, 50) for offset in (0, 50, 100)]
    assert [entry.name for page in pages for entry in page.entries] == names
    assert (pages[2].total, pages[2].shots) == (63, top.entries[1].shots)
    entry, shots = pages[0].entries[1], opened.shots("f1/sub/4")
    assert (entry.shots, entry.seconds) == (len(shots), max(hit.end for hit in shots))
    assert (entry.cover, entry.seconds) == (
        shots[len(shots) // 2],
        opened.video(entry.name).seconds,
    )
    assert opened.browse("/offline/f1/sub/", 0, 50) == pages[0]
    assert opened.browse("f1/sub/4").entries == [entry]
    with pytest.raises(shotseek.InputError, match="no video in the folder 'f1/su'"):
        opened.browse("f1/su")


@pytest.mark.parametrize("video", ["f1/sub/4", "00195"])
def test_a_videos_scores_are_those_of_a_search_in_time_order(large, video):
    opened, query = large.opened, "a dog NOT beach"
    along = opened.scores_along(video, query, folders="f2", per_video=1)
    found = {hit.shot: hit.score for hit in opened.search(query, 100, videos=video, exact=True)}
    assert [each.shot for each in along.shots] == [hit.shot for hit in opened.shots(video)]
    assert {each.shot: each.score for each in along.shots} == pytest.approx(found, abs=1e-5)
    assert along.best == pytest.approx(opened.search(query, 1)[0].score)


def test_the_commands_browse_and_score(large, cli):
    assert cli("browse", "f1", "--store", large.path).out.startswith("f1/sub/  63 videos, ")
    lines = cli("shots", "--store", large.path, "--video", "f1/sub/4", "--query", "dog").out
    first = large.opened.scores_along("f1/sub/4", "dog").shots[0]
    assert lines.split()[:3:2] == [first.shot, f"{first.score:.3f}"]
    assert "--video" in cli("shots", "--store", large.path, "--query", "dog").err
