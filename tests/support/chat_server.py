"""A stand-in for an OpenAI-compatible server, on loopback. Its model tells colours apart."""

import base64
import io
import json
import math
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import numpy as np
from PIL import Image

from tests.support.videos import COLOURS


def colour_of(jpeg):
    image = Image.open(io.BytesIO(jpeg))
    middle = np.array(image.getpixel((image.width // 2, image.height // 2)))
    return min(COLOURS, key=lambda name: np.abs(middle - COLOURS[name]).sum())


def completion(text, chances=None):
    """`chances` are those of the first token."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "logprobs": None}
    if chances:
        top = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
        first = max(top, key=lambda each: each["logprob"])
        choice["logprobs"] = {"content": [first | {"top_logprobs": top}]}
    return json.dumps({"object": "chat.completion", "choices": [choice]}).encode()


class Chat(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.name = f"eye-{uuid4().hex[:8]}"  # so that no other test's answers are in the cache
        self.model = f"{self.name}@http://127.0.0.1:{self.server_port}/v1"
        self.asked, self.answering = [], threading.Event()
        self.answering.set()
        # From the sentence and the pictures' colours to the chance of a yes.
        self.chance = lambda sentence, colours: 0.99 if colours[0] in sentence else 0.01
        self.instead = lambda body: None  # or a status and a body

    def handle_error(self, request, client_address):
        """A client that gave up has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        chat, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        *images, text = body["messages"][0]["content"]
        urls = [image["image_url"]["url"] for image in images]
        jpegs = [base64.b64decode(url.removeprefix("data:image/jpeg;base64,")) for url in urls]
        sentence, colours = text["text"].splitlines()[1], [*map(colour_of, jpegs)]
        key = self.headers["authorization"]
        seen = {"path": self.path, "key": key, "sentence": sentence, "jpegs": jpegs}
        chat.asked.append(body | seen)
        chat.answering.wait()
        yes = chat.chance(sentence, colours)
        chances = {"Yes": yes, "No": 1 - yes} if body.get("logprobs") else None
        usual = 200, completion("Yes." if yes > 0.5 else "No.", chances)
        status, answer = chat.instead(body) or usual
        self.send_response(status)
        self.send_header("location", "/elsewhere")
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *arguments):
        pass


@contextmanager
def chat_server():
    with Chat() as chat:
        threading.Thread(target=chat.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield chat
        finally:
            chat.answering.set()
            chat.shutdown()
