"""The archive, a video as a whole, and skimming."""

import io
import re
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import shotseek
from shotseek.pipeline.exporting import skims
from shotseek.pipeline.exporting.stopping import go_on
from tests.support.videos import number_shown, write_video
from tests.web.playing import FRAME_NUMBER, rests_on
from tests.web.site import HOSTILE
from tests.web.test_page import asked, button, card, cards, search, shown, visit


def numbers_in(pictures):
    return [number_shown(np.asarray(picture)) for picture in pictures]


def test_a_skim_shows_key_frames_if_it_has_enough_and_refuses_much_work(tmp_path, monkeypatch):
    groups = {"g": "10", "keyint_min": "10"}
    indexed, tape = (
        write_video(tmp_path / name, 100, options=groups) for name in ("a.mp4", "a.ts")
    )
    long, short = skims.Span(0.24, 3.44), skims.Span(2, 2.64)
    through = [*range(51, 66, 2)]
    assert numbers_in(skims._pictures(indexed, long, go_on)) == [*range(10, 81, 10)]
    assert numbers_in(skims._pictures(tape, short, go_on)) == through
    monkeypatch.setattr(skims, "MOST_PIXELS", 224 * 128 * 30)
    assert numbers_in(skims._pictures(indexed, short, go_on)) == through
    with pytest.raises(shotseek.ShotseekError, match="too much decoding"):
        skims._pictures(tape, short, go_on)


def test_a_shot_of_one_frame_is_skimmed_too(api):
    row = Image.open(io.BytesIO(api.get("skim?shot=trips/sea_2@:1-1.04").content))
    assert numbers_in(np.split(np.asarray(row), 8, axis=1)) == [125] * 8


def test_the_archive_leads_through_a_folder_to_a_video_and_back(page):
    visit(page, "/")
    archive = page.get_by_role("region", name="The archive")
    expect(archive.locator(".name")).to_have_count(5)
    expect(archive.locator(".card").first).to_have_text("5.0 strips2 videos")
    expect(archive.get_by_title(HOSTILE, exact=True)).to_contain_text("<img src=x")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(archive.locator(".name")).to_have_text(["day one", "sea"])
    card(page, "trips/sea").click()
    expect(page.get_by_role("heading", name="sea")).to_be_visible()
    page.reload()
    cards(page).first.click()
    rests_on(page, 124)
    page.go_back()
    page.get_by_label("Find in this video").fill("yellow")
    page.keyboard.press("Enter")
    page.locator(".best button").first.click()
    rests_on(page, 149)
    page.evaluate("history.go(-3)")
    expect(archive.locator(".name")).to_have_text(["day one", "sea"])
    search(page, "blue")
    assert asked(page) == {"folder": ["trips"], "q": ["blue"]}


def test_a_large_folder_has_pages_with_addresses(page, api):
    listing = api.get("browse").json()

    def of_10000(route):
        offset = int(re.search(r"offset=(\d+)", route.request.url)[1])
        entries = [listing["entries"][2] | {"name": str(n)} for n in range(10_000)[offset:][:48]]
        route.fulfill(json=listing | {"total": 10_000, "entries": entries})

    page.route("**/api/browse?*", of_10000)
    visit(page, "/")
    button(page, "Next").click()
    expect(cards(page).first).to_have_attribute("title", "48")
    page.get_by_role("spinbutton", name="Page").fill("209")
    page.keyboard.press("Enter")
    expect(page.locator(".archive .card")).to_have_count(16)
    expect(button(page, "Next")).to_be_disabled()
    page.go_back()
    expect(cards(page).first).to_have_attribute("title", "48")
    search(page, "red")
    assert asked(page) == {"q": ["red"]}


def test_a_hit_opens_its_video_with_the_scores_along_it(page, api):
    visit(page, "/?q=blue&folder=trips")
    card(page, "trips/day one_3").press("w")
    expect(page.get_by_role("heading", name="day one")).to_be_visible()
    expect(card(page, "trips/day one_3")).to_be_focused()
    assert shown(page) == [f"trips/day one_{n}" for n in (1, 2, 3)]
    scores = api.get("scores?q=blue&video=trips/day one").json()
    expect(page.locator(".score")).to_have_text([f"{s['score']:.2f}" for s in scores["shots"]])
    is_filled = "(bars, x) => bars.isPointInFill(new DOMPoint(x, 20))"
    filled = [page.locator(".chart .scores").evaluate(is_filled, x) for x in (150, 500, 850)]
    assert filled == [False, False, True]
    page.locator(".chart").click()
    rests_on(page, 49)
    page.keyboard.press("ArrowRight")
    rests_on(page, 74)
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("shot="))
    page.go_back()
    expect(page).to_have_url(re.compile(r"\?q=blue&folder=trips$"))

    page.set_viewport_size({"width": 360, "height": 700})
    assert len(visit(page, "/?view=video:long&q=white")) == 64
    cards(page).last.scroll_into_view_if_needed()
    expect(page.locator(".chart")).to_be_in_viewport()
    visit(page, f"/?view=video:{quote(HOSTILE)}")
    expect(page.locator("h1")).to_contain_text("<img src=x")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_mouse_skims_a_shot_and_leaving_cancels_it(page):
    visit(page, "/?view=video:trips/day one")
    frame, skimmed = card(page, "trips/day one_2").locator(".frame"), page.locator(".skim canvas")
    width = frame.bounding_box()["width"]
    for x, number in ((4, 26), (width - 4, 48)):
        frame.hover(position={"x": x, "y": 60})
        assert skimmed.evaluate(FRAME_NUMBER) == number

    page.route("**/api/skim?*", lambda route: None)  # which never answers
    with page.expect_request("**/api/skim?*"):
        card(page, "trips/day one_1").hover()
    with page.expect_event("requestfailed", lambda request: "skim" in request.url):
        page.mouse.move(0, 0)
    expect(skimmed).to_have_count(0)


def test_an_offline_video_is_browsed_and_scored_and_its_thumbnails_stay(page, offline):
    visit(page, "/?view=video:trips/sea&q=blue")
    expect(page.locator(".chart .scores")).to_be_visible()
    with page.expect_response("**/api/skim?*") as answer:
        cards(page).first.hover()
    assert answer.value.status == 404
    expect(cards(page).first.locator("img")).to_have_js_property("naturalWidth", 256)
    expect(page.locator(".skim")).to_have_count(0)
    expect(page.locator("#toast")).to_be_hidden()
