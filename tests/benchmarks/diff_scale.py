"""CPU time to compare and to store surfaces. Run: python tests/benchmarks/diff_scale.py"""

import json
import os
import random
import tempfile
import time

from inspector.diff.compare import compare
from inspector.history.store import History
from inspector.surface.records import Kind, Surface

TOOLS = 10_000
TEXT_BYTES = 1_000_000


def prose(seed, length):
    rng = random.Random(seed)
    vocabulary = [f"w{n}" for n in range(5_000)]
    weights = [1 / rank for rank in range(1, 5_001)]
    return " ".join(rng.choices(vocabulary, weights, k=length // 3))[:length]


def tool(number, note="", limit=100):
    properties = {f"p{n}": {"type": "string", "description": f"Value {n} of {number}"} for n in range(5)}
    properties["limit"] = {"type": "integer", "maximum": limit}
    schema = {"type": "object", "properties": properties, "required": ["p0", "p1"]}
    return {"name": f"tool_{number}", "description": f"Does job {number}. " * 8 + note, "inputSchema": schema}


def surface(tools, name="bench", sort_keys=False):
    """Through text, so that the two sides share no objects."""
    return Surface(name, "stdio", lists={Kind.TOOL: json.loads(json.dumps(tools, sort_keys=sort_keys))})


def described(text):
    return surface([{"name": "t", "description": text}])


def wide(count, kind):
    properties = {f"p{n}": {"type": kind} for n in range(count)}
    return surface([{"name": "t", "inputSchema": {"properties": properties}}])


def timed(label, work, *arguments):
    started = time.process_time()
    work(*arguments)
    print(f"{label:<52}{(time.process_time() - started) * 1000:>9.1f} ms")


def comparisons(tools):
    old, text = surface(tools), prose(1, TEXT_BYTES)
    some = [tool(n, "New.", 50) if n % 100 == 0 else tools[n] for n in range(TOOLS)]
    yield "10,000 tools, equal", old, surface(tools)
    yield "10,000 tools, tools and keys in another order", old, surface(tools[::-1], sort_keys=True)
    yield "10,000 tools, 100 changed", old, surface(some)
    yield "10,000 tools, every description changed", old, surface([tool(n, "New.") for n in range(TOOLS)])
    yield "10,000 tools, every schema changed", old, surface([tool(n, limit=50) for n in range(TOOLS)])
    yield "10,000 tools, every schema in its own way", old, surface([tool(n, limit=-n) for n in range(TOOLS)])
    yield "10,000 tools, all renamed", old, surface([each | {"name": f"x{each['name']}"} for each in tools])
    yield "10,000 parameters, all changed", wide(10_000, "string"), wide(10_000, "number")
    yield "1 MB descriptions, unrelated", described(text), described(prose(2, TEXT_BYTES))
    yield (
        "1 MB descriptions, an edit every 300 words",
        described(text),
        described(text.replace("w30 ", "new ")),
    )
    yield (
        "1 MB descriptions, every other word changed",
        described("a b " * 250_000),
        described("a c " * 250_000),
    )


def main():
    tools = [tool(number) for number in range(TOOLS)]
    for label, old, new in comparisons(tools):
        timed(label, compare, old, new)
    with tempfile.TemporaryDirectory() as os.environ["M2H_DATA_DIR"]:
        history = History("bench")
        for number in range(200):
            history.record(surface(tools[:20], str(number)), time.time())
        timed("summaries of 200 servers", lambda: [history.summary(str(number)) for number in range(200)])
        for count in (20, TOOLS):
            for state in ("new", "unchanged"):
                timed(
                    f"record {count:,} tools, {state}",
                    history.record,
                    surface(tools[:count], f"s{count}"),
                    time.time(),
                )


if __name__ == "__main__":
    main()
