"""Collections from Python, the command and the HTTP API, and all that they must survive."""

import csv
import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import schemathesis

import shotseek
from shotseek.pipeline.collecting import editing
from shotseek.pipeline.store.store import Store
from tests.support.runs import run_index
from tests.support.videos import write_video
from tests.web.site import HOSTILE, scenes
from tests.web.test_schema import CHECKS

WRITER = """
import itertools, sys, shotseek
cut = shotseek.open(sys.argv[1]).collection("Cut", by=sys.argv[2])
for number in itertools.count(int(sys.argv[2])):
    print(*cut.add(f"long_1@:{number / 1000}-60", note="words " * 1000).items, flush=True)
"""


def as_described(api):
    """A function that asks, and checks the answer against the API's own description."""
    schema = schemathesis.openapi.from_dict(api.get(api.base_url.join("/api/openapi.json")).json())

    def ask(method, path, collection=None, **how):
        response = api.request(method, api.base_url.join(path.format(collection=collection)), **how)
        case = schema[path][method].Case(path_parameters={"collection": collection})
        case.validate_response(response, checks=CHECKS)
        return response

    return ask


@pytest.fixture
def store(archive):
    with shotseek.open(archive.store) as opened:
        yield opened


@pytest.fixture
def two(store):
    """Two people's handles on a collection of the shots 3 1 4 2 5."""
    store.collection("Cut", by="first").add(f"long_{n}" for n in (3, 1, 4, 2, 5))
    return store.collection("Cut", by="ours"), store.collection("cut", by="theirs")


def order(collection):
    return "".join(item.hit.shot.removeprefix("long_") for item in collection.read())


def test_the_command_builds_trims_and_exports_a_collection(cli, archive, tmp_path):
    name, note = f"../{HOSTILE}", 'Too "dark",\nbut =fine'

    def run(action, *arguments):
        result = cli("collection", action, name, *arguments, "--store", archive.store)
        assert result.code == 0, result.err
        return result

    found = cli("search", "a red wall", "-k", 2, "--store", archive.store, "--json")
    (tmp_path / "hits.json").write_text(found.out)
    red = [hit["shot"] for hit in found.json()["hits"]]
    run("add", "--picks", tmp_path / "hits.json")
    assert "Added 1 shot" in run("add", "--shot", "trips/sea_1", red[0], "--query", "sea").out
    run("move", 3, "--to", 1)
    assert run("trim", 1, "--start", 0.2, "--end", 1.48).out == "It is now 0:00.20-0:01.48.\n"
    run("note", 1, note)
    run("remove", 1, 2)
    run("delete")
    assert cli("collection", "list", "--store", archive.store, "--json").json()["collections"] == []
    assert "back" in run("undo").out
    assert run("undo").out == "Undid removing 2 shots.\n"
    assert "  1  trips/sea_1" in run("show").out
    run("rename", "Reds")
    out = tmp_path / "cut.csv"
    assert cli("export", "--collection", "reds", "--store", archive.store, "--out", out).code == 0
    rows = list(csv.DictReader(out.open(encoding="utf-8-sig", newline="")))
    assert [row["shot"] for row in rows] == ["trips/sea_1", *red]
    assert [row["query"] for row in rows] == ["sea", "a red wall", "a red wall"]
    assert (rows[0]["start"], rows[0]["end"], rows[0]["note"]) == ("0.2", "1.48", note)


def test_a_wrong_change_is_refused_whole(two, store, monkeypatch):
    cut, _ = two
    store.collection("Other").create()
    before = cut.read()
    monkeypatch.setattr(editing, "MOST_ITEMS", 6)
    for change, words in (
        (lambda: cut.add(["long_9", "nothing"]), "no shot 'nothing'"),
        (lambda: cut.add(["long_8", "long_9"]), "6 shots at most"),
        (lambda: cut.remove([1, 6]), "none is number 6"),
        (lambda: cut.move(1, 0), "none is number 0"),
        (lambda: cut.trim(1, start=3), "is not after its start"),
        (lambda: cut.trim(1, end=65), "past the end"),
        (lambda: cut.trim(1, start=float("nan")), "0 or more"),
        (lambda: cut.note(1, "x" * 10_001), "10,000 characters at most"),
        (lambda: cut.rename(" OTHER "), "already a collection 'Other'"),
        (lambda: cut.rename(" "), "needs a name"),
        (cut.undo, "no change to Cut"),
        (store.collection("Cat").read, "no collection 'Cat'"),
    ):
        with pytest.raises(shotseek.InputError, match=words):
            change()
    assert cut.read() == before


