"""A second look on the page."""

from playwright.sync_api import expect

from shotseek.web.judges import Judges
from tests.support.chat_server import chat_server
from tests.web.site import serving
from tests.web.test_page import asked, button, cards, shown


def test_first_results_show_at_once_and_are_then_put_in_a_new_order(page, archive):
    search, menu = "?q=red&video=trips/day one", page.get_by_label("Second look")
    page.goto(search)
    first = shown(page)
    expect(menu).to_be_hidden()
    with chat_server() as chat, serving(archive.store, judges=Judges(chat.model)) as url:
        chat.chance = lambda sentence, colours: 0.01 if "red" in colours else 0.99
        chat.instead = lambda body: (500, b"")
        chat.answering.clear()
        page.goto(url + search)
        menu.select_option(chat.name)
        status = page.locator(".second-look")
        expect(status).to_contain_text("is taking a second look")
        assert (shown(page), asked(page)["rerank"]) == (first, [chat.name])

        chat.answering.set()
        expect(status).to_contain_text("error 500, so the first order stands")
        assert shown(page) == first

        chat.instead = lambda body: None
        button(status, "Try again").click()
        expect(status).to_contain_text("took a second look at 3 shots")
        assert shown(page) == [*first[1:], first[0]]
        expect(cards(page).first).to_contain_text("Second look: 0.99")

        menu.select_option("")
        expect(status).to_have_count(0)
        assert shown(page) == first
