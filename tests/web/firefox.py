"""Drives Debian's Firefox over WebDriver BiDi, since Playwright drives only a build of its own."""

import itertools
import json
import os
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support.processes import wait_for

KEYS = {"Enter": "\ue007", "Shift": "\ue008", "Escape": "\ue00c", "Space": " ", "Home": "\ue011"}
KEYS |= {"ArrowRight": "\ue014", "ArrowDown": "\ue015"}
# It talks to nobody but the test's server.
SETTINGS = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.newtabpage.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.unified": False,
    "toolkit.telemetry.server": "",
    "dom.ipc.processPrelaunch.enabled": False,  # spare processes only cost time
}


class Tab:
    def __init__(self, socket):
        self._socket, self._numbers, self.faults = socket, itertools.count(), []
        self._ask("session.new", capabilities={})
        self._ask("session.subscribe", events=["log.entryAdded"])
        self._id = self._ask("browsingContext.getTree")["contexts"][0]["context"]

    def _ask(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            if message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, url):
        self._ask("browsingContext.navigate", context=self._id, url=url, wait="complete")

    def evaluate(self, script):
        options = {"target": {"context": self._id}, "awaitPromise": True}
        as_json = f"Promise.resolve({script}).then(JSON.stringify)"
        answer = self._ask("script.evaluate", expression=as_json, **options)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"].get("value", "null"))

    def wait_until(self, script):
        wait_for(lambda: self.evaluate(f"Boolean({script})"), script[-60:], seconds=60)

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._ask("input.performActions", context=self._id, actions=[source])

    def press(self, *chords):
        for chord in chords:
            keys = [KEYS.get(name, name) for name in chord.split("+")]
            downs = [{"type": "keyDown", "value": key} for key in keys]
            self._act("key", downs + [{"type": "keyUp", "value": key} for key in reversed(keys)])

    def click(self, selector):
        box = self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect()")
        x, y = int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2)
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])


@contextmanager
def firefox(program, profile):
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in SETTINGS.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    offline = {"HOME": str(profile), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    address = profile / "WebDriverBiDiServer.json"
    with subprocess.Popen([*command, "about:blank"], env=os.environ | offline) as process:
        try:
            wait_for(lambda: address.exists() and address.read_text(), "Firefox", seconds=120)
            port = json.loads(address.read_text())["ws_port"]
            options = {"proxy": None, "open_timeout": 120, "ping_interval": None}
            with connect(f"ws://127.0.0.1:{port}/session", **options) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
