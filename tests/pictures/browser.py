"""Headless Chromium, driven over a pipe by its DevTools protocol. It is cut off from the network."""

import json
import os
import select
import subprocess
from itertools import count

FLAGS = [
    "--headless",
    "--no-sandbox",  # The sandbox refuses to run as root, as in a container.
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
    "--window-size=1000,2000",
]


class Browser:
    def __init__(self, program, profile):
        wired = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]  # It listens on 3 and speaks on 4.
        command = [*wired, program, *FLAGS, f"--user-data-dir={profile}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.events, self._heard, self._ids, self._session = [], b"", count(1), {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def _next(self):
        while b"\0" not in self._heard:
            assert select.select([self.process.stdout], [], [], 120)[0], "Chromium doesn't answer."
            data = os.read(self.process.stdout.fileno(), 1 << 20)
            assert data, "Chromium has stopped."
            self._heard += data
        message, _, self._heard = self._heard.partition(b"\0")
        self.events.append(json.loads(message))
        assert self.events[-1].get("method") != "Page.javascriptDialogOpening"
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._next()).get("id") != request["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._next()

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def click(self, selector, share=0.5):
        """With the mouse, at a share of the element's width."""
        element = f"document.querySelector({selector!r})"
        box = self.value(f"{element}.scrollIntoView({{block: 'center'}}), {element}.getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def complaints(self):
        """Errors of scripts, whatever the page's policy blocked, and every request for more than the page itself."""
        urls = [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")[1:]]
        fetched = [url for url in urls if not url.startswith("data:")]
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded") + fetched

    def close(self):
        self.process.stdin.close()  # It then leaves by itself.
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self.process.stdout.close()
