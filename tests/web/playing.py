"""What the player shows. A test video's frames show their numbers, so it is checked by them."""

from urllib.parse import urlsplit

from playwright.sync_api import TimeoutError

from tests.support.videos import BARS

FRAME_NUMBER = f"""picture => {{
    const canvas = new OffscreenCanvas({BARS * 10}, 100).getContext("2d");
    canvas.drawImage(picture, 0, 0, {BARS * 10}, 100);
    const bit = (at) => (canvas.getImageData(at * 10 + 5, 5, 1, 1).data[1] > 128) << at;
    return [...Array({BARS}).keys()].reduce((sum, at) => sum + bit(at), 0);
}}"""
VIDEO = 'document.querySelector("#player video")'
SCREEN = 'document.querySelector("#player.ready canvas")'
IN_VIEW = f"({SCREEN} ? ({FRAME_NUMBER})({SCREEN}) : NaN)"
RESTS = f"({VIDEO}.paused && !{VIDEO}.seeking)"
# The page's scripts stand still from the middle of frames 25-49 until the video has run past them.
# Each frame that is drawn is noted until the player rests.
STALL_AND_WATCH = f"""() => new Promise((resolve) => {{
    const seen = [];
    let reached = 0;
    function look() {{
        seen.push({IN_VIEW});
        if (!reached && !{VIDEO}.paused && seen.at(-1) >= 25 && seen.at(-1) < 45) {{
            for (const until = performance.now() + 1400; performance.now() < until; );
            reached = ({FRAME_NUMBER})({VIDEO});
        }}
        if ({RESTS} && seen.at(-1) === 49) resolve([reached, Math.max(...seen.filter(Boolean))]);
        else requestAnimationFrame(look);
    }}
    document.querySelector("#replay").click();
    requestAnimationFrame(look);
}})"""


def shows(page, condition):
    """Waits until the number `n` of the frame in view meets it."""
    try:
        page.wait_for_function(f"() => (n => {condition})({IN_VIEW})", polling=30)
    except TimeoutError as error:
        facts = "{n, paused: v.paused, seeking: v.seeking, at: v.currentTime, src: v.src}"
        error.add_note(str(page.evaluate(f"((n, v) => ({facts}))({IN_VIEW}, {VIDEO})")))
        raise


def rests_on(page, frame):
    shows(page, f"{RESTS} && n === {frame}")


def assert_plays(page, route, first, last):
    """The shot ends on its last frame, and Home shows its first."""
    rests_on(page, last)
    page.locator("#viewer").press("Home")
    rests_on(page, first)
    assert urlsplit(page.evaluate(f"{VIDEO}.src")).path == route
