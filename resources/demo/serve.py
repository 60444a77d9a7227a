"""A made-up MCP server on stdio, which lists what NAME.json defines and does nothing else.

Beside the four lists, a definition can hold `protocolVersion`, `serverInfo`, `instructions` and `pageSize`,
and the flaws `stdout` (a stray line), `errors` (by method) and `exit` (a message to die with).
"""

import json
import sys
from pathlib import Path

MODERN = "2026-07-28"
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


def introduction(server):
    said = {"capabilities": {key: {} for key in ("tools", "prompts", "resources") if key in server}}
    if "instructions" in server:
        said["instructions"] = server["instructions"]
    return said


def page(server, key, cursor):
    items, start = server.get(key, []), int(cursor or 0)
    end = start + server.get("pageSize", len(items))
    return {key: items[start:end]} | ({"nextCursor": str(end)} if end < len(items) else {})


def answer(server, method, params):
    version, info = server["protocolVersion"], server["serverInfo"]
    if method in server.get("errors", {}):
        return {"error": server["errors"][method]}
    if method in LISTS:
        result = page(server, LISTS[method], params.get("cursor"))
    elif method == "server/discover" and version == MODERN:
        result = {"supportedVersions": [version], **introduction(server)}
    elif method == "initialize" and version != MODERN:
        result = {"protocolVersion": version, "serverInfo": info, **introduction(server)}
    else:
        return {"error": {"code": -32601, "message": f"Method not found: {method}"}}
    if version == MODERN:
        result |= {"resultType": "complete", "ttlMs": 60_000, "cacheScope": "public"}
        result["_meta"] = {"io.modelcontextprotocol/serverInfo": info}
    return {"result": result}


def serve(name):
    server = json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())
    if "exit" in server:
        sys.exit(server["exit"])
    print(f"{name} is listening on stdio", file=sys.stderr, flush=True)
    if "stdout" in server:
        print(server["stdout"], flush=True)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "id" in request and "method" in request:
            reply = answer(server, request["method"], request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
