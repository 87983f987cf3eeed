from tests.web.conftest import program
from tests.web.firefox import firefox
from tests.web.playing import IN_VIEW, RESTS, STALL_AND_WATCH, VIDEO

FIRST_CARD = 'document.querySelector("main .card > a")?.dataset.shot'
PICKED = 'document.querySelector("#pick-count").textContent'


def test_firefox_searches_plays_and_picks(site, ffmpeg, tmp_path):
    with firefox(program("firefox-esr"), tmp_path) as tab:

        def rests_on(frame):
            tab.wait_until(f"{RESTS} && {IN_VIEW} === {frame}")

        tab.goto(f"{site}/?folder=trips")
        tab.wait_until('document.querySelector(".archive .card")')
        tab.press("/", *"green", "Enter")
        tab.wait_until(f'{FIRST_CARD} === "trips/day one_2"')
        tab.press("ArrowDown", "Enter")
        rests_on(49)
        assert "/api/video?" in tab.evaluate(f"{VIDEO}.src")
        assert tab.evaluate(f"({STALL_AND_WATCH})()")[1] == 49
        tab.press("Home", "Shift+ArrowRight")
        rests_on(26)
        tab.click("#details [data-pick]")
        tab.wait_until(f'{PICKED} === "1"')
        tab.press("Space")  # which plays, and does not press Pick again
        rests_on(49)
        tab.press("Space")
        rests_on(74)
        tab.press("Escape")

        tab.goto(f"{site}/?view=video:trips/sea&q=blue")
        tab.wait_until('document.querySelector(".chart .scores")')
        tab.click("main .card > a")
        rests_on(124)
        assert "/api/preview?" in tab.evaluate(f"{VIDEO}.src")
        tab.press("p", "Shift+ArrowRight")
        rests_on(125)
        tab.wait_until(f'{PICKED} === "2"')
        assert tab.faults == []
