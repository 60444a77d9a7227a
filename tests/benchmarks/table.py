"""The rows, their goals, and the table that reports them."""

import os
import platform
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from tests.benchmarks.trials import CONTESTANTS, OURS


class Row(NamedTuple):
    key: str
    work: str
    unit: str
    times_better: float = 0
    """The goal as a ratio to the best peer."""
    ceiling: float = 0
    """The goal in the row's unit or, with `baseline`, as a multiple of that figure of ours."""
    baseline: str = ""


ROWS = (
    Row("launch-20", "Launch to tools on screen, 20 tools", "s", times_better=4),
    Row("launch-10000", "Launch to tools on screen, 10,000 tools", "s", times_better=8),
    Row("tab-20", "Launch with the browser already running, 20 tools", "s"),
    Row("tab-10000", "Launch with the browser already running, 10,000 tools", "s"),
    Row("filter", "Worst filter keystroke, 10,000 tools", "ms", ceiling=16),
    Row("select", "Worst change of selection, 10,000 tools", "ms", ceiling=16),
    Row("memory-20", "Memory at rest, 20 tools", "MB", times_better=4),
    Row("memory-10000", "Memory at rest, 10,000 tools", "MB", times_better=4),
    Row("list-20", "List as JSON, 20 tools", "s", times_better=3),
    Row("list-10000", "List as JSON, 10,000 tools", "s", times_better=3),
    Row(
        "ten-sleeping", "Ten servers that each take 1 s to start", "s", ceiling=1.25, baseline="one-sleeping"
    ),
    Row("ten-computing", "Ten servers that each compute for 0.2 s", "s"),
    Row("stall-first", "Longest stall, first listing of 10,000 tools", "ms", ceiling=50),
    Row("stall-refresh", "Longest stall, refresh in which some of them differ", "ms", ceiling=50),
)

_NOTES = """\
- Ratio is the best peer's figure divided by ours.
- Launch runs from process start until every tool is in the painted list and, for us, the first tool's page is
  painted too. The Inspector's includes its backend, browser start, page load and connecting.
- The Inspector's monitoring sidebar is closed as soon as it opens, which makes it faster on a long list.
- Memory is the PSS of the process tree without the MCP server. The Inspector's is backend plus browser.
- Our filter searches descriptions and parameters too. The Inspector's searches names and titles.
- For ten servers, mcporter prints no schemas, and the Inspector runs as ten processes at once."""


def markdown(rows, samples):
    medians = {key: median(values) for key, values in samples.items()}
    lines = [("Work", *CONTESTANTS, "Ratio", "Goal", "Met"), ("---", *["--:"] * 4, "---", "---")]
    lines += [_cells(row, medians) for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\n{_NOTES}"


def _cells(row, medians):
    figures = [medians.get((row.key, who)) for who in CONTESTANTS]
    mine, best_peer = figures[0], min(filter(None, figures[1:]), default=None)
    ratio = best_peer and best_peer / mine
    if row.baseline:
        one = medians[row.baseline, OURS]
        goal = f"within {row.ceiling}x of one, {_figure(one, row.unit)} (is {mine / one:.2f}x)"
        met = mine <= row.ceiling * one
    elif row.ceiling:
        goal, met = f"{row.ceiling} ms", mine * 1000 <= row.ceiling
    elif row.times_better:
        goal, met = f"{row.times_better}x", ratio and ratio >= row.times_better
    else:
        goal, met = "none", None
    verdict = {True: "yes", False: "**no**", None: "–"}[met]
    shown = (_figure(figure, row.unit) if figure else "–" for figure in figures)
    return row.work, *shown, f"{ratio:.2f}x" if ratio else "–", goal, verdict


def _figure(value, unit):
    return {"s": f"{value:.3f} s", "ms": f"{value * 1000:,.1f} ms", "MB": f"{value:,.0f} MB"}[unit]


def machine():
    facts = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    model = next((value.strip() for name, _, value in facts if "model name" in name), platform.machine())
    memory = psutil.virtual_memory().total / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {model}, {memory:.0f} GiB, Linux {platform.release()}"


def ours():
    return [
        f"M2H Inspector {version('m2h-inspector')}",
        f"Python {platform.python_version()}",
        f"PySide6 {version('PySide6-Essentials')}",
    ]
