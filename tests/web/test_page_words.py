"""What is said and written, the transcript and the filters, in Chromium."""

import re
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from shotseek.pipeline.store.activity import reporting_activity
from tests.web.playing import VIDEO, rests_on
from tests.web.site import MARKUP
from tests.web.test_page import asked, button, card, search, shown, visit


@pytest.fixture
def site(talks_site):
    return talks_site


def line(page, text):
    return page.locator(".line", has_text=text)


def current_line(page):
    return page.locator(".line[aria-current]")


def first_played(page):
    page.wait_for_function(f"() => {VIDEO}.played.length")
    return page.evaluate(f"{VIDEO}.played.start(0)")


def saved(page, scope, label):
    with page.expect_download() as download:
        button(scope, label).click()
    return download.value.suggested_filename, download.value.path().read_text()


def test_a_hit_shows_its_words_and_plays_from_them_beside_the_transcript(page):
    assert visit(page, "/?q=climate tipping points")[0] == "talk_2"
    hit = card(page, "talk_2")
    expect(hit.locator(".match")).to_have_text("Said at 0:01.2We are near a climate tipping point")
    expect(page.locator("mark")).to_have_text(["climate tipping point"])  # and no word is unknown
    expect(hit).to_contain_text(re.compile("2019-02-12.*Switzerland"))
    hit.click()
    assert first_played(page) == pytest.approx(1.2, abs=0.02)
    expect(page.locator("#details")).to_contain_text("2019-02-12 23:30")
    expect(page.locator("#track :checked")).to_have_text("talk.en.vtt (en)")
    rests_on(page, 49)
    expect(current_line(page)).to_contain_text("over the cut")

    line(page, "over the cut").click()
    rests_on(page, 54)  # the line is heard to its end, in the next shot
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#strip [aria-current]")).to_have_attribute("title", "talk_3")
    rests_on(page, 74)
    assert page.evaluate(f"{VIDEO}.played.start({VIDEO}.played.length - 1)") == pytest.approx(
        2.4, abs=0.02
    )
    expect(line(page, "Goodbye")).to_be_focused()

    transcript = page.locator("#transcript")
    name, srt = saved(page, transcript, "SRT")
    assert (name, srt.count("-->")) == ("talk.en.srt", 4)
    page.get_by_label("Track").select_option("talk.de.vtt (de)")
    assert saved(page, transcript, "Text") == ("talk.de.txt", "Die alten Häuser\n")
    page.get_by_label("Track").select_option("Text on screen (en)")
    expect(page.locator(".line")).to_have_text(["0:00.1hello from talk"])
    assert saved(page, transcript, "VTT")[1].startswith("WEBVTT")

    page.keyboard.press("Escape")
    hit.press("p")
    page.keyboard.press("3")
    assert "00:00:00,200 --> " in saved(page, page, "Subtitles")[1]


@pytest.mark.parametrize("video", ["lecture", "old"])
def test_a_long_shot_plays_from_its_words_among_5000_lines(page, video):
    visit(page, "/?said=aardvark")
    card(page, f"{video}_1").click()
    start, source = first_played(page), unquote(page.evaluate(f"{VIDEO}.src"))
    if video == "old":
        assert re.search("/api/preview.*:150-170$", source)
    assert start == pytest.approx(0 if video == "old" else 150, abs=0.02)
    button(page, "Pause").click()
    page.locator("#scrub").fill("160")
    expect(current_line(page)).to_have_text("2:40.0Sentence 4000")
    expect(current_line(page)).to_be_in_viewport()
    page.locator("#viewer").press("t")
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    expect(page.locator("#time")).to_have_text(re.compile("^0:"))


def test_words_and_filters_are_in_the_address_and_can_be_cleared(page):
    visit(page, "/")
    button(page, "Words").click()
    page.keyboard.type("goodbye\n")
    assert (shown(page), asked(page)) == (["talk_3"], {"said": ["goodbye"]})
    page.get_by_label("Said", exact=True).fill("")
    page.get_by_label("Written", exact=True).fill("from talk")
    assert search(page, "green")[0] == "talk_2"
    button(page, "Remove Written: from talk").click()
    expect(page.get_by_label("Written", exact=True)).to_have_value("")

    button(page, "Filters").click()
    page.keyboard.type("12/02/2019\n")
    expect(page.locator(".notice")).to_contain_text("A date should look like 2019, 2019-02 or")
    page.get_by_label("From", exact=True).fill("2019-02")
    page.get_by_label("Place", exact=True).fill("Switzerland")
    page.get_by_label("Shape", exact=True).select_option("Landscape")
    assert sorted(shown(page)) == ["talk_1", "talk_2", "talk_3"]
    filters = {"after": ["2019-02"], "place": ["Switzerland"], "orientation": ["landscape"]}
    assert asked(page) == {"q": ["green"], **filters}
    page.reload()
    chips = ["From 2019-02", "Place: Switzerland", "Shape: landscape", "green"]
    expect(page.locator(".chip")).to_have_text(chips)
    assert len(search(page, "goodbye")) == 3  # the folded fields keep the filters
    expect(page.locator(".match")).to_have_count(1)
    button(page, "Clear filters").click()
    button(page, "Words").click()
    button(page, "Pictures only").click()
    assert (len(shown(page)), asked(page)) == (6, {"q": ["goodbye"], "text": ["false"]})
    expect(page.locator(".match")).to_have_count(0)


def test_an_empty_result_the_status_and_the_progress_say_what_is_known(page, talks):
    visit(page, '/?q="point tipping"')
    expect(page.locator(".notice p")).to_contain_text(
        [
            "A phrase in quotes is asked for exactly.",
            "No speech has been transcribed: run shotseek index with --speech.",
        ]
    )
    with reporting_activity(talks) as run:
        run.update(stage="speech", videos_done=1, videos=4, share=0.25)
        page.get_by_role("link", name="Status").click()
        expect(page.get_by_role("row", name="Subtitles 3")).to_be_visible()
        expect(page.get_by_role("row", name="no transcript 1")).to_contain_text("--speech")
        expect(page.get_by_role("row", name="unheard")).to_contain_text("unheard.srt")
        expect(page.locator("#activity")).to_have_text("Transcribing speech25% · 1 of 4 videos")


def test_words_from_a_file_stay_text_and_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, "/?said=welcome img src x onerror&camera=onerror")
    for name in ("Options", "Words", "Filters"):
        button(page, name).click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    hit = card(page, "talk_1")
    expect(hit.locator(".match p")).to_have_text(f"Welcome {MARKUP} everyone")
    expect(hit).to_contain_text(f"2019-02-12 · {MARKUP}")
    hit.click()
    expect(line(page, "Welcome")).to_contain_text(MARKUP)
    expect(page.locator("#details :is(.match, dd)", has_text=MARKUP)).to_have_count(2)
    expect(page.locator('img[src="x"]')).to_have_count(0)
    player, transcript = (page.locator(each).bounding_box() for each in ("#player", "#transcript"))
    assert transcript["y"] >= player["y"] + player["height"] - 1
    assert transcript["width"] <= 360