def test_each_of_ones_own_changes_is_undone_in_turn(two):
    (cut, _), draw, states = two, random.Random(0), []
    changes = [
        lambda at: cut.add([f"long_{draw.randint(1, 64)}" for _ in range(2)]),
        lambda at: cut.remove({at, 1}) if len(cut.read()) > 2 else None,
        lambda at: cut.move(at, 1),
        lambda at: cut.sort(draw.choice(["video", "added", "recorded", "score"])),
        lambda at: cut.trim(at, end=cut.read()[at - 1].hit.end - 0.04),
        lambda at: cut.note(at, str(draw.random())),
        lambda at: cut.rename(str(draw.random())),
    ]
    for _ in range(60):
        before = cut.read()
        draw.choice(changes)(draw.randint(1, len(before)))
        states += [before] * (cut.read().revision - before.revision)
    assert len(states) > 40
    for state in reversed(states):
        cut.undo()
        assert (cut.read().name, cut.read().items) == (state.name, state.items)


@pytest.mark.parametrize(
    ("ours", "theirs", "after_our_undo", "after_theirs"),
    [
        (lambda c: c.remove([2, 3]), lambda c: c.add("long_9"), "314259", "31425"),
        (lambda c: c.remove(3), lambda c: c.remove(2), "3425", "31425"),
        (lambda c: c.remove(3), lambda c: c.move(2, 4), "34251", None),
        (lambda c: c.remove(3), lambda c: c.add("long_4"), "31254", "3125"),
        (lambda c: c.sort(), lambda c: c.add("long_9"), "314259", "31425"),
        (lambda c: c.sort(), lambda c: c.remove(1), "3425", None),
        (lambda c: c.sort(), lambda c: c.move(5, 1), "53142", None),
        (lambda c: c.move(1, 5), lambda c: c.sort(), "12345", None),
        (lambda c: c.move(1, 2), lambda c: c.move(5, 4), "31452", "31425"),
        (lambda c: c.add(["long_8", "long_9"]), lambda c: c.note(7, "good"), "314259", "314259"),
    ],
)
def test_an_undo_leaves_the_other_persons_work(two, ours, theirs, after_our_undo, after_theirs):
    ours(two[0])
    theirs(two[1])
    two[0].undo()
    assert order(two[0]) == after_our_undo
    if after_theirs:
        two[1].undo()
        assert order(two[0]) == after_theirs


def test_two_people_trim_and_write_on_one_item(two):
    ours, theirs = two
    ours.trim(1, start=2.2)
    theirs.note(1, "theirs", was="")
    ours.undo()
    assert (ours.read()[0].hit.start, ours.read()[0].note) == (2, "theirs")
    assert "both are kept" in ours.note(1, "ours", was="").summary
    assert ours.read()[0].note == "theirs\nours"
    assert "but for what others have changed" in theirs.undo().summary
    assert ours.read()[0].note == "theirs\nours"


