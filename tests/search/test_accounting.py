"""A list says what it leaves out, and a name is found by any part of it."""

from collections import Counter

import pytest

import shotseek
from shotseek.pipeline.search.near_names import did_you_mean
from shotseek.pipeline.search.video_names import VideoNames
from shotseek.pipeline.store.shot_table import Video


@pytest.mark.parametrize("options", [{}, {"min_length": 3}, {"then": "a cat", "within": 2}])
def test_a_grouped_list_counts_the_shots_of_each_video_that_it_could_list(large, options):
    every = Counter(hit.video for hit in large.opened.search("dog", len(large.table), **options))
    grouped = large.opened.search("dog", 20, per_video=2, **options)
    assert grouped.shots_by_video == {hit.video: every[hit.video] for hit in grouped}


def test_a_concept_keeps_the_shots_that_its_listing_counts(cli, large):
    def having(*names, **options):
        hits = large.opened.search("ball", len(large.table), concepts=names, **options)
        return {hit.shot for hit in hits}

    listed = large.opened.concepts("ball", len(large.table))
    by_a, by_b = ({hit.shot for hit in concept.best} for concept in listed)
    assert (having("balls", models="a"), having("ball")) == (by_a, by_a | by_b)
    assert [concept.shots_by_any_model for concept in listed] == [len(by_a | by_b)] * 2
    assert having("ball", "cat") == having("ball") & having("cat") != set()
    assert having("ball", folders="f1") == {shot for shot in by_a | by_b if shot.startswith("f1/")}

    search = ("search", "ball", "--store", large.path, "--mode", "concept", "--model", "a", "-k")
    assert "found in 7 of these shots" in cli(*search, len(by_a) + 7).err
    assert cli(*search, len(by_a) + 7, "--concept", "ball").err == ""


@pytest.mark.parametrize(
    ("query", "mode", "ignored"),
    [
        ("ein roter Hund 红色 dog", None, []),
        ("red people and a dog", "embedding", []),
        ("red people and a dog", "concept", ["red", "people"]),
        ("red people", "concept", []),  # with no concept, the whole sentence counts
        ("a red dog OR red people", "concept", []),
    ],
)
def test_a_word_is_ignored_only_if_nothing_used_it(cli, large, query, mode, ignored):
    result = cli("search", query, "--store", large.path, "--json", *["--mode", mode] * bool(mode))
    assert result.json()["ignored_words"] == ignored
    assert ("Ignored" in result.err) == bool(ignored)


VIDEOS = [
    Video("films/BigBuckBunny", "films/BigBuckBunny.mp4", None),
    Video("tears_of_steel", "tears_of_steel.mov", None),
    Video("00007", None, "Bunny at the Cafe\u0301"),
]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("", [0, 1, 2]),
        ("bunny", [2, 0]),
        ("steel", [1]),
        ("bigbuckbunny.mp4", [0]),
        ("big buck", [0]),
        ("Tears of Steel", [1]),
        ("café", [2]),
        ("cafe", [2]),
        ("_", [1]),
        ("bunny steel", []),
    ],
)
def test_a_video_is_found_by_any_part_of_its_name(text, found):
    assert VideoNames(VIDEOS).holding(text, range(3)) == found


@pytest.mark.parametrize("given", ["bunny", "bigbuckbunny.mp4", "/mnt/BigBugBunny"])
def test_a_near_name_is_suggested(given):
    assert did_you_mean(given, (v.id for v in VIDEOS)) == " Did you mean 'films/BigBuckBunny'?"


def test_refusals_suggest_near_names_and_a_folder_narrows_the_videos(cli, large):
    search = ("search", "dog", "--store", large.path)
    assert "Did you mean 'f0/sub/189'?" in cli(*search, "--video", "189.mp4").err
    assert "Did you mean 'f1'" in cli(*search, "--folder", "F1").err
    assert "Did you mean 'beach'?" in cli("concepts", "beech", "--store", large.path).err
    with pytest.raises(shotseek.NotFoundError, match=r"no video 'zzz'\.$"):
        large.opened.shots("zzz")
    found = large.opened.videos("no18", folders="f1")
    assert [video.id for video in found] == ["f1/sub/181", "f1/sub/184", "f1/sub/187"]
