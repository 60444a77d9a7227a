"""Each feature through the window and the command line, at a usual size and at ten times that."""

import json
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from time import monotonic

from inspector.pages.report import report
from inspector.render.description.displays import Display
from tests.benchmarks import inside, made_up, server

SERVERS, TOOLS, DESCRIPTION = 20, 200, 10_000


def m2h(*words, given=None):
    began = monotonic()
    done = subprocess.run(
        [sys.executable, "-m", "inspector", *map(str, words)], input=given, capture_output=True
    )
    assert done.returncode in (0, 1), done.stderr
    return monotonic() - began, done.stdout


def of_one_server(folder, scale):
    tools, payload = made_up.tools(TOOLS * scale, seed=scale), folder / "payload"
    tools[0]["description"] = "\n\n".join(tool["description"] for tool in tools)[: DESCRIPTION * scale]
    server.write_payload(payload, tools)
    inside.write_servers({"one": server.entry(payload)})
    with inside.window() as window:
        step, (one,) = partial(inside.timed, window), window.server_list.servers
        yield "List, audit and store", step(lambda: window.select(one)), m2h("audit")[0]
        (old := folder / "old.json").write_bytes(m2h("list", "--json")[1])
        for display in Display:
            step(lambda: window.go(one, "overview"))
            window.prefer("display", display.value)
            shown = step(lambda: window.item_column.items.choose(0))
            yield (
                f"Display: {display.label}",
                shown,
                m2h("show", "--tool", tools[0]["name"], "--display", display)[0],
            )
        yield "Traffic", step(lambda: window.go(one, "traffic")), m2h("list", "--traffic")[0]
        rows = window.page_column.page("traffic").list
        yield (
            "Traffic: its longest answer",
            step(lambda: rows.choose(max(rows.rows, key=lambda row: len(row.text)).serial)),
            None,
        )
        yield "Findings", step(lambda: window.go(one, "findings")), None
        step(lambda: window.go(None, "audit"))
        audit = window.page_column.page("audit")
        yield "Search every server", step(lambda: audit.filter.setText("the")), None
        export = partial(audit.worker.submit, partial(report, audit.rows(), "html"))
        yield "Export as HTML", step(export), m2h("audit", "--format", "html")[0]
        server.write_payload(payload, made_up.revised(tools))
        window.go(one, "changes")
        yield "Refresh and compare", step(lambda: window.server_list.refresh(one)), m2h("diff", old)[0]


def of_many_servers(folder, scale):
    server.write_payload(payload := folder / "payload", made_up.tools(20, seed=scale))
    text = json.dumps(
        {"mcpServers": {f"server{n}": server.entry(payload) for n in range(SERVERS * scale)}}, indent=2
    )
    with inside.window() as window:
        step = partial(inside.timed, window)
        yield "Paste", step(lambda: window.paste_sheet(text)), m2h("add", given=text.encode())[0]
    with inside.window() as window:
        window.go(None, "audit")
        yield "Refresh All", inside.timed(window, window.server_list.refresh_all), m2h("audit")[0]
    with ExitStack() as stack:
        began = monotonic()
        window = stack.enter_context(inside.window())
        yield "Open on stored servers", (monotonic() - began, None), None
        yield "Audit the stored servers", inside.timed(window, lambda: window.go(None, "audit")), None
        yield "Settings", inside.timed(window, lambda: window.go(None, "settings")), None


def main():
    rows = {}
    for scale in (1, 10):
        for features in (of_one_server, of_many_servers):
            with inside.scratch() as folder:
                for name, (seconds, stall), command in features(folder, scale):
                    rows.setdefault(name, []).append((seconds, stall, command))
    print("| Milliseconds | Window | at 10x | Longest stall | at 10x | Command | at 10x |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, sizes in rows.items():
        figures = (figure for pair in zip(*sizes, strict=True) for figure in pair)
        print(f"| {name} |", *("– |" if each is None else f"{each * 1000:,.0f} |" for each in figures))


if __name__ == "__main__":
    main()
