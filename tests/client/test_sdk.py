"""Against servers on the official Python SDK."""

import subprocess
import sys

import pytest

from inspector.servers.entry import Entry
from inspector.surface.records import Kind
from tests.peers import SDK, inspect, remote


def names(run):
    assert (run.surface.status, run.surface.problems) == ("ok", ())
    assert (run.surface.server_info["name"], run.surface.instructions) == ("sdk", "Adds numbers.")
    return [item.name for kind in Kind for item in run.surface.items(kind)]


NAMES = ["add", "greet", "memo://one", "memo://{number}"]


@pytest.mark.parametrize(("asked", "era"), [("auto", "modern"), ("legacy", "legacy")])
def test_stdio(asked, era):
    run, _ = inspect(Entry("sdk", command=sys.executable, args=(SDK,), era=asked))
    assert (run.surface.era, names(run)) == (era, NAMES)


def test_http_in_both_eras_and_over_the_older_transport():
    with subprocess.Popen([sys.executable, SDK, "http"], stdout=subprocess.PIPE) as server:
        try:
            origin = f"http://127.0.0.1:{int(server.stdout.readline())}"
            for entry, expected in [
                (remote(f"{origin}/mcp"), ("modern", "http")),
                (remote(f"{origin}/mcp", era="legacy"), ("legacy", "http")),
                (remote(f"{origin}/mcp", transport="sse"), ("modern", "http")),
                (remote(f"{origin}/sse", transport="sse"), ("legacy", "sse")),
                (remote(f"{origin}/sse"), ("legacy", "sse")),
            ]:
                run, _ = inspect(entry)
                assert ((run.surface.era, run.surface.transport), names(run)) == (expected, NAMES)
        finally:
            server.kill()
