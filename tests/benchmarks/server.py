"""A stdio server that costs as little as it can, so that the client is what gets timed.

    python -I -S server.py PAYLOAD [SLEEP_SECONDS [BURN_SECONDS]]

`write_payload` makes PAYLOAD beforehand. The server sleeps, then computes, before it reads anything.
"""

import json
import sys
import time

# The peers refuse a message of over 10 MB, so a long list comes in pages. Larger ones are no quicker.
_TOOLS_PER_PAGE = 500


def write_payload(path, tools):
    """One line for each page: the result of `tools/list`, ready to send."""
    with path.open("w", encoding="utf-8", newline="\n") as payload:
        for number, start in enumerate(range(0, len(tools) or 1, _TOOLS_PER_PAGE), start=1):
            end = start + _TOOLS_PER_PAGE
            page = {"tools": tools[start:end]} | ({"nextCursor": str(number)} if end < len(tools) else {})
            print(json.dumps(page, ensure_ascii=False, separators=(",", ":")), file=payload)


def entry(payload, sleep=0, burn=0):
    """What a servers file says to start this server."""
    return {"command": sys.executable, "args": ["-I", "-S", __file__, str(payload), str(sleep), str(burn)]}


def _answer(method, params, pages):
    if method == "tools/list":
        return b'"result":' + pages[int(params.get("cursor", 0))]
    if method == "initialize":
        greeting = {
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "made-up", "version": "1.0"},
        }
        return b'"result":' + json.dumps(greeting).encode()
    return b'"result":{}' if method == "ping" else b'"error":{"code":-32601,"message":"Method not found"}'


def _serve(payload, sleep=0, burn=0):
    time.sleep(float(sleep))
    while time.process_time() < float(burn):
        pass
    with open(payload, "rb") as file:  # noqa: PTH123, as pathlib is slow to import.
        pages = file.read().split(b"\n")
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request and "method" in request:
            answer = _answer(request["method"], request.get("params") or {}, pages)
            sys.stdout.buffer.write(
                b'{"jsonrpc":"2.0","id":%b,%b}\n' % (json.dumps(request["id"]).encode(), answer)
            )
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
