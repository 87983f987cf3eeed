import http.client
import json

import httpx
import pytest

from shotseek.web.app import MOST_UPLOAD_BYTES
from shotseek.web.exporting import MOST_BYTES
from tests.web.site import TOKEN, serving


@pytest.fixture(scope="module")
def locked(archive):
    with serving(archive.store, TOKEN) as url:
        yield url


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost:8321", "LOCALHOST", "127.0.0.1:1", "[::1]:8321")),
        *((host, 403) for host in ("example.test", "127.0.0.1.example.test", "localhost:1@a.test")),
    ],
)
def test_with_no_token_only_loopbacks_names_are_answered(api, site, host, status):
    for url in ("status", f"{site}/"):
        assert api.get(url, headers={"host": host}).status_code == status


def test_other_sites_may_link_to_the_page_but_not_use_the_api(api, site):
    for headers in (
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},  # another port
        {"origin": "http://example.test"},
        {"origin": "null"},
    ):
        assert api.get("thumbnail?shot=late_1", headers=headers).status_code == 403
        assert api.post("export", json={}, headers=headers).status_code == 403
        assert api.get(f"{site}/?q=red", headers=headers).status_code == 200
    assert api.get("status", headers={"origin": site}).status_code == 200


def test_every_answer_carries_the_content_policy(api, site):
    for url in (f"{site}/", f"{site}/nothing", "search?q=red", "search", "video?shot=long_1"):
        headers = api.get(url).headers
        assert "default-src 'none'; script-src 'self';" in headers["content-security-policy"]
        assert headers["x-content-type-options"] == "nosniff"


def test_every_route_but_health_needs_the_token(locked):
    with httpx.Client(
        base_url=locked, trust_env=False, timeout=120, headers={"host": "archive.test"}
    ) as client:
        bearer = {"authorization": f"Bearer {TOKEN}"}
        paths = client.get("/api/openapi.json", headers=bearer).json()["paths"]
        routes = [(method, path) for path in [*paths] for method in paths[path]]
        for wrong in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é"):
            headers = {"authorization": wrong.encode()}
            answered = [r for r in routes if client.request(*r, headers=headers).status_code != 401]
            assert answered == [("get", "/api/health")]
        assert client.get(f"/api/status?token={TOKEN}").status_code == 401
        assert client.get("/api/status", headers=bearer).json()["videos"] == 6


def test_a_cookie_stands_for_the_token_without_holding_it(locked):
    with httpx.Client(base_url=f"{locked}/api", trust_env=False, timeout=120) as client:
        cookie = client.post("session", headers={"authorization": f"Bearer {TOKEN}"})
        given, *flags = cookie.headers["set-cookie"].split("; ")
        assert {"HttpOnly", "SameSite=strict"} <= set(flags)
        assert TOKEN not in given
        assert client.get("thumbnail?shot=late_1").status_code == 200
        assert (
            client.get("thumbnail?shot=late_1", headers={"cookie": given[:-1]}).status_code == 401
        )


def too_large(limit):
    return {"detail": f"The request's body is larger than the limit of {limit // 10**6} MB."}


each_upload = pytest.mark.parametrize(
    ("route", "limit"), [("search", MOST_UPLOAD_BYTES), ("export", MOST_BYTES)]
)


@each_upload
def test_a_large_upload_is_refused_before_it_is_sent(site, route, limit):
    connection = http.client.HTTPConnection(site.removeprefix("http://"), timeout=120)
    connection.request("POST", f"/api/{route}", headers={"content-length": limit + 1})
    response = connection.getresponse()
    assert (response.status, json.load(response)) == (413, too_large(limit))
    connection.close()


@each_upload
def test_an_upload_of_unstated_length_is_cut_off(api, route, limit):
    response = api.post(route, content=(bytes(10**6) for _ in range(limit // 10**6 + 1)))
    assert (response.status_code, response.json()) == (413, too_large(limit))


@pytest.mark.parametrize("route", ["video?shot=late_1", "preview?shot=late_1", "../icon.svg"])
def test_a_bad_range_is_refused_in_json(api, ffmpeg, route):
    size = len(api.get(route).content)
    beyond = api.get(route, headers={"range": f"bytes={size}-"})
    assert (beyond.status_code, beyond.headers["content-range"]) == (416, f"bytes */{size}")
    assert "beyond the file's end" in beyond.json()["detail"]
    for malformed in ("nonsense", "bytes=9-1", "bytes=a-b"):
        response = api.get(route, headers={"range": malformed})
        assert (response.status_code, "bytes=0-1023" in response.json()["detail"]) == (400, True)


def test_concepts_come_in_pages_and_a_name_has_a_limit(api):
    whole = api.get("concepts").json()["concepts"]
    pages = [
        api.get(f"concepts?limit=5&offset={offset}").json()["concepts"]
        for offset in range(0, len(whole) + 5, 5)
    ]
    assert (len(pages[0]), pages[-1]) == (5, [])
    assert [concept for page in pages for concept in page] == whole
    named = api.get("concepts?name=red&name=blue").json()["concepts"]
    assert api.get("concepts?name=red&name=blue&offset=1").json()["concepts"] == named[1:]
    for name, said in (("red " * 51, "200 characters, not 204"), ("zebra", "holds 'zebra'")):
        refused = api.get("concepts", params={"name": ["red", name]})
        assert (refused.status_code, said in refused.json()["detail"]) == (400, True)
