"""The player in Chromium."""

import re
from fractions import Fraction
from urllib.parse import unquote

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.runs import run_index, unpack_release
from tests.support.videos import picture, turned, write_video
from tests.web.playing import (
    FRAME_NUMBER,
    IN_VIEW,
    SCREEN,
    STALL_AND_WATCH,
    VIDEO,
    assert_plays,
    rests_on,
    shows,
)
from tests.web.site import serving
from tests.web.test_page import asked, button, card, cards, visit


def on_its_side(number, colour, size):
    return np.rot90(picture(number, colour, size[::-1]), -1).copy()


@pytest.fixture(scope="module")
def takes(tmp_path_factory, weights):
    """A server of videos that are one shot each: two of 200 s, two at 29.97, and a phone's."""
    folder = tmp_path_factory.mktemp("takes")
    for name in ("long.mp4", "long tape.avi"):
        write_video(folder / "videos" / name, 200, rate=1, options={"bf": "0"})
    for name in ("ntsc.mkv", "ntsc tape.avi"):
        write_video(folder / "videos" / name, 90, rate=Fraction(30000, 1001), options={"bf": "0"})
    uneven = {"stamps": [*range(10), 15, 20, 25, *range(30, 37)], "options": {"bf": "0"}}
    upright = {"size": (320, 280), "paint": on_its_side, **turned(90)}
    write_video(folder / "videos/phone.mp4", 20, **uneven, **upright)
    model = unpack_release("format-1", folder / "release") / "colours"
    options = {"models": [model], "weights": weights(), "shots": "whole"}
    run_index(folder / "videos", folder / "store", **options)
    with serving(folder / "store") as url:
        yield url


def test_a_shot_plays_from_its_first_frame_to_its_last_and_no_further(page):
    visit(page, "/?q=green")
    card(page, "trips/day one_2").click()
    assert_plays(page, "/api/video", 25, 49)
    assert page.evaluate(f"{VIDEO}.played.start(0)") >= 1
    expect(page.locator("#strip a")).to_have_text(["0:00.0", "0:01.0", "0:02.0"])
    bar, marked = (page.locator(each).bounding_box() for each in ("#scrub", "#marked"))
    assert marked["x"] - bar["x"] == pytest.approx(bar["width"] / 3, abs=6)
    assert marked["width"] == pytest.approx(bar["width"] / 3, abs=12)
    page.locator("#strip a").last.click()
    assert_plays(page, "/api/video", 50, 74)
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    assert asked(page) == {"q": ["green"]}


def test_the_next_shot_is_not_seen_when_the_page_is_too_busy_to_stop_in_time(page):
    page.goto("/?shot=trips/day one_2")
    rests_on(page, 49)
    for _ in range(10):  # on a loaded machine the video may stand still as well
        reached, last_seen = page.evaluate(STALL_AND_WATCH)
        assert last_seen == 49
        if reached > 49:
            break
    assert reached > 49


@pytest.mark.parametrize(
    ("shot", "route", "first", "end"),
    [
        ("trips/day one_1", "video", 0, 74),
        ("trips/sea_1", "preview", 100, 149),
        ("late_1", "preview", 200, 249),
    ],
)
def test_it_watches_on_and_steps_by_frames_across_the_cut(page, shot, route, first, end):
    page.goto(f"/?shot={shot}")
    assert_plays(page, f"/api/{route}", first, first + 24)
    press = page.keyboard.press
    for key, frame in (("End", 24), ("Shift+ArrowRight", 25), ("Shift+ArrowLeft", 24)):
        press(key)
        rests_on(page, first + frame)
    expect(button(page, "Open this shot")).to_be_hidden()
    press(">")
    press("Space")
    rests_on(page, end)
    assert page.evaluate(f"{VIDEO}.playbackRate") == 1.5
    button(page, "Open this shot").click()
    expect(page.locator("#strip a").last).to_have_attribute("aria-current", "true")


def test_a_turned_video_of_uneven_rate_plays_upright_and_in_its_shape(page, takes):
    page.goto(f"{takes}/?shot=phone")
    assert_plays(page, "/api/video", 0, 19)
    assert page.evaluate(f"{SCREEN}.width / {SCREEN}.height") == pytest.approx(280 / 320, abs=0.01)
    page.locator("#scrub").fill("0.9")
    rests_on(page, 11)
    page.keyboard.press("i")
    expect(page.get_by_role("status", name="In point")).to_have_text("0:00.800")


def test_a_file_that_the_browser_fails_on_falls_back_to_the_preview(page):
    page.route("**/api/video?*", lambda route: route.fulfill(body="junk"))
    page.goto("/?shot=trips/day one_2")
    assert_plays(page, "/api/preview", 25, 49)


