"""Examples, saved concepts, weak hits and copies on the page."""

import json
import re

from playwright.sync_api import expect

from tests.web.test_page import asked, button, card, cards, search, shown, visit


def ids(references):
    return [reference.partition("@")[0] for reference in references]


def examples(page, kind):
    return ids(asked(page)[kind])


def test_feedback_keeps_the_query_and_can_be_saved_used_and_deleted(page, api):
    first = visit(page, "/?q=red")
    cards(page).nth(1).press("x")
    after = shown(page)
    assert first[1] not in after
    expect(card(page, after[1])).to_be_focused()  # in the same place, for the next key
    card(page, "late_1").hover()
    button(card(page, "late_1").locator(".."), "More like this (m)").click()
    assert shown(page).index("late_1") < after.index("late_1")
    card(page, "trips/day one_2").click()
    button(page.locator("#details"), "More like this").click()
    page.reload()
    expect(page.locator(".chip.like")).to_have_text(["Like late_1", "Like trips/day one_2"])
    assert (asked(page)["q"], examples(page, "unlike")) == (["red"], [first[1]])
    button(page, "Remove Like late_1").click()
    assert examples(page, "like") == ["trips/day one_2"]

    name = "Grandma's <b>/ lawn?"
    button(page, "Save as a concept").click()
    page.keyboard.type("the\n")
    expect(page.get_by_role("alert")).to_contain_text("needs more than small words")
    page.get_by_label("Name", exact=True).fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Saved.")
    [saved] = api.get("saved-concepts").json()
    assert (saved["name"], saved["query"]) == (name, "red")
    assert ids(saved["like"] + saved["unlike"]) == ["trips/day one_2", first[1]]

    button(page, "Clear examples").click()
    page.locator("#q").fill("grand")
    page.get_by_role("option", name=name).click()
    expect(page.locator(".chip.saved")).to_have_text(f"Saved concept: {name}")
    expect(page.locator("main")).not_to_contain_text(re.compile("Ignored|knows none"))
    page.get_by_role("link", name="Concepts", exact=True).click()
    expect(page.locator(".card.saved")).to_have_text(f"{name}red · 2 examples")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, f"Delete {name}").press("Enter")
    expect(page.locator(".card.saved")).to_have_count(0)
    assert api.get("saved-concepts").json() == []


def test_weak_hits_wait_behind_a_button_and_the_page_says_when_nothing_fits(page):
    def with_confidences(route):
        """The toy models can tell none."""
        found = (response := route.fetch()).json()
        sure = [0.9, 0.499, 0.5] if "q=red" in route.request.url else []
        for rank, hit in enumerate(found["hits"]):
            hit["confidence"] = sure[rank] if rank < len(sure) else 0.1
        route.fulfill(response=response, body=json.dumps(found | {"nothing_matches": not sure}))

    page.route(re.compile("/api/search.*offset=0"), with_confidences)
    visit(page, "/?q=red")
    expect(page.locator(".card .confidence")).to_have_text(["0.90", "0.50"])
    expect(page.locator(".count")).to_have_text("2 shots")
    button(page, "Pick all").click()
    expect(page.locator("#pick-count")).to_have_text("2")
    button(page, "Show weaker matches").press("Enter")
    expect(cards(page).nth(1)).to_be_focused()
    expect(cards(page).nth(1).locator(".weak")).to_have_text("0.49")
    page.keyboard.press("x")
    assert len(shown(page)) == 60  # they stay while the search is refined

    assert search(page, "blue") == []
    expect(page.get_by_role("heading", name="Nothing fits well")).to_be_visible()
    expect(button(page, "Pick all")).to_be_hidden()
    button(page, "Show the closest shots").click()
    cards(page).last.scroll_into_view_if_needed()
    expect(cards(page)).to_have_count(72)  # all but the unliked shot


def test_copies_fold_by_default_and_can_be_seen_on_a_phone(browser, site, api):
    hits = api.get("search?q=red&distinct=true&k=60").json()["hits"]
    heads, copies = [hit["shot"] for hit in hits], hits[0]["copies"]
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    with browser.new_context(base_url=site, **phone) as context:
        page = context.new_page()
        assert visit(page, "/?q=red") == heads
        count = f"{len(heads)} shots and {73 - len(heads)} copies"
        expect(page.locator(".count")).to_have_text(count)
        page.locator(".copies").first.tap()
        expect(page.locator(".card.copy")).to_have_count(len(copies))
        assert shown(page) == [heads[0], *copies, *heads[1:]]
        cards(page).first.press("c")
        assert shown(page) == heads
        button(page, "Not this (x)").first.tap()
        assert examples(page, "unlike") == heads[:1]
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        button(page, "Fold copies").tap()
        assert (len(shown(page)), asked(page)["distinct"]) == (60, ["false"])
        assert len(visit(page, "/?q=blue")) == 60  # the choice is remembered


def test_a_group_a_video_and_a_concept_show_the_shots_that_they_count(page):
    page.add_init_script('localStorage.distinct = "true"')
    assert len(visit(page, "/?q=white&distinct=true")) < 20
    button(page, "Group by video").click()
    page.get_by_role("link", name="6 of 64 shots").click()
    assert len(shown(page)) == 60
    button(page, "Fold copies").click()
    assert len(shown(page)) < 20
    page.keyboard.press("2")
    page.get_by_label("Find a concept").fill("blue")
    count = cards(page).locator(".facts").inner_text()
    cards(page).click()
    expect(page.locator(".count")).to_have_text(count)


def test_a_held_key_acts_once_and_back_returns_the_focus(page):
    first = visit(page, "/?q=red")
    cards(page).nth(1).focus()
    for _ in range(2):
        page.keyboard.down("x")
        shown(page)
    page.keyboard.up("x")
    assert examples(page, "unlike") == [first[1]]
    page.go_back()
    expect(card(page, first[1])).to_be_focused()
    page.set_viewport_size({"width": 800, "height": 400})
    page.keyboard.press("?")
    expect(page.get_by_role("heading", name="Keys")).to_be_in_viewport()
