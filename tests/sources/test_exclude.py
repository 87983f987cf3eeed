import pytest

import shotseek
from shotseek.pipeline.sources.exclusions import Exclusions, remembered_form
from shotseek.pipeline.sources.files import walk
from shotseek.pipeline.store.origin import SourceRecord

FILES = {
    "a": "a.mp4",
    "b": "a_Low.MP4",
    "c": "cache/c.mp4",
    "d": "day/cache/deep/d.mp4",
    "e": "day/e [draft].mov",
    "f": "day/cached/f.mp4",
    "g": "Cafe\u0301/g.mp4",
}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("top") / "videos"
    for path in FILES.values():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    return folder


@pytest.mark.parametrize(
    ("pattern", "left_out"),
    [
        ("*_low.mp4", "b"),
        ("?.mp4", "acdfg"),
        ("[a-c].mp4", "ac"),
        ("*[draft].mov", "e"),
        ("Caf\u00e9", "g"),
        *((each, "cd") for each in ("cache", "cache/", "cache/*", "*/cache/*", "**/cache/**")),
        *((each, "c") for each in ("/cache", "videos/cache/", "./videos/cache", "videos:/cache")),
        ("{source}/day", "def"),
        ("day/*.mov", "e"),
        ("day/**/*.mp4", "df"),
        ("*cache*", "cdf"),
        *((each, "") for each in ("a.mp4/", "videos", "other:/cache", "[z-a]", "(", "day/*.mp4")),
    ],
)
def test_what_a_pattern_leaves_out(source, monkeypatch, pattern, left_out):
    monkeypatch.chdir(source.parent)
    record = SourceRecord.only(str(source))
    exclusions = Exclusions([remembered_form(pattern.format(source=source), [record])])
    listed = set(walk(record, exclusions).names.values())
    assert "".join(letter for letter, path in FILES.items() if path not in listed) == left_out


def test_patterns_are_remembered_and_pass_the_guard(drive, run, store, cli):
    run(drive("in", a=0, **{"renders/b": 1, "renders/c": 2}))
    summary = run(exclude="renders")
    assert (summary.videos, summary.removed) == (1, 2)
    assert summary.passed_over == [shotseek.Problem("renders", "is excluded by renders")]
    assert not run().published
    assert "Excluded: renders" in cli("status", "--store", store).out
    with pytest.raises(shotseek.InputError, match=r"no video files .* is excluded by \*"):
        run(exclude="*")
    summary = run(exclude=[""])
    assert (summary.videos, summary.decoded, summary.exclude) == (3, {}, [])
