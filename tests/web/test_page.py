"""The page in Chromium."""

import base64
import io
import json
import re
import zipfile
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.processes import wait_for
from tests.support.runs import run_index, unpack_release
from tests.support.videos import picture, write_video
from tests.web.playing import assert_plays
from tests.web.site import HOSTILE, TOKEN, scenes, serving

HAND_OVER_PICTURE = """([kind, data]) => {
    const transfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
    transfer.items.add(new File([bytes], "mine.png"));
    document.body.dispatchEvent(
        kind === "drop"
            ? new DragEvent(kind, { dataTransfer: transfer, bubbles: true })
            : new ClipboardEvent(kind, { clipboardData: transfer, bubbles: true }),
    );
}"""


def cards(page):
    return page.locator("main .card > a")


def card(page, shot):
    return page.locator("main").get_by_title(shot, exact=True)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def asked(page):
    return parse_qs(urlsplit(page.url).query)


def shown(page):
    expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")
    return cards(page).evaluate_all("links => links.map(link => link.dataset.shot)")


def search(page, query):
    page.locator("#q").fill(query)
    page.keyboard.press("Enter")
    return shown(page)


def visit(page, address):
    page.goto(address)
    expect(page.locator("main > div")).to_be_visible()
    return shown(page)


def png(colour):
    Image.fromarray(picture(0, colour)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def test_the_address_holds_the_search(page, api):
    visit(page, "/")
    expect(page.get_by_role("heading", name="Search 73 shots in 6 videos")).to_be_visible()
    red = search(page, "a red wall")
    assert red == [hit["shot"] for hit in api.get("search?q=a red wall&k=60").json()["hits"]]
    expect(card(page, "late_2")).to_contain_text(re.compile(r"late0:01\.0 . 0:02\.0$"))
    blue = search(page, "blue")
    assert sorted(blue[:2]) == ["trips/day one_3", "trips/sea_1"]
    page.locator("#q").fill("not yet sent")
    button(page, "Concept").click()
    expect(page.locator("#q")).to_have_value("not yet sent")
    button(page, "paints").click()
    assert asked(page) == {"q": ["blue"], "mode": ["concept"], "model": ["colours"]}

    page.reload()
    expect(button(page, "Concept")).to_have_attribute("aria-pressed", "true")
    expect(button(page, "paints")).to_have_attribute("aria-pressed", "false")
    for _ in range(3):
        page.go_back()
    expect(page.locator("#q")).to_have_value("a red wall")
    assert shown(page) == red
    page.go_forward()
    expect(page.locator("#q")).to_have_value("blue")
    assert shown(page) == blue


def test_scrolling_brings_the_rest_and_back_returns_there(page):
    visit(page, "/?q=red")
    cards(page).last.scroll_into_view_if_needed()
    expect(cards(page)).to_have_count(73)
    assert len(set(shown(page))) == 73
    cards(page).last.press("m")
    assert len(shown(page)) == 60
    page.go_back()
    expect(cards(page)).to_have_count(73)
    expect(cards(page).last).to_be_in_viewport()


def test_answers_that_come_late_keep_to_their_own_search(page):
    held = []
    page.route(re.compile("q=red.*offset=60|q=green"), lambda route: held.append(route))
    visit(page, "/?q=red")
    with page.expect_request(re.compile("offset=60")):
        cards(page).last.scroll_into_view_if_needed()
    with page.expect_request(re.compile("search.q=green")):
        page.locator("#q").fill("green")
        page.keyboard.press("Enter")
    blue = search(page, "blue")
    with page.expect_request_finished(lambda request: "offset=60" in request.url):
        for route in held:
            route.continue_()
    assert shown(page) == blue
    page.evaluate("history.go(-2)")
    expect(cards(page)).to_have_count(73)
    cards(page).last.click()
    assert asked(page)["q"] == ["red"]


def test_concepts_are_explained_added_negated_and_dropped_by_click(page, api):
    visit(page, "/?q=red and blue trampoline")
    expect(page.locator("mark")).to_have_text(["trampoline"])
    card(page, "late_2").click()
    why = page.locator(".why")
    hits = api.get("search?q=red and blue trampoline&video=late").json()["hits"]
    (scores,) = (hit["concepts"] for hit in hits if hit["shot"] == "late_2")
    lines = [f"{each['concept']} ({each['model']}){each['score']:.2f}" for each in scores]
    expect(why).to_have_text(lines)

    button(why, "Negate red").first.click()
    expect(page.locator(".chip.negated")).to_have_text("not red")
    assert sorted(shown(page)[:2]) == ["trips/day one_3", "trips/sea_1"]
    page.get_by_label("Add a concept").fill("gre")
    expect(page.get_by_role("option")).to_have_text(["green"])
    page.get_by_role("option").click()
    button(page, "Drop blue").click()
    expect(page.locator(".chip.dropped")).to_have_text("blue")
    assert sorted(shown(page)[:2]) == ["late_1", "trips/day one_2"]
    button(page, "Restore red").click()
    assert asked(page) == {"q": ["red and blue trampoline"], "add": ["green"], "drop": ["blue"]}
    search(page, "yellow")
    assert asked(page) == {"q": ["yellow"]}


def test_filters_groups_and_sequences(page):
    visit(page, "/")
    page.get_by_label("Only in a folder or video").fill("tri")
    page.get_by_role("option", name="trips", exact=True).click()
    expect(page.locator(".chip.folder")).to_have_text("trips")
    assert len(search(page, "blue")) == 5
    button(page, "Group by video").click()
    expect(page.locator(".group")).to_have_count(2)
    page.locator(".group", has_text="day one").get_by_role("link", name="3 shots").click()
    assert shown(page)[0] == "trips/day one_3"
    assert asked(page) == {"q": ["blue"], "video": ["trips/day one"]}
    button(page, "Remove trips/day one").click()

    button(page, "A, then B").click()
    page.keyboard.type("yellow\n")
    assert shown(page)[:2] == ["trips/sea_1", "trips/sea_2"]
    page.locator("#within").fill("0.5")
    page.locator("#then").fill("red")
    assert search(page, "green")[:2] == ["late_1", "late_2"]
    assert asked(page) == {"q": ["green"], "then": ["red"], "within": ["0.5"]}
    page.locator("#within").fill("")
    button(page, "A, then B").click()
    search(page, "red")
    assert asked(page) == {"q": ["red"]}


def test_search_by_a_shot_or_a_picture(page, api):
    visit(page, "/?q=green")
    card(page, "late_1").hover()
    button(card(page, "late_1").locator(".."), "More like this (m)").click()
    like = f"late_1@{api.get('shot?shot=late_1').json()['shot']['key']}:0-1"
    assert asked(page) == {"q": ["green"], "like": [like]}
    assert shown(page)[:2] == ["late_1", "trips/day one_2"]
    expect(page.locator(".chip.like")).to_have_text("Like late_1")

    def expect_first(*shots):
        expect(cards(page).first).to_have_attribute("title", re.compile("|".join(shots)))

    with page.expect_file_chooser() as chooser:
        button(page, "Search by a picture").click()
    chooser.value.set_files({"name": "a.png", "mimeType": "image/png", "buffer": png("blue")})
    expect_first("sea_1", "one_3")
    page.evaluate(HAND_OVER_PICTURE, ["drop", base64.b64encode(png("red")).decode()])
    expect_first("late_2", "one_1")
    page.evaluate(HAND_OVER_PICTURE, ["paste", base64.b64encode(png("green")).decode()])
    expect_first("late_1", "one_2")
    page.go_back()
    page.reload()
    expect_first("late_2", "one_1")
    page.evaluate(HAND_OVER_PICTURE, ["drop", "anVuaw=="])
    expect(page.locator("#toast")).to_contain_text("mine.png is not a picture")


@pytest.mark.parametrize("by", ["keyboard", "mouse"])
def test_late_suggestions_do_not_undo_a_choice_under_way(page, by):
    visit(page, "/")
    page.locator("#q").fill("gr")
    option = page.get_by_role("option", name="green", exact=True)
    option.hover()
    held = []
    page.route("**/api/suggest?*", lambda route: held.append(route))
    page.keyboard.type("e")
    wait_for(lambda: page.wait_for_timeout(1) or held, "the request", seconds=60)
    page.keyboard.press("ArrowDown") if by == "keyboard" else page.mouse.down()
    with page.expect_request_finished(lambda request: "suggest" in request.url):
        held[0].fulfill(json=["grey", "green"])
    if by == "keyboard":
        expect(page.get_by_role("option")).to_have_text(["grey", "green"])
        page.keyboard.press("Enter")
    else:
        page.wait_for_timeout(200)  # for the list to be replaced, if it wrongly is
        page.mouse.up()
    expect(page).to_have_url(re.compile(r"\?q=green$"))


def test_the_keyboard_alone_searches_plays_and_picks(page):
    visit(page, "/")
    press = page.keyboard.press
    page.keyboard.type("a gre")
    expect(page.get_by_role("option")).to_have_text(["a green"])
    press("ArrowDown")
    press("Enter")
    found = shown(page)
    assert asked(page) == {"q": ["a green"]}
    for key, rank in (("ArrowDown", 0), ("ArrowDown", 4), ("ArrowRight", 5), ("ArrowUp", 1)):
        press(key)
        expect(card(page, found[rank])).to_be_focused()
    press("p")
    press("Enter")
    press("ArrowLeft")
    expect(page.locator("#strip [aria-current]")).to_have_attribute("title", found[0])
    press(".")
    after = f"{found[0][:-1]}{int(found[0][-1]) + 1}"
    expect(page.locator("#strip [aria-current]")).to_have_attribute("title", after)
    press("p")
    press("Escape")
    expect(card(page, after)).to_be_focused()
    press("3")
    assert shown(page) == [found[1], after]
    press("ArrowRight")
    press("Shift+ArrowRight")
    assert shown(page) == [after, found[1]]
    press("p")
    assert shown(page) == [after]
    press("/")
    expect(page.locator("#q")).to_be_focused()


def test_picks_survive_a_reload_and_export_in_every_format(page):
    visit(page, "/?q=blue&video=trips/sea")
    button(page, "Pick all").click()
    visit(page, "/?view=picks")
    expect(cards(page)).to_have_count(2)

    def exported(label, name):
        with page.expect_download() as download:
            button(page, label).click()
        assert download.value.suggested_filename == name
        return download.value.path().read_bytes()

    assert b'"trips/sea_2","trips/sea",1.0,2.0' in exported("CSV", "Picks.csv")
    assert len(json.loads(exported("JSON", "Picks.json"))["hits"]) == 2
    page.get_by_label("TREC topic").fill("1661")
    run = exported("TREC run", "Picks.run").decode().split()
    assert (run[::6], run[2::6]) == (["1661", "1661"], ["trips/sea_1", "trips/sea_2"])
    assert exported("OTIO", "Picks.otio").count(b'"Clip.') == 2
    assert Image.open(io.BytesIO(exported("Contact sheet", "Picks.jpg"))).width > 2 * 256
    assert len(zipfile.ZipFile(io.BytesIO(exported("Clips", "Picks.zip"))).namelist()) == 3


def index_anew(folder, weights, **options):
    model = unpack_release("format-1", folder / "release") / "colours"
    options |= {"models": [str(model)], "weights": str(weights())}
    run_index(folder / "videos", folder / "store", **options)
    return folder / "store"


def exported_shots(page):
    with page.expect_download() as download:
        button(page, "JSON").click()
    return [hit["shot"] for hit in json.loads(download.value.path().read_bytes())["hits"]]


def test_picks_and_links_follow_their_footage_and_say_when_it_is_gone(page, weights, tmp_path):
    write_video(tmp_path / "videos/a.mp4", scenes("red", "green"))
    write_video(tmp_path / "videos/b.mp4", scenes("blue"), first=100)
    with serving(store := index_anew(tmp_path, weights)) as url:
        visit(page, f"{url}/?q=red")
        links = {shot: card(page, shot).evaluate("link => link.href") for shot in ("a_2", "b_1")}
        for shot in links:
            card(page, shot).press("p")
        moved = (tmp_path / "videos").rename(tmp_path / "moved")
        (moved / "a.mp4").rename(moved / "renamed.mp4")
        write_video(moved / "b.mp4", scenes("blue"), first=200)
        run_index(moved, store)
        status = f"{url}/api/status"
        wait_for(lambda: page.request.get(status).json()["source"] == str(moved), "the move")

        visit(page, f"{url}/?view=picks")
        expect(card(page, "b_1").locator("..")).to_contain_text("The footage is gone")
        expect(card(page, "b_1").locator("img")).to_have_count(0)
        assert (shown(page), exported_shots(page)) == (["renamed_2", "b_1"], ["renamed_2"])
        button(page, "Remove what is gone").click()
        assert shown(page) == ["renamed_2"]
        page.goto(links["a_2"])
        assert_plays(page, "/api/video", 25, 49)
        page.goto(links["b_1"])
        expect(page.locator("#player-note")).to_contain_text("The footage of b_1 is gone")
        page.close()


def test_concepts_and_status_are_browsed(page):
    visit(page, "/?view=concepts")
    page.get_by_label("Find a concept").fill("BLU")
    expect(cards(page)).to_have_count(1)
    cards(page).click()
    assert sorted(shown(page)[:2]) == ["trips/day one_3", "trips/sea_1"]
    page.go_back()
    expect(page.get_by_label("Find a concept")).to_have_value("BLU")
    page.get_by_role("link", name="Status").click()
    expect(page.locator(".figures dd")).to_have_text(["6", "73", "1", "0", "1"])
    expect(page.get_by_role("row", name="<b>broken")).to_contain_text("cannot be opened")


def test_names_titles_and_queries_stay_text(page):
    markup = "<img src=x onerror=alert(1)>"

    def with_titles(route):
        response = route.fetch()
        titled = response.text().replace('"title":null', f'"title":"{markup}"')
        route.fulfill(response=response, body=titled)

    page.route(re.compile(r"/api/(search|shot)\?"), with_titles)
    query = f"yellow {markup} & #"
    visit(page, f"/?q={quote(query)}&video={quote(HOSTILE)}")
    expect(page.locator("#q")).to_have_value(query)
    expect(page.locator(".chip.video")).to_have_text(HOSTILE)
    cards(page).click()
    assert_plays(page, "/api/video", 300, 324)
    expect(page.locator("#shot-title")).to_have_text(markup)
    expect(page.locator("#details")).to_contain_text(f"{HOSTILE}.mp4")
    expect(page.locator('img[src="x"]')).to_have_count(0)
    visit(page, f"/?q={quote(markup)} AND")
    expect(page.locator(".notice")).to_contain_text(f"{markup} AND' needs words")


def test_a_token_opens_the_page_with_its_pictures_and_videos(page, archive):
    with serving(archive.store, TOKEN) as url:
        page.goto(f"{url}/?q=red&shot=trips/day one_1")
        page.get_by_label("Token", exact=True).fill("wrong é")
        page.keyboard.press("Enter")
        expect(page.get_by_text("That is not the token.")).to_be_visible()
        page.get_by_label("Token", exact=True).fill(TOKEN)
        page.keyboard.press("Enter")
        assert_plays(page, "/api/video", 0, 24)
        page.reload()
        expect(cards(page).first.locator("img")).to_have_js_property("naturalWidth", 256)
        page.close()


def test_no_view_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, f"/?q=yellow&video={quote(HOSTILE)}")
    button(page, "Pick all").click()
    button(page, "Options").click()
    expect(button(page, "Group by video")).to_be_in_viewport(ratio=1)
    views = ("view=concepts", "view=picks", "view=status", "q=red&then=blue", "q=red&per_video=6")
    for address in (page.url, "/", *(f"/?{view}" for view in views)):
        visit(page, address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
