"""The official Inspector's web interface as a contestant, in headless Chromium.

The DevTools protocol is spoken directly and none of its monitors is enabled, so the driving costs the page
next to nothing. The profile lasts from one launch to the next, as a user's does.
"""

import json
import os
import socket
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from tests.benchmarks import peers
from tests.benchmarks.lab import WINDOW_SIZE, BenchmarkError, check, megabytes

_PAGE_SCRIPT = Path(__file__).with_name("page.js").read_text()
_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--disable-extensions"),
    *("--remote-debugging-pipe", "--password-store=basic", "--window-size={},{}".format(*WINDOW_SIZE)),
    # The page waits for fonts from the internet. This way it is refused at once.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
# Chromium takes the protocol on descriptors 3 and 4.
_REWIRED = ("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh")
_BROWSER_SETTLES_SECONDS = 2


class Tab:
    def __init__(self, browser):
        self.browser = browser
        self._session, self._unread, self._calls = {}, b"", 0

    def attach(self):
        pages = []
        while not pages:
            time.sleep(0.005)
            pages = [each for each in self.call("Target.getTargets")["targetInfos"] if each["type"] == "page"]
        self._session = self.call("Target.attachToTarget", targetId=pages[0]["targetId"], flatten=True)

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params} | self._session
        os.write(self.browser.stdin.fileno(), json.dumps(request).encode() + b"\0")
        while (message := self._read()).get("id") != self._calls:
            pass
        check("error" not in message, f"Chromium refused {method}: {message.get('error')}")
        return message["result"]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        check("exceptionDetails" not in answer, f"The Inspector's page failed: {answer['result']}")
        return answer["result"].get("value")

    def close_browser(self):
        """Lets it save its caches."""
        self.browser.stdin.close()
        self.browser.wait()

    def _read(self):
        while b"\0" not in self._unread:
            chunk = self.browser.stdout.read1()
            check(chunk, "Chromium ended, or the Inspector's page never showed what was awaited.")
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


class Window:
    def __init__(self, tab, backend, began):
        self._tab, self._backend, self._began = tab, backend, began
        self._tools = []

    def launch_seconds(self, tools):
        self._tools = tools
        self._tab.evaluate(f"{_PAGE_SCRIPT}; showTools({len(tools)})")
        return time.monotonic() - self._began

    def memory_after(self, seconds):
        self._tab.evaluate("idle()")
        time.sleep(seconds)
        return megabytes(self._backend, self._tab.browser)

    def filter_seconds(self, texts):
        self._tab.evaluate("filterField().focus()")
        times = []
        for before, text in zip(["", *texts], texts, strict=False):
            # It searches names and titles, for the text as a whole.
            count = sum(text in f"{tool['name']}\n{tool.get('title', '')}".lower() for tool in self._tools)
            shown = f"filterField().value === {json.dumps(text)} && rows().length === {count}"
            key = {"text": text[-1]} if len(text) > len(before) else {"windowsVirtualKeyCode": 8}
            times.append(self._time("keydown", shown, "Input.dispatchKeyEvent", ("keyDown", "keyUp"), key))
        return times

    def select_seconds(self, _number, tool):
        """It sorts its list, so the row is found by name."""
        place = self._tab.evaluate(f"reveal(rowNamed({json.dumps(tool['name'])}))")
        click = place | {"button": "left", "clickCount": 1}
        shown = f"preview()?.textContent.includes({json.dumps(tool.get('title', tool['name']))})"
        # It selects when the button comes up, so its time starts there.
        return self._time(
            "mouseup", shown, "Input.dispatchMouseEvent", ("mousePressed", "mouseReleased"), click
        )

    def _time(self, event, shown, method, phases, details):
        self._tab.evaluate(f"watch({event!r}, () => {shown})")
        for phase in phases:
            self._tab.call(method, type=phase, **details)
        return self._tab.evaluate("watched") / 1000


@contextmanager
def window(lab, servers, *, browser_first=False):
    """The backend and the browser start side by side, unless the browser is to be running already."""
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    chromium = [peers.chromium(), *_FLAGS, *as_root, f"--user-data-dir={lab.folder / 'profile'}"]
    listening = {
        "HOST": "127.0.0.1",
        "CLIENT_PORT": _port(),
        "MCP_SANDBOX_PORT": "0",
        "MCP_APP_ORIGIN_PORT": "0",
    }
    with ExitStack() as cleanup:
        began = time.monotonic()
        tab = Tab(cleanup.enter_context(lab.running([*_REWIRED, *chromium, "about:blank"])))
        if browser_first:
            tab.attach()
            time.sleep(_BROWSER_SETTLES_SECONDS)
            began = time.monotonic()
        command = [peers.INSPECTOR_PROGRAM, "--web", "--config", servers.file]
        backend = cleanup.enter_context(lab.running(command, peers.INSPECTOR_ENVIRONMENT | listening))
        if not browser_first:
            tab.attach()
        lines = (line.decode().strip() for line in backend.stdout)
        address = next((line for line in lines if line.startswith("http://127.0.0.1:")), None)
        check(address, "The Inspector's backend did not start.")
        loaded = tab.call("Page.navigate", url=address)
        check(not loaded.get("errorText"), f"The Inspector's page did not load: {loaded.get('errorText')}")
        yield Window(tab, backend, began)
        tab.close_browser()


@cache
def _port():
    """The same for every launch, as the browser's caches go by address.

    It lies below the ports that the system hands out, or another socket could take it between launches.
    """
    for port in range(20_000, 30_000):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return str(port)
    raise BenchmarkError("No port is free.")
