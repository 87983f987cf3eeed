"""A vision-language model behind an OpenAI-compatible address, as Ollama and vLLM offer."""

import base64
import json
import math
import os
import re
import ssl
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import httpx

from shotseek.pipeline.common.digests import fingerprint
from shotseek.pipeline.common.errors import InputError
from shotseek.pipeline.common.progress import log
from shotseek.pipeline.judges.judge import WORDING, Judge, JudgeFailed, question

# Our own name, so that a key that is meant for one service is never sent to another.
KEY = "SHOTSEEK_RERANK_KEY"
ROUTE = "/chat/completions"
BRIEFLY = {"max_tokens": 4, "temperature": 0, "logprobs": True, "top_logprobs": 5}
MOST_BYTES = 4_000_000  # of an answer
THOUGHTS = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)


class _Refused(JudgeFailed):
    """The server did not like the request itself."""


class RemoteJudge(Judge):
    at_once = 4

    def __init__(self, model: str, address: str) -> None:
        try:
            url = httpx.URL(address)
        except httpx.InvalidURL:
            url = httpx.URL()
        if not url.host:
            raise InputError(f"The address of {model} should look like http://localhost:11434/v1.")
        path = url.path.rstrip("/").removesuffix(ROUTE) or "/v1"
        self._model, self._url = model, url.copy_with(path=path + ROUTE)
        self._is_brief = True  # until it turns out to refuse that, or to think before it answers

    @property
    def id(self) -> str:
        return fingerprint([self._model, str(self._url), WORDING])

    @cached_property
    def _client(self) -> httpx.Client:
        """Pictures go to that address alone: through no proxy, and after no redirect."""
        return httpx.Client(trust_env=False, verify=ssl.create_default_context())

    def load(self) -> None:
        _ = self._client

    def score(self, jpegs: Sequence[bytes], sentence: str, deadline: float) -> float:
        urls = (f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" for jpeg in jpegs)
        content = [
            *({"type": "image_url", "image_url": {"url": url}} for url in urls),
            {"type": "text", "text": question(sentence, len(jpegs))},
        ]
        body = {"model": self._model, "messages": [{"role": "user", "content": content}]}
        if self._is_brief:
            try:
                if (answer := probability_of_yes(self._post(body | BRIEFLY, deadline))) is not None:
                    return answer
            except _Refused:
                pass
        if (answer := probability_of_yes(self._post(body, deadline))) is None:
            raise JudgeFailed("answered neither yes nor no")
        self._is_brief = False
        return answer

    def _post(self, body: dict[str, Any], deadline: float) -> bytes:
        key = os.environ.get(KEY, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise JudgeFailed(f"was not asked, since {KEY} holds more than a key")
        headers, received = {"authorization": f"Bearer {key}"} if key else {}, b""
        seconds = max(deadline - time.monotonic(), 0.001)
        try:
            with self._client.stream(
                "POST", self._url, json=body, headers=headers, timeout=seconds
            ) as response:
                for chunk in response.iter_bytes():
                    received += chunk
                    if time.monotonic() > deadline:  # the timeout holds only for each read
                        raise TimeoutError
                    if len(received) > MOST_BYTES:
                        raise JudgeFailed(f"answered with more than {MOST_BYTES // 10**6} MB")
        except httpx.TimeoutException:
            raise TimeoutError from None
        except httpx.HTTPError as error:
            raise JudgeFailed(f"could not be reached ({type(error).__name__})") from None
        if response.is_success:
            return received
        said = received.decode(errors="replace").replace(key or "\0", "...")[:300]
        log.info("%s answered with error %d: %r", self._model, response.status_code, said)
        hint = f" (its key is read from {KEY})" if response.status_code in (401, 403) else ""
        kind = _Refused if response.status_code in (400, 422) else JudgeFailed
        raise kind(f"answered with error {response.status_code}{hint}")


def probability_of_yes(completion: bytes) -> float | None:
    """By the log-probabilities where there are any, and else 1 or 0 by the words."""
    try:
        choice = json.loads(completion)["choices"][0]
        text = THOUGHTS.sub("", said := choice["message"].get("content") or "")
        tokens = (choice.get("logprobs") or {}).get("content") or []
        # After thoughts, the first tokens are not the answer's.
        first = next((each for each in tokens if _word(each["token"])), None)
        if first and text == said and _word(first["token"]) in ("yes", "no"):
            chances = {"yes": 0.0, "no": 0.0}
            for each in first.get("top_logprobs") or [first]:
                if (word := _word(each["token"])) in chances:
                    chances[word] += math.exp(min(each["logprob"], 0))
            if (total := sum(chances.values())) > 0:
                return chances["yes"] / total
        found = re.search(r"\b(yes|no)\b", text.lower())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise JudgeFailed("answered with something that is no chat completion") from None
    return float(found[1] == "yes") if found else None


def _word(token: str) -> str:
    """Some servers show a space as their tokenizer does."""
    return re.sub(r"[\W_ĠĊ]", "", token).lower()
