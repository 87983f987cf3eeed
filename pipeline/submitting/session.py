"""A login at a DRES server, which is renewed when it has expired.

The session's token goes in the address, so this uses urllib: httpx logs every address.
"""

import json
import re
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from threading import Lock
from typing import Any, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode, urlsplit

from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.submitting.results import DresError

WAIT_SECONDS = 15
MOST_BYTES = 10_000_000
MOST_LETTERS = 300  # of what DRES says


class Reply(NamedTuple):
    status: int
    content: Any


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """The password and the token go to the user's own address, and nowhere else."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def _address(url: str) -> str:
    """What is wrong with it is not repeated, since it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(url := url.strip())
        is_plain = re.fullmatch("[!-~]+", url) and not re.search("[@?#]", url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            return url.rstrip("/").removesuffix("/api/v2")
    raise InputError("DRES's address should look like https://HOST or http://HOST:8080, no more.")


class Session:
    def __init__(self, url: str, user: str, password: str) -> None:
        self.url, self.user, self._password = _address(url), user, password
        self._token: str | None = None
        self._logging_in = Lock()
        self._opener = urllib.request.build_opener(_NoRedirects)

    def _send(self, route: str, body: object, token: str | None) -> Reply:
        query = f"?{urlencode({'session': token})}" if token else ""
        request = urllib.request.Request(f"{self.url}/api/v2/{route}{query}")
        if body is not None:
            request.data = json.dumps(body).encode()
            request.add_header("Content-Type", "application/json")
        try:
            try:
                response = self._opener.open(request, timeout=WAIT_SECONDS)
            except HTTPError as refusal:
                response = refusal
            with response:
                status, content = response.status, response.read(MOST_BYTES)
        except URLError as error:  # before the request had been sent
            reason = getattr(error.reason, "strerror", None) or error.reason
            raise DresError(f"DRES cannot be reached at {self.url}: {reason}.") from None
        except (OSError, HTTPException):
            doubt = " It may have counted the submission." if route.startswith("submit") else ""
            raise DresError(f"DRES at {self.url} gave no answer.{doubt}") from None
        if 300 <= status < 400:
            raise DresError(f"{self.url} leads on to another address: set that one, as with https.")
        try:
            return Reply(status, json.loads(content))
        except (ValueError, RecursionError):
            raise self.not_understood(status) from None

    def not_understood(self, status: int) -> DresError:
        return DresError(f"{self.url} did not answer as DRES 2 does (status {status}).")

    def words(self, reply: Reply) -> str:
        """What DRES gave as its reason, with no secret in it."""
        said = reply.content.get("description") if isinstance(reply.content, dict) else None
        said = str(said or f"status {reply.status}")
        for secret in filter(None, (self._token, self._password)):
            said = said.replace(secret, "***")
        return said[:MOST_LETTERS].rstrip(".! ") + "."

    def _token_after(self, expired: str | None) -> str:
        """Threads that find the same token expired log in once."""
        with self._logging_in:
            if self._token is None or self._token == expired:
                self._token = self._log_in()
            return self._token

    def _log_in(self) -> str:
        reply = self._send("login", {"username": self.user, "password": self._password}, None)
        if reply.status == 401:
            raise DresError(f"DRES refused the login of {self.user}: check the name and password.")
        if reply.status != 200:
            raise DresError(f"DRES refused the login: {self.words(reply)}")
        token = reply.content.get("sessionId") if isinstance(reply.content, dict) else None
        if not (token and isinstance(token, str)):
            raise self.not_understood(reply.status)
        return token

    def ask(self, route: str, body: object = None) -> Reply:
        """With a body it is a POST. Only a request that was refused unread is sent again."""
        reply = self._send(route, body, token := self._token_after(None))
        if reply.status == 401:
            reply = self._send(route, body, self._token_after(token))
        if reply.status in (401, 403):
            raise DresError(f"DRES does not let {self.user} do this: it must be a participant.")
        return reply
