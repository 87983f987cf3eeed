"""Who may ask, and what a browser may do with the answers."""

import hashlib
import hmac
import ipaddress
import re

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shotseek.pipeline.common.errors import InputError
from shotseek.web.answers import refusal

SHORTEST_TOKEN = 16
HEALTH = "/api/health"  # says nothing of the store, so a monitor needs no token
HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "private, no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Token:
    """A program sends it as a bearer token. `<img>` and `<video>` cannot, so they use a cookie."""

    def __init__(self, text: str) -> None:
        if len(text) < SHORTEST_TOKEN or not re.fullmatch("[!-~]+", text):
            raise InputError(
                f"A token needs {SHORTEST_TOKEN} or more ASCII characters and no space: "
                "`openssl rand -hex 16` makes one."
            )
        self._text = text
        # A host's ports share their cookies, so each token has a name of its own.
        digest = hmac.new(text.encode(), b"cookie", hashlib.sha256).hexdigest()
        self._cookie_name, self._cookie = f"shotseek-{digest[:8]}", digest[8:]

    def is_in(self, request: HTTPConnection) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return hmac.compare_digest(given.strip().encode(), self._text.encode())
        cookie = request.cookies.get(self._cookie_name, "")
        return hmac.compare_digest(cookie.encode(), self._cookie.encode())

    def set_cookie(self, response: Response, request: HTTPConnection) -> None:
        # Behind a proxy, only the browser is sure to know that it speaks HTTPS.
        origin = request.headers.get("origin", "")
        secure = request.url.scheme == "https" or origin.startswith("https://")
        response.set_cookie(
            self._cookie_name, self._cookie, httponly=True, samesite="strict", secure=secure
        )


def _names_loopback(host_header: str) -> bool:
    match = re.fullmatch(r"(?:\[([^\]]+)\]|([^:]+))(?::\d+)?", host_header)
    return match is not None and is_loopback(match[1] or match[2])


def _is_from_another_site(request: HTTPConnection) -> bool:
    # Browsers send this only to loopback and over HTTPS. Elsewhere the cookie is SameSite.
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


class Guard:
    """The page's own files hold nothing of the store, so any site may link to a search."""

    def __init__(self, app: ASGIApp, token: Token | None) -> None:
        self._app, self._token = app, token

    def _refusal(self, request: HTTPConnection) -> Response | None:
        # Another site can point its own name at 127.0.0.1. It cannot come by the token.
        if not self._token and not _names_loopback(request.headers.get("host", "")):
            return refusal(
                403, "Ask for this server as localhost, or start it with SHOTSEEK_TOKEN set."
            )
        path = request.scope["path"]
        if not path.startswith("/api/"):
            return None
        if _is_from_another_site(request):
            return refusal(403, "Requests from other sites are refused.")
        if self._token and path != HEALTH and not self._token.is_in(request):
            return refusal(401, "This server needs its token.", {"www-authenticate": "Bearer"})
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._refusal(HTTPConnection(scope)) or self._app
        await answer(scope, receive, send_with_headers)
