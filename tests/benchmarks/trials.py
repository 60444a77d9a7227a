"""The work that is timed. It is the same for every contestant, and each must be seen to have done it."""

import json
import tempfile
import time
from contextlib import ExitStack
from typing import NamedTuple

from tests.benchmarks import browser, made_up, ours, peers, server
from tests.benchmarks.lab import check

OURS, INSPECTOR, MCPORTER = CONTESTANTS = ("M2H", "Inspector", "mcporter")
FEW, MANY = 20, 10_000

_QUERY = "tick lim"
_KEYSTROKES = [_QUERY[:end] for end in (*range(1, len(_QUERY)), *range(len(_QUERY), -1, -1))]
_SELECTIONS = (3, MANY // 2, MANY - 1)
_REST_SECONDS = 3
_AFTERMATH_SECONDS = 2.2
"""Long enough for the window's next garbage collection, which a listing can make slow."""

_COMMAND_LINES = {
    OURS: (ours.commands, ours.lists),
    INSPECTOR: (peers.inspector_commands, peers.inspector_lists),
    MCPORTER: (peers.mcporter_commands, peers.mcporter_lists),
}
_WINDOWS = {OURS: ours.window, INSPECTOR: browser.window}


class Listing(NamedTuple):
    """From starting the command until it has printed every tool as JSON and ended."""

    who: str
    key: str
    tools: int = FEW
    servers: int = 1
    sleep: float = 0
    burn: float = 0

    is_window = False

    def warm_up(self):
        return Listing(self.who, "")

    def run(self, lab):
        servers = lab.servers(self.tools, self.servers, sleep=self.sleep, burn=self.burn)
        make_commands, read_lists = _COMMAND_LINES[self.who]
        commands, environment = make_commands(lab, servers)
        with ExitStack() as cleanup:
            files = [cleanup.enter_context(tempfile.TemporaryFile()) for _ in commands]
            began = time.monotonic()
            processes = [
                cleanup.enter_context(lab.running(command, environment, stdout=file))
                for command, file in zip(commands, files, strict=True)
            ]
            codes = [process.wait() for process in processes]
            seconds = time.monotonic() - began
            check(not any(codes), f"{self.who} failed to list the tools.")
            for file in files:
                file.seek(0)
            lists = [_descriptions(tools) for file in files for tools in read_lists(json.load(file))]
            check(lists == [_descriptions(servers.tools)] * self.servers, f"{self.who} left tools out.")
        return {self.key: seconds}


def _descriptions(tools):
    return {tool["name"]: tool["description"] for tool in tools or ()}


class Session(NamedTuple):
    """One launch, and then whichever of `steps` are asked for."""

    who: str
    tools: int
    steps: frozenset = frozenset()

    is_window = True

    def warm_up(self):
        """With a rest, in which what loads late gets cached too."""
        return Session(self.who, FEW, frozenset({f"memory-{FEW}"}))

    def run(self, lab):
        servers = lab.servers(self.tools)
        with _WINDOWS[self.who](lab, servers) as window:
            figures = {f"launch-{self.tools}": window.launch_seconds(servers.tools)}
            if self.who == OURS:
                figures[f"tab-{self.tools}"] = figures[f"launch-{self.tools}"]
            if self.steps:
                figures[f"memory-{self.tools}"] = window.memory_after(_REST_SECONDS)
            if "filter" in self.steps:
                figures["filter"] = max(window.filter_seconds(_KEYSTROKES))
            if "select" in self.steps:
                figures["select"] = max(
                    window.select_seconds(number, servers.tools[number]) for number in _SELECTIONS
                )
        return figures


class NewTab(NamedTuple):
    """The Inspector's launch, with the browser already running."""

    tools: int

    who = INSPECTOR
    is_window = True

    def warm_up(self):
        return Session(self.who, FEW).warm_up()

    def run(self, lab):
        servers = lab.servers(self.tools)
        with browser.window(lab, servers, browser_first=True) as window:
            return {f"tab-{self.tools}": window.launch_seconds(servers.tools)}


class Stall(NamedTuple):
    """A click lists a server. Then its tools change, and Ctrl+R lists it again."""

    who = OURS
    is_window = True

    def warm_up(self):
        return Session(self.who, FEW).warm_up()

    def run(self, lab):
        servers = lab.servers(MANY)
        revised = made_up.revised(servers.tools)
        with ours.window(lab, servers, connect=False) as window:
            first = window.ask("stall", MANY, _AFTERMATH_SECONDS)
            server.write_payload(servers.payload, revised)
            second = window.ask("stall", len(revised), _AFTERMATH_SECONDS)
        server.write_payload(servers.payload, servers.tools)
        return {"stall-first": first, "stall-refresh": second}


def plan(keys, *, with_peers):
    """The trials that fill these rows, in the order of one round."""
    contestants = CONTESTANTS if with_peers else (OURS,)
    trials = []
    for tools in (FEW, MANY):
        steps = frozenset(keys & {f"memory-{tools}", *(("filter", "select") if tools == MANY else ())})
        if steps or keys & {f"launch-{tools}", f"tab-{tools}"}:
            trials += [Session(who, tools, steps) for who in contestants if who in _WINDOWS]
        if with_peers and f"tab-{tools}" in keys:
            trials.append(NewTab(tools))
        if f"list-{tools}" in keys:
            trials += [Listing(who, f"list-{tools}", tools) for who in contestants]
    if "ten-sleeping" in keys:
        trials.append(Listing(OURS, "one-sleeping", sleep=1))
        trials += [Listing(who, "ten-sleeping", servers=10, sleep=1) for who in contestants]
    if "ten-computing" in keys:
        at_once = (who for who in contestants if who != INSPECTOR)
        trials += [Listing(who, "ten-computing", servers=10, burn=0.2) for who in at_once]
    if keys & {"stall-first", "stall-refresh"}:
        trials.append(Stall())
    return trials
