"""The page of a store that is not ready, or that is being indexed."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from shotseek.pipeline.store.activity import reporting_activity
from shotseek.pipeline.store.store import Store
from shotseek.web import latest
from tests.support.runs import run_index, unpack_release
from tests.support.videos import write_video
from tests.web.site import serving
from tests.web.test_page import button, cards, search, shown


@pytest.fixture
def sample(tmp_path, weights, monkeypatch):
    monkeypatch.setenv("SHOTSEEK_WEIGHTS", str(weights()))
    monkeypatch.setattr(latest, "LOOK_SECONDS", 0.05)
    return unpack_release("format-1", tmp_path)


@pytest.fixture
def site(sample):
    with serving(sample / "<b>new") as url:
        yield url


def test_the_page_follows_a_store_from_nothing_through_two_runs(page, sample):
    store, videos = sample / "<b>new", sample / "videos"
    main, strip = page.locator("main"), page.locator("#activity")
    page.goto("/?q=yellow")
    expect(main.locator("pre")).to_have_text(f"shotseek index FOLDER --store '{store}'")

    Store.open_or_create(store)
    with reporting_activity(store) as run:
        run.update(stage="extract", videos_done=3, videos=1200, share=0.257, seconds_left=7300)
        expect(main).to_contain_text("25% · 3 of 1,200 videos · about 2 hours left")
        assert main.get_by_role("progressbar").get_attribute("value") == "0.257"
    run_index(videos, store, models=[str(sample / "colours")])
    expect(cards(page)).to_have_count(3)  # the search that was waiting
    before, offer = shown(page), button(main, "Refresh results")
    expect(offer).to_be_hidden()

    write_video(videos / "later/sun.mp4", [("yellow", 25)], first=300)
    run_index(videos, store)
    expect(offer).to_be_visible()
    assert shown(page) == before
    with pytest.raises(OSError, match="full"), reporting_activity(store) as run:  # noqa: PT012
        run.update(stage="extract", videos_done=1, videos=2, share=0.5, seconds_left=20)
        expect(strip).to_contain_text("50% · 1 of 2 videos · less than a minute left")
        raise OSError("The <i>disk is full.")
    expect(strip).to_have_text("Indexing did not finish. The <i>disk is full.")
    button(strip, "Dismiss").click()
    expect(strip).to_be_hidden()

    offer.click()
    expect(cards(page)).to_have_count(4)
    assert shown(page)[0] == "later/sun_1"
    expect(offer).to_be_hidden()
    page.locator("#folder-or-video").click()
    expect(page.get_by_role("option", name="later", exact=True)).to_be_visible()


def test_counts_and_concepts_follow_and_back_offers_newer_results(page, sample):
    store, videos = sample / "<b>new", sample / "videos"
    run_index(videos, store, models=[str(sample / "colours")])
    tabs = {view: page.context.new_page() for view in ("status", "concepts")}
    for view, tab in tabs.items():
        tab.goto(f"/?view={view}")
    tabs["concepts"].get_by_label("Find a concept").fill("yellow")
    expect(tabs["concepts"].get_by_text("Found in no shot: yellow.")).to_be_visible()
    expect(tabs["status"].locator("dd").first).to_have_text("2")
    page.goto("/")
    expect(page.locator("h1")).to_have_text("Search 3 shots in 2 videos")
    search(page, "yellow")
    page.get_by_label("shotseek").click()
    expect(page.locator("h1")).to_have_text("Search 3 shots in 2 videos")

    write_video(videos / "sun.mp4", [("yellow", 25)], first=300)
    run_index(videos, store)
    expect(page.locator("h1")).to_have_text("Search 4 shots in 3 videos")
    expect(tabs["status"].locator("dd").first).to_have_text("3")
    expect(cards(tabs["concepts"])).to_have_text(["yellow1 shot"])
    page.go_back()
    expect(button(page, "Refresh results")).to_be_visible()
    assert len(shown(page)) == 3


def test_a_picture_that_the_browser_cannot_read_goes_by_the_server(page, sample):
    run_index(sample / "videos", sample / "<b>new", models=[str(sample / "colours")])
    page.goto("/")
    expect(page.locator("h1")).to_have_text("Search 3 shots in 2 videos")
    page.locator("#picture-file").set_input_files(sample / "expected.json")
    expect(page.locator("#toast")).to_contain_text("none of the formats")
    page.locator("#picture-file").set_input_files(Path(__file__).parents[1] / "support/turned.heic")
    expect(cards(page).first).to_have_attribute("title", "trip_1")  # the red one
