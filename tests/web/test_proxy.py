"""A server with a token, behind a proxy that speaks HTTPS."""

import ssl
import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
import trustme

from tests.web.playing import assert_plays
from tests.web.site import TOKEN, serving

AUTHORITY = trustme.CA()
BEARER = {"authorization": f"Bearer {TOKEN}"}


@contextmanager
def proxy_to(url):
    """It passes on Host, as the manual asks, and says nothing of itself in further headers."""

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            with closing(HTTPConnection(url.removeprefix("http://"))) as server:
                server.request(self.command, self.path, body, dict(self.headers))
                answer = server.getresponse()
                self.send_response_only(answer.status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.send_header("connection", "close")
                self.end_headers()
                self.wfile.write(answer.read())

        def handle(self):
            with suppress(OSError):  # a browser hangs up when it likes
                super().handle()

        do_GET = do_POST = forward

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    AUTHORITY.issue_cert("127.0.0.1").configure_cert(context)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy:
        lazily = {"server_side": True, "do_handshake_on_connect": False}  # in each request's thread
        proxy.socket = context.wrap_socket(proxy.socket, **lazily)
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        try:
            yield f"https://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


def client_of(url):
    AUTHORITY.configure_trust(context := ssl.create_default_context())
    return httpx.Client(base_url=f"{url}/api", verify=context, trust_env=False, timeout=120)


@pytest.fixture(scope="module")
def proxied(archive):
    with serving(archive.store, TOKEN) as url, proxy_to(url) as secure:
        yield secure


def test_a_browser_signs_in_gets_a_secure_cookie_and_plays_by_range(browser, proxied):
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(60_000)
        (page := context.new_page()).goto(f"{proxied}/?shot=trips/day one_2")
        page.get_by_label("Token", exact=True).fill(TOKEN)
        with page.expect_response("**/api/video?*") as video:
            page.keyboard.press("Enter")
        assert video.value.status == 206
        assert_plays(page, "/api/video", 25, 49)
        [cookie] = context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Strict")
        assert TOKEN not in cookie["value"]


def test_the_proxys_own_name_is_accepted_and_other_sites_are_not(proxied, archive):
    own = {"host": "videos.example:8443", "origin": "https://videos.example:8443"}
    with client_of(proxied) as api:
        assert api.get("status", headers=own).status_code == 401
        assert api.get("status", headers=own | BEARER).status_code == 200
        for other in ({"origin": "https://other.example"}, {"sec-fetch-site": "same-site"}):
            assert api.post("session", headers=own | BEARER | other).status_code == 403
        part = api.get("video?shot=late_1", headers=BEARER | {"range": "bytes=100-199"})
        whole = (archive.videos / "late.mp4").read_bytes()
        assert (part.status_code, part.content) == (206, whole[100:200])


def test_a_server_with_no_token_refuses_the_proxys_name(site):
    with proxy_to(site) as secure, client_of(secure) as api:
        refused = api.get("status", headers={"host": "videos.example"})
        assert (refused.status_code, "SHOTSEEK_TOKEN" in refused.text) == (403, True)