def test_an_offline_source_is_searched_and_shown_but_not_played(page, offline):
    visit(page, "/?q=red")
    cards(page).first.click()
    expect(page.locator("#player-note")).to_contain_text("offline")
    expect(page.locator("#still")).to_have_js_property("naturalWidth", 256)
    expect(button(page, "Save clip")).to_be_disabled()


def test_keys_work_whatever_was_clicked_and_tab_still_leads_to_buttons(page):
    found = visit(page, "/?q=white&video=long")
    cards(page).first.click()
    press, pick = page.keyboard.press, button(page.locator("#viewer"), "Pick")
    button(page, "Loop").click()
    button(page, "Next hit").click()
    expect(page.locator("#strip [aria-current]")).to_have_attribute("title", found[1])
    button(page, "Play the shot again").click()
    for control in (pick, button(page, "Mute"), page.get_by_label("Speed")):
        control.click()
        if control.get_attribute("id") == "speed":
            press("Enter")  # which closes its list
        for label in ("Play", "Pause"):
            press("Space")
            expect(page.locator("#play")).to_have_attribute("aria-label", label)
    expect(pick).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#mute")).to_have_attribute("aria-pressed", "true")

    press("Space")
    page.locator("#scrub").click()
    time = float(page.locator("#scrub").input_value())
    assert time == pytest.approx(32, abs=0.2)
    press("ArrowRight")
    press("l")
    rests_on(page, 500 + int((time + 6 + 0.006) * 25))
    press("p")
    expect(pick).to_have_attribute("aria-pressed", "false")

    press("Tab")
    press("Tab")
    expect(button(page, "Play the shot again")).to_be_focused()
    page.locator("#mute").press("Space")
    expect(page.locator("#mute")).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")


@pytest.mark.parametrize(("video", "route"), [("long", "video"), ("long tape", "preview")])
def test_a_long_shot_is_shown_and_played_from_its_part(page, takes, video, route):
    def with_part(asked):
        found = (response := asked.fetch()).json()
        found["hits"][0]["part"] = {"start": 150, "end": 155}
        asked.fulfill(response=response, json=found)

    page.route("**/api/search?*", with_part)
    visit(page, f"{takes}/?q=red&video={video}")
    expect(cards(page)).to_contain_text(re.compile("Best at 2:30.0 . 2:35.0"))
    expect(thumbnail := cards(page).locator("img")).to_have_js_property("naturalWidth", 256)
    assert thumbnail.evaluate(FRAME_NUMBER) == 152
    cards(page).click()
    expect(page.locator("#shot-place")).to_contain_text("best at 2:30.0")
    shows(page, "n >= 150")
    button(page, "Pause").click()
    page.locator("#scrub").fill("69.5")
    rests_on(page, 69)
    expect(page.locator("#time")).to_have_text("1:09.5")
    assert f"/api/{route}?" in (source := unquote(page.evaluate(f"{VIDEO}.src")))
    assert source.endswith(":50-70" if route == "preview" else ":0-200")
    button(page, "Play").click()
    shows(page, "n !== 69")
    assert 70 <= page.evaluate(IN_VIEW) < 150  # and the stretch did not start over

    page.keyboard.press("w")
    page.locator(".chart").click()  # in its middle
    shows(page, "n >= 99 && n < 150")


@pytest.mark.parametrize("video", ["ntsc", "ntsc tape"])
def test_another_module_reads_the_frame_trims_the_hit_and_hears_of_its_end(page, takes, video):
    frame = 1001 / 30000
    page.goto(f"{takes}/?q=red")
    page.evaluate(
        """async () => {
            const tools = await import("./js/viewer-tools.js");
            const player = await import("./js/player.js");
            const trim = (hit) => {
                const start = player.frameTime();
                player.player.addEventListener("shotend", (event) => (window.ended = event.detail));
                player.play({ ...hit, start, end: start + 10 * player.frameLength() });
            };
            tools.addViewerKey("Shift+Enter", "Ten frames from here", trim);
            const { el } = await import("./js/dom.js");
            tools.addViewerButton((hit) => el("button", {}, hit.shot));
        }"""
    )
    card(page, video).click()
    expect(button(page.locator("#details"), video)).to_be_visible()
    shows(page, "n >= 0")
    page.keyboard.press("Home")
    for _ in range(41):
        page.keyboard.press("Shift+ArrowRight")
    rests_on(page, 41)
    page.keyboard.press("Shift+Enter")
    rests_on(page, 50)
    times = page.evaluate("[ended.start, ended.end]")
    assert times == pytest.approx([41 * frame, 51 * frame], abs=0.001)
    expect(page.locator("#keys")).to_contain_text("Ten frames from here")
