"""Lists show what is true, and the controls above them do as they say. The store has two models."""

import base64
import re

from playwright.sync_api import expect

from tests.web.site import TOKEN, serving
from tests.web.test_page import asked, button, cards, png, search, shown, visit

PASTE = """([selector, text, data]) => {
    const clipboardData = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
    clipboardData.items.add(new File([bytes], "mine.png"));
    clipboardData.setData("text/plain", text);
    const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true });
    return document.querySelector(selector).dispatchEvent(event);
}"""


def chips(page):
    shown(page)
    return page.locator(".chip").all_inner_texts()


def test_a_group_says_how_many_shots_it_leaves_out_also_across_pages(page):
    visit(page, "/?q=red&video=long")
    button(page, "Group by video").click()
    expect(page.locator(".count")).to_have_text("6 of 64 shots in 1 video")
    page.get_by_role("link", name="6 of 64 shots").click()
    assert (len(shown(page)), asked(page)) == (60, {"q": ["red"], "video": ["long"]})

    visit(page, "/?q=red&per_video=62")
    expect(page.locator(".count")).to_have_text("The best 60 shots")
    cards(page).last.scroll_into_view_if_needed()
    expect(page.locator(".count")).to_have_text("71 of 73 shots in 6 videos")
    assert len(set(shown(page))) == 71
    counts = page.locator(".group > .row a").all_inner_texts()
    assert sorted(counts) == ["1 shot", "1 shot", "2 shots", "2 shots", "3 shots", "62 of 64 shots"]


def test_a_concept_opens_the_shots_that_its_card_counts_and_no_mode_stays(page, api):
    hits = api.get("search?q=blue&k=100").json()["hits"]
    having = {hit["shot"] for hit in hits if any(each["score"] for each in hit["concepts"])}
    assert 0 < len(having) < 60
    visit(page, "/?view=concepts")
    expect(page.locator("main")).not_to_contain_text(re.compile(r"\D0 shots"))
    page.get_by_label("Find a concept").fill("blue")
    expect(cards(page)).to_have_text([f"blue{len(having)} shots"])  # once, for both models
    cards(page).click()
    assert set(shown(page)) == having
    assert len(search(page, "a red wall")) == 60
    assert asked(page) == {"q": ["a red wall"]}

    assert set(visit(page, "/?q=blue&mode=concept")) == having
    button(page, "Pick all").click()
    expect(page.locator("#pick-count")).to_have_text(str(len(having)))
    button(page, "Show weaker matches").click()
    expect(cards(page).nth(len(having))).to_be_focused()


def test_several_models_are_chosen_and_only_ignored_words_are_marked(page, api):
    visit(page, "/?q=the red zebra")
    expect(page.locator("mark")).to_have_text(["zebra"])
    with page.expect_response(re.compile("/api/search")) as answered:
        button(page, "colours").click()
    assert [model["name"] for model in answered.value.json()["models"]] == ["paints"]
    button(page, "paints").click()  # the last one stays
    assert asked(page)["model"] == ["paints"]
    search(page, "zebra")
    expect(page.locator("main")).to_contain_text("paints knows none of the words, so the order")
    search(page, "hello")  # a subtitle
    expect(page.locator(".match")).to_have_count(1)
    expect(page.locator("main")).not_to_contain_text(re.compile("Ignored|knows none"))
    page.get_by_role("link", name="Status").click()
    expect(page.get_by_role("row", name="(default)")).to_have_count(2)


def test_a_video_is_chosen_by_any_part_of_its_name_within_the_chosen_folder(page):
    visit(page, "/?q=red")
    field, options = page.get_by_label("Only in a folder or video"), page.get_by_role("option")
    field.fill("ate.mp")
    expect(options).to_have_text(["late"])
    field.fill("rips")
    field.press("Enter")
    expect(page.locator(".chip.folder")).to_have_text("trips")
    field.click()
    expect(options).to_have_text(["odd", "trips/day one", "trips/sea"])
    field.fill("late")
    expect(page.locator(".suggestions .note")).to_have_text("None in the chosen folders")

    many = [{"id": f"take {number}", "title": None} for number in range(51)]
    page.route("**/api/videos?*", lambda route: route.fulfill(json=many))
    field.fill("take")
    expect(options).to_have_count(50)
    expect(page.get_by_text("There are more.")).to_be_in_viewport()


def test_concept_edits_can_be_undone_and_take_any_words(page):
    def add(words):
        page.get_by_label("Add a concept").fill(words)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: words in asked(page).get("add", []))

    visit(page, "/?q=red and blue")
    add("green")
    button(page, "Negate green").click()
    assert chips(page) == ["red", "blue", "not green"]
    button(page, "Restore green").click()
    assert chips(page) == ["red", "blue", "green"]
    add("reds")
    add("hedgehog")
    button(page, "Drop red").click()
    expect(page.get_by_text("Searched as: blue and green and hedgehog")).to_be_visible()
    assert chips(page) == ["blue", "green", "hedgehog", "red"]


def test_words_join_an_example_and_pasted_text_is_kept(page):
    def paste(selector, text):
        """Whether the browser would go on to put the text in."""
        return page.evaluate(PASTE, [selector, text, base64.b64encode(png("blue")).decode()])

    visit(page, "/")
    assert paste("#q", "a wall")
    assert not paste("#q", "/home/mine.png")
    expect(page.locator(".chip.picture")).to_be_visible()
    with page.expect_request(re.compile("search.*q=red")) as sent:
        search(page, "red")
    assert sent.value.method == "POST"
    paste("body", "a wall")
    expect(page.locator("#q")).to_have_value("a wall")
    assert asked(page).keys() == {"q", "picture"}

    visit(page, "/?like=late_1")
    search(page, "red")
    assert asked(page) == {"like": ["late_1"], "q": ["red"]}


def test_a_sequence_needs_its_first_shot(page):
    visit(page, "/")
    button(page, "A, then B").click()
    page.keyboard.type("yellow\n")
    expect(page.get_by_role("heading", name="Describe the first shot too")).to_be_visible()
    assert search(page, "blue")[:2] == ["trips/sea_1", "trips/sea_2"]


def test_the_page_recovers_from_failed_requests_and_says_why_signing_in_fails(page, archive):
    for route in ("state", "models", "search"):
        page.route(f"**/api/{route}?*", lambda route: route.abort(), times=1)
    page.goto("/?q=red")
    expect(page.locator(".notice")).to_contain_text("The server does not answer.")
    expect(cards(page)).to_have_count(60)

    with serving(archive.store, TOKEN) as url:
        page.goto(f"{url}/?q=red")
        page.route("**/api/session?*", lambda route: route.abort(), times=1)
        page.get_by_label("Token", exact=True).fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("The server does not answer.")
        page.keyboard.press("Enter")
        expect(cards(page)).to_have_count(60)
        page.close()
