"""A stand-in for DRES on loopback. Its words and verdicts follow those of DRES 2."""

import json
import secrets
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

USER, PASSWORD = "team", "pässword of the team"
TASK = {"name": "KIS 1", "taskGroup": "KIS", "taskType": "Visual KIS", "duration": 300}


def evaluation(id_, name, status="ACTIVE"):
    rest = {"type": "SYNCHRONOUS", "templateId": "t", "teams": [USER], "taskTemplates": [TASK]}
    return {"id": id_, "name": name, "status": status, **rest}


def refusal(status, description):
    return status, {"status": False, "description": description}


class MockDres:
    def __init__(self):
        self.evaluations = [evaluation("e/1", "VBS"), evaluation("e0", "Last year", "TERMINATED")]
        self.target = None  # an item and milliseconds; with none, a judge decides
        self.instead = None  # the next submission's status and content
        self.sessions, self.tokens = set(), []  # those in force, and all that it has given
        self.exchanges, self.submitted = [], []

    def reply(self, route, query, body):
        if route == "login":
            if body != {"username": USER, "password": PASSWORD}:
                return refusal(401, "Invalid credentials. Please try again!")
            self.tokens.append(token := secrets.token_hex(16))
            self.sessions.add(token)
            return 200, {"id": "u", "username": USER, "role": "PARTICIPANT", "sessionId": token}
        if query.get("session") not in self.sessions:
            return refusal(401, "Unauthorized request!")
        if route == "client/evaluation/list":
            return 200, self.evaluations
        if route.startswith("client/evaluation/currentTask/"):
            return 200, TASK
        return self._judge(unquote(route.removeprefix("submit/")), body)

    def _judge(self, id_, body):
        if self.instead:
            instead, self.instead = self.instead, None
            return instead
        [answers] = body["answerSets"]
        [answer] = answers["answers"]
        if (id_, answer) in self.submitted:
            said = "Submission 5f0c was rejected by filter: Duplicate submission received."
            return refusal(412, said)
        self.submitted.append((id_, answer))
        if not self.target or "text" in answer:
            return 202, {"status": True, "submission": "INDETERMINATE", "description": "Wait."}
        item, start, end = self.target
        is_inside = start <= answer["start"] <= answer["end"] <= end
        verdict = "CORRECT" if answer["mediaItemName"] == item and is_inside else "WRONG"
        return 200, {"status": True, "submission": verdict, "description": "So it is."}


@contextmanager
def dres_server(monkeypatch):
    """With the variables set that name it."""
    dres = MockDres()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address, length = urlsplit(self.path), int(self.headers.get("content-length", 0))
            query, body = (
                dict(parse_qsl(address.query)),
                json.loads(self.rfile.read(length) or "null"),
            )
            status, content = dres.reply(address.path.removeprefix("/api/v2/"), query, body)
            asked = {"method": self.command, "path": address.path, "query": query, "body": body}
            told = {"type": self.headers["content-type"], "status": status, "content": content}
            dres.exchanges.append(SimpleNamespace(**asked, **told))
            if status is None:
                return  # it hangs up
            self.send_response(status)
            self.send_header("location", f"{dres.url}/api/v2/elsewhere")
            self.end_headers()
            self.wfile.write(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        dres.url = f"http://127.0.0.1:{server.server_port}"
        settings = {"URL": dres.url, "USER": USER, "PASSWORD": PASSWORD}
        for name, value in settings.items():
            monkeypatch.setenv(f"SHOTSEEK_DRES_{name}", value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield dres
        finally:
            server.shutdown()