def test_two_processes_that_are_killed_lose_nothing_that_they_were_told_is_saved(archive, store):
    def write(first):
        command = [sys.executable, "-c", WRITER, archive.store, str(first)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
            told = [writer.stdout.readline() for _ in range(30)]
            writer.send_signal(signal.SIGKILL)
            told += writer.stdout
        assert writer.returncode == -signal.SIGKILL
        return "".join(told).split()

    with ThreadPoolExecutor() as pool:
        told = [id_ for ids in pool.map(write, (0, 30_000)) for id_ in ids]
    kept = [item.id for item in store.collection("Cut").read()]
    assert len(told) >= 60
    assert set(told) <= set(kept)
    assert store.collection("Cut").add("late_1").collection.items == len(kept) + 1
    assert len(store.collections()) == 1


def test_items_follow_their_footage_and_no_upkeep_touches_them(tmp_path, weights, cli):
    videos, store = tmp_path / "videos", tmp_path / "store"
    write_video(videos / "a.mp4", scenes("red", "green"))
    write_video(videos / "b.mp4", scenes("blue"), first=100)
    options = {"backbones": ["colour"], "weights": str(weights())}
    run_index(videos, store, **options)
    with shotseek.open(store) as opened:
        opened.collection("Cut").add(["a_2", "b_1"], note="mine")
        opened.collection("Cut").trim(1, 1.2, 1.6)

    def now():
        with shotseek.open(store) as opened:
            items = opened.collection("Cut").read()
        return [(i.hit.shot, i.hit.start, i.note, i.gone, bool(i.reason)) for i in items]

    def work():
        return {path: path.read_bytes() for path in store.glob("work/*/*")}

    saved = work()
    (videos / "a.mp4").rename(videos / "renamed.mp4")
    assert now()[0] == ("a_2", 1.2, "mine", False, True)
    (videos / "b.mp4").rename(tmp_path / "b.mp4")
    run_index(videos, store, shots="whole", allow_removal=True)
    shotseek.gc(store)
    assert now() == [("renamed", 1.2, "mine", False, False), ("b_1", 0, "mine", True, True)]
    exported = cli("export", "--collection", "Cut", "--store", store, "--format", "json", "--out=-")
    assert (len(exported.json()["hits"]), "Number 2 of Cut is left out" in exported.err) == (
        1,
        True,
    )

    next(store.glob("segments/colour-*/*/zarr.json")).write_text("")
    assert shotseek.verify(store).faults
    run_index(videos, store)
    for path in store.iterdir():  # and a store that is made anew around its work
        if path.name != "work":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    Store.check_creatable(store)
    (tmp_path / "b.mp4").rename(videos / "back.mp4")
    run_index(videos, store, **options)
    assert now() == [("renamed_2", 1.2, "mine", False, False), ("back_1", 0, "mine", False, False)]
    assert work() == saved


def test_a_damaged_file_costs_no_other_collection(two, store, archive):
    other = store.collection("Other").create().collection
    (path := archive.store / f"work/collections/{other.id}.json").write_text('{"name": ')
    listing = store.collections()
    assert ([each.name for each in listing], str(path) in listing.damaged[0]) == (["Cut"], True)
    with pytest.raises(shotseek.StoreError, match="restore that collection"):
        store.collection(other.id).add("late_1")
    assert path.read_text() == '{"name": '


def test_a_read_only_store_is_read_and_says_what_to_do(two, monkeypatch):
    """By the error alone, since no mode stops root."""
    really_open = os.open

    def read_only(path, flags, *more, **how):
        if flags & os.O_WRONLY:
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))
        return really_open(path, flags, *more, **how)

    monkeypatch.setattr(os, "open", read_only)
    with pytest.raises(shotseek.StoreError, match="work is read-only: make that one folder"):
        two[0].remove(1)
    assert order(two[0]) == "31425"


def test_the_http_api_does_it_all_but_not_for_another_site(api, store):
    ask, one = as_described(api), "/api/collections/{collection}"
    id_ = ask("POST", "/api/collections", json={"name": "a/b"}).json()["collection"]["id"]
    hits = api.get("search?q=yellow&k=3").json()["hits"]
    added = ask("POST", f"{one}/add", id_, json={"hits": [h | {"query": "q"} for h in hits]})
    a, b, c = added.json()["items"]
    changes = [
        ("POST", f"{one}/sort", {"order": "score"}),
        ("POST", f"{one}/move", {"item": a, "after": b}),
        ("POST", f"{one}/trim", {"item": a, "end": hits[0]["end"] - 0.2}),
        ("POST", f"{one}/note", {"item": b, "text": "good"}),
        ("POST", f"{one}/remove", {"items": [c, "gone already"]}),
        ("PATCH", one, {"name": "Cut"}),
        ("DELETE", one, None),
        ("POST", f"{one}/undo", None),
    ]
    for method, path, body in changes:
        for headers in ({"sec-fetch-site": "cross-site"}, {"origin": "null"}):
            assert ask(method, path, id_, json=body, headers=headers).status_code == 403
        assert ask(method, path, id_, json=body, params={"by": "me"}).status_code == 200
    as_a_form = {"content": json.dumps({"items": [a]}), "headers": {"content-type": "text/plain"}}
    assert ask("POST", f"{one}/remove", id_, **as_a_form).status_code == 400

    contents = ask("GET", one, "cut", params={"by": "me"}).json()
    assert [(i["id"], i["note"], i["query"]) for i in contents["items"]] == [
        (b, "good", "q"),
        (a, "", "q"),
    ]
    assert contents["undo"] == "renaming"
    assert ask("GET", one, id_).json()["undo"] == "adding 3 shots"  # whoever gave no `by`
    [listed] = ask("GET", "/api/collections").json()["collections"]
    assert listed == vars(store.collections()[0]) | {"items": 2, "seconds": 1.8}
