"""Exports over HTTP, and from the page by keyboard and at a phone's size."""

import io
import json
import threading
import zipfile

import pytest
from playwright.sync_api import expect

from shotseek import OpenStore
from tests.support.processes import wait_for
from tests.web.test_api import numbers_in
from tests.web.test_page import button, visit

HITS = [{"shot": "late_1", "note": "the best"}]


def test_one_clip_comes_as_an_mp4_to_a_client_that_takes_one(api, ffmpeg):
    body = {"format": "clips", "hits": HITS}
    archive = zipfile.ZipFile(io.BytesIO(api.post("export", json=body).content))
    assert archive.namelist() == ["001_late_1.mp4", "sources.csv"]
    alone = api.post("export", json=body, headers={"accept": "video/mp4"})
    assert alone.headers["content-disposition"] == 'attachment; filename="late_1.mp4"'
    assert alone.headers["content-type"] == "video/mp4"
    assert numbers_in(alone.content) == numbers_in(archive.read("001_late_1.mp4"))


def test_a_searchs_answer_becomes_a_marked_timeline(api):
    found = api.get("search?q=red&k=2").json() | {"format": "edl", "name": '../a"\r\nb'}
    made = api.post("export", json=found)
    assert made.text.count("* QUERY: red") == 2
    assert made.headers["content-disposition"] == 'attachment; filename="_a_b.edl"'
    assert "import it at 25" in json.loads(made.headers["shotseek-notes"])[0]
    for bad in ({"media_root": 5}, {"media_root": "a"}, {"size": "7x7"}, {"marker": "a" * 2001}):
        assert api.post("export", json=found | bad).status_code == 400


@pytest.fixture
def picks(page):
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, "/?q=blue&video=trips/sea")
    button(page, "Pick all").click()
    visit(page, "/?view=picks")
    return page.get_by_role("region", name="Export")


def downloaded(page, control):
    with page.expect_download() as download:
        control.press("Enter")
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_options_reach_the_file_and_its_notes_are_shown(page, picks, archive):
    picks.get_by_text("Export options").press("Enter")
    for keys in ("0.2", "50", "", f"{archive.videos}=D:\\Média", " "):
        page.keyboard.press("Tab")
        page.keyboard.type(keys)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    name, edl = downloaded(page, button(picks, "EDL"))
    assert name.endswith(".edl")
    assert "00:00:00:40 00:00:02:00" in edl.decode()
    assert "* FROM CLIP: D:\\Média\\trips\\sea." in edl.decode()
    expect(picks.get_by_role("status")).to_contain_text("import it at 50 frames a second")
    assert b"<fcpxml" in downloaded(page, button(picks, "Final Cut"))[1]
    assert b"<xmeml" in downloaded(page, button(picks, "Premiere"))[1]
    assert len(numbers_in(downloaded(page, button(picks, "Reel"))[1])) == 120
    picks.get_by_label("Media root").fill("nowhere")
    button(picks, "CSV").press("Enter")
    expect(picks.get_by_role("status")).to_contain_text("A media root is FROM=TO")
    page.reload()
    expect(picks.get_by_label("Media root")).to_have_value("nowhere")


def test_a_long_export_shows_its_progress_and_can_be_cancelled(page, picks, monkeypatch):
    ended, real = threading.Event(), OpenStore.export

    def halting(*given, stop, on_progress, **options):
        def tell(share):
            on_progress(share)
            if share >= 0.5 and stop.wait(120):
                ended.set()

        return real(*given, stop=stop, on_progress=tell, **options)

    with monkeypatch.context() as patch:
        patch.setattr(OpenStore, "export", halting)
        button(picks, "Reel").press("Enter")
        expect(picks.get_by_text("50%")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        button(picks, "Cancel").press("Enter")
        wait_for(ended.is_set, "the server to stop")
    expect(picks.get_by_role("progressbar")).to_have_count(0)
    expect(button(picks, "Reel")).to_be_focused()
    page.locator("main .card > a").first.press("Enter")
    name, clip = downloaded(page, button(page, "Save clip"))
    assert (name, len(numbers_in(clip))) == ("trips_sea_1.mp4", 25)
