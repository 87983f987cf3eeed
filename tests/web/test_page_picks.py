"""Collections and DRES on the page, in Chromium."""

import json
import re
from fractions import Fraction

import av
import pytest
from playwright.sync_api import expect

import shotseek
from shotseek.pipeline.collecting.files import CollectionFiles
from shotseek.pipeline.collecting.results import Collections
from tests.support.dres import dres_server, evaluation
from tests.support.processes import wait_for
from tests.support.videos import number_shown, write_video
from tests.web.playing import rests_on
from tests.web.site import MARKUP, scenes, serving
from tests.web.test_page import button, card, cards, exported_shots, index_anew, visit

KEEP = "([name, picks]) => localStorage.setItem(name, picks)"


@pytest.fixture
def store(archive):
    with shotseek.open(archive.store) as opened:
        yield opened


def lists(page, *shots):
    titles = "[...document.querySelectorAll('main .card > a')].map((link) => link.dataset.shot)"
    page.wait_for_function(f"(shots) => String({titles}) === String(shots)", arg=shots)


def saved(page, store, wanted, what=lambda item: item.hit.shot):
    """Waits until the store's first collection holds that."""

    def has_it():
        page.wait_for_timeout(1)
        found = store.collections()
        return found and [*map(what, store.collection(found[0].id).read())] == wanted

    wait_for(has_it, f"the saving of {wanted}", seconds=60)


def hold(page, key):
    for _ in range(5):
        page.keyboard.down(key)
    page.keyboard.up(key)


def test_the_keyboard_picks_notes_and_undoes_beside_another_person(page, store):
    press = page.keyboard.press
    a, b, c = visit(page, "/?q=blue&video=trips/day one")
    for shot in (a, b, c):
        card(page, shot).press("p")
    press("n")
    page.keyboard.type(f"{MARKUP}\n")
    notes = [("", "blue"), ("", "blue"), (MARKUP, "blue")]
    saved(page, store, notes, lambda item: (item.note, item.query))
    expect(card(page, c)).to_be_focused()
    press("3")
    expect(page.locator(".note")).to_have_text(MARKUP)
    card(page, a).focus()
    hold(page, "p")
    saved(page, store, [b, c])

    store.collection("Picks").add("late_1")
    lists(page, b, c, "late_1")
    expect(card(page, b)).to_be_focused()
    page.reload()
    card(page, b).focus()
    hold(page, "u")
    lists(page, a, b, c, "late_1")
    button(page, "Sort").press("Enter")
    press("Tab")
    press("Enter")
    lists(page, "late_1", *sorted([a, b, c]))
    button(page, "Clear").click()
    lists(page)
    for _ in range(2):
        button(page, "Undo").click()
    lists(page, a, b, c, "late_1")


def test_a_change_that_is_not_saved_is_not_shown_and_a_note_is_not_lost(page, store):
    store.collection("Cut").add(["late_1", "late_2"])
    visit(page, "/?view=picks")
    page.route("**/api/collections/**", lambda route: route.abort())
    card(page, "late_1").press("p")
    expect(page.locator("#toast")).to_contain_text("Not saved. The server does not answer.")
    lists(page, "late_1", "late_2")
    card(page, "late_1").press("n")
    page.keyboard.type("mine\n")
    expect(page.get_by_text("The note is not saved")).to_be_visible()
    store.collection("Cut").note(1, "theirs")
    page.unroute_all()
    page.keyboard.press("Enter")
    expect(page.locator(".note")).to_have_text("theirs\nmine")


def test_a_phone_orders_makes_renames_and_deletes(browser, site, store):
    store.collection("W" * 200).add(["late_1", "late_2"], note="n" * 300, query="q" * 300)
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    with browser.new_context(base_url=site, **phone) as context:
        visit(page := context.new_page(), "/?view=picks")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        later, tick = button(page, "Later").first, page.locator("main [data-pick]").first
        assert later.bounding_box()["y"] - tick.bounding_box()["y"] > 100
        assert later.bounding_box()["width"] >= 44
        later.tap()
        saved(page, store, ["late_2", "late_1"])
        button(page, "Rename").tap()
        page.keyboard.type("Cut\n")
        expect(page.get_by_role("heading", name="Cut")).to_be_visible()
        button(page, "New").tap()
        page.keyboard.type("cut\n")
        expect(page.get_by_text("There is already a collection 'Cut'.")).to_be_visible()
        page.keyboard.type(" 2\n")
        expect(page.get_by_role("heading", name="cut 2")).to_be_visible()
        page.get_by_label("Collection", exact=True).select_option(label="Cut")
        lists(page, "late_2", "late_1")
        page.on("dialog", lambda asked: asked.accept())
        button(page, "Delete").tap()
        lists(page)
        button(page, "Bring Cut back").tap()
        lists(page, "late_2", "late_1")


