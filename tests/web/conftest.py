import os
import shutil
from types import SimpleNamespace

import httpx
import pytest

from shotseek.pipeline.indexing.worker import text_readers
from tests.support import listener
from tests.support.runs import run_index, unpack_release
from tests.web.site import serving, write_talks, write_videos

WAIT_MS = 60_000
# Shots of one colour are copies of each other, and most tests count on seeing them all.
KEEP_COPIES_APART = 'if (location.host && !localStorage.distinct) localStorage.distinct = "false"'
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


def program(name):
    if not (path := shutil.which(name)):
        give_up = pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip
        give_up(f"needs {name} on PATH")
    return path


@pytest.fixture(scope="session")
def ffmpeg():
    return program("ffmpeg")


@pytest.fixture(scope="session")
def archive(tmp_path_factory, weights):
    """Videos of plain colours, and two small models that know the colours' names."""
    folder = tmp_path_factory.mktemp("archive")
    colours = unpack_release("format-1", folder / "release") / "colours"
    models = [str(colours), str(shutil.copytree(colours, folder / "paints"))]
    videos, store = write_videos(folder / "videos"), folder / "store"
    run_index(videos, store, models=models, weights=str(weights()))
    return SimpleNamespace(videos=videos, store=store)


@pytest.fixture(scope="session")
def talks(tmp_path_factory, weights, ffmpeg):
    """A store with subtitles and facts. A stand-in reads "hello from NAME" on every screen."""
    folder = tmp_path_factory.mktemp("talks")
    model = unpack_release("format-1", folder / "release") / "colours"
    options = {"models": [model], "weights": weights(), "screen_text": True}
    with pytest.MonkeyPatch.context() as patch:
        stand_ins = dict.fromkeys(text_readers.READERS, listener.__name__)
        patch.setattr(text_readers, "READERS", stand_ins)
        run_index(write_talks(folder / "videos"), folder / "store", **options)
    return folder / "store"


@pytest.fixture(autouse=True)
def _no_collections(request):
    """The stores are shared, and what one test picks must not be the next one's."""
    stores = {"archive": lambda archive: archive.store, "talks": lambda store: store}
    for name in stores.keys() & set(request.fixturenames):
        store = stores[name](request.getfixturevalue(name))
        shutil.rmtree(store / "work/collections", ignore_errors=True)


@pytest.fixture(scope="module")
def talks_site(talks):
    with serving(talks) as url:
        yield url


@pytest.fixture(scope="module")
def site(archive):
    with serving(archive.store) as url:
        yield url


@pytest.fixture
def api(site):
    with httpx.Client(base_url=f"{site}/api", trust_env=False, timeout=120) as client:
        yield client


@pytest.fixture
def offline(archive):
    away = archive.videos.rename(archive.videos.with_name("unplugged"))
    yield
    away.rename(archive.videos)


@pytest.fixture(scope="module")  # while Playwright runs, this thread can start no event loop
def browser(ffmpeg):
    from playwright.sync_api import expect, sync_playwright

    path = program("chromium")
    expect.set_options(timeout=WAIT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, site):
    """A test fails too if a script does, the content policy is broken, or another host is asked."""
    faults = []
    with browser.new_context(base_url=site, viewport={"width": 1000, "height": 800}) as context:
        context.set_default_timeout(WAIT_MS)
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        context.on("request", lambda r: "//127.0.0.1:" in r.url or faults.append(r.url))
        context.add_init_script(KEEP_COPIES_APART)
        yield context.new_page()
    assert faults == []