def test_in_and_out_points_are_the_very_frames_that_play_and_export(page, weights, tmp_path):
    write_video(tmp_path / "videos/a.mp4", scenes("red", "green"), rate=Fraction(30000, 1001))
    press = page.keyboard.press
    with serving(path := index_anew(tmp_path, weights)) as url, shotseek.open(path) as store:
        page.goto(f"{url}/?shot=a_1")
        rests_on(page, 24)
        for frame in (25, 26):  # past the cut
            press("Shift+ArrowRight")
            rests_on(page, frame)
        press("o")
        press("Home")
        rests_on(page, 0)
        for frame in (1, 2, 3):
            press("Shift+ArrowRight")
            rests_on(page, frame)
        press("i")
        button(page, "In point a frame earlier").click()
        rests_on(page, 2)  # at 0.0667 s, which rounds up
        button(page, "Out point a frame later").click()
        rests_on(page, 27)
        saved(page, store, [(0.067, 0.934)], lambda item: (item.hit.start, item.hit.end))
        expect(button(page, "Pick")).to_have_attribute("aria-pressed", "true")
        clip, *_ = store.export(store.collection("Picks").hits(), tmp_path / "out", "clips").files
        with av.open(clip) as file:
            frames = [
                number_shown(frame.to_ndarray(format="rgb24")) for frame in file.decode(video=0)
            ]
        assert frames == [*range(2, 28)]

        store.collection("Picks").add("a_2@:1.335-1.502")
        visit(page, f"{url}/?view=picks")
        with page.expect_response(re.compile("/api/collections/")):
            press("3")  # the same items are read again
        button(page, "Play all").click()
        expect(page.locator("#toast")).to_have_text("That was the last of Picks.")
        rests_on(page, 44)
        press("ArrowLeft")
        rests_on(page, 27)
        button(page, "Pick again").click()
        rests_on(page, 24)
        saved(page, store, [0.067, 1.335, 0], lambda item: item.hit.start)
        page.close()


def test_a_browsers_picks_become_the_first_collection_once(page, archive, store):
    key = store.shot("long_7").key
    old = [{"shot": f"late_{n}", "video": "late", "start": 0, "end": 1, "score": 1} for n in (1, 2)]
    moved = [{"shot": "x_1", "video": "x", "key": key, "start": 6, "end": 7}]
    foreign = [moved[0] | {"key": "0" * 16}]
    visit(page, "/")
    for source, picks in ((archive.videos, old), ("/moved", moved), ("/another", foreign)):
        page.evaluate(KEEP, [f"picks of {source}", json.dumps(picks)])
    page.route("**/api/collections/*/add?*", lambda route: (route.fetch(), route.abort()), times=1)
    visit(page, "/")
    expect(page.locator("#toast")).to_contain_text("earlier picks stay in it for now")
    assert visit(page, "/?view=picks") == ["long_7", "late_1", "late_2"]
    # With no key, a pick is trusted only with its times.
    expect(card(page, "late_2").locator("..")).to_contain_text("The footage is gone")
    assert exported_shots(page) == ["long_7", "late_1"]
    left = page.evaluate("Object.keys(localStorage).filter((name) => name.startsWith('picks'))")
    assert (left, [each.name for each in store.collections()]) == (["picks of /another"], ["Picks"])


def test_with_a_read_only_store_picks_wait_in_the_browser(page, store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(CollectionFiles, "listing", lambda _: Collections([], "It is read-only.", []))
        visit(page, "/?q=green&video=late")
        button(page, "Pick all").click()
        visit(page, "/?view=picks")
        expect(page.get_by_text("It is read-only. Until then")).to_be_visible()
        cards(page).first.press("Shift+ArrowRight")
        assert exported_shots(page) == ["late_2", "late_1"]
    saved(page, store, [("late_2", "green"), ("late_1", "green")], lambda i: (i.hit.shot, i.query))


def test_one_key_submits_to_dres_and_shows_the_verdict(page, archive, monkeypatch):
    verdict = page.locator("#verdict")
    with dres_server(monkeypatch) as dres, serving(archive.store) as url:
        dres.evaluations.append(evaluation("e2", MARKUP))
        dres.target = "day one", 1000, 1960
        visit(page, f"{url}/?q=green&video=trips/day one")
        button(page, "DRES").wait_for()
        card(page, "trips/day one_1").press("s")
        expect(verdict).to_contain_text("Choose the evaluation")
        page.get_by_label("Evaluation").select_option(label=f"{MARKUP}: KIS 1")
        page.get_by_label("Answer").fill("two")
        page.keyboard.press("Enter")
        expect(verdict).to_contain_text("waiting for a judge")
        page.keyboard.press("Escape")
        card(page, "trips/day one_1").focus()
        hold(page, "s")
        expect(verdict).to_have_text(re.compile(f"^Wrong.*in {re.escape(MARKUP)}$"))
        card(page, "trips/day one_2").click()
        rests_on(page, 49)
        page.keyboard.press("Shift+ArrowLeft")
        rests_on(page, 48)
        dres.sessions.clear()
        hold(page, "s")
        expect(verdict).to_contain_text("Correctday one at 0:01.9")
        page.keyboard.press("Shift+S")
        expect(verdict).to_contain_text("Correctday one, 0:01.0")
        button(page, "Submit frame").click()
        expect(verdict).to_contain_text("already submitted")
        times = [(answer.get("start"), answer.get("end")) for _, answer in dres.submitted]
        assert times == [(None, None), (0, 960), (1920, 1920), (1000, 1960)]
        assert [each.status for each in dres.exchanges].count(412) == 1
        page.keyboard.press("p")  # whose count widens the bar
        page.keyboard.press("Escape")
        page.set_viewport_size({"width": 360, "height": 700})
        expect(button(page, "DRES")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.close()
