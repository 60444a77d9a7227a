"""An MCP server that does what a test tells it, on the standard library alone.

As a program it serves stdio. Its argument is Python that runs first, with this module's names and `server`:

    python server.py 'server.era = "modern"; server.tools = tools(500)'
"""

import json
import os
import sys
import time  # noqa: F401 (for scripts)

MODERN = "2026-07-28"
KEYS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "skills/list": "skills",
}


def tools(count):
    schema = {"type": "object", "properties": {"text": {"type": "string", "description": "What to say."}}}
    return [
        {"name": f"tool_{n}", "description": f"Does job {n}.", "inputSchema": schema} for n in range(count)
    ]


def error(code, message="No", **more):
    return {"error": {"code": code, "message": message, **more}}


class Server:
    """`era` is legacy, modern, or dual: modern until `initialize` locks it to legacy.

    `on[method]` replaces an answer with a dict, with None for silence, or with a function of the message.
    """

    def __init__(self, era="legacy"):
        self.era = era
        self.version = "2025-11-25"
        self.info = {"name": "scripted", "version": "1.0"}
        self.capabilities = {"tools": {}, "prompts": {}, "resources": {}}
        self.tools = tools(3)
        self.prompts = [{"name": "greet"}]
        self.resources = [{"uri": "memo://one", "name": "One"}]
        self.resourceTemplates = [{"uriTemplate": "memo://{id}", "name": "Memo"}]
        about = {"name": "moor", "description": "Ties up."}
        self.skills = [{"uri": "skill://moor/SKILL.md", "frontmatter": about, "resources": "dynamic"}]
        self.page_size = 1_000_000
        self.on = {}
        self.received = []

    def answer(self, message):
        self.received.append(message)
        body = self.on.get(message.get("method"), self.usual)
        body = body(message) if callable(body) else body
        return None if body is None else {"jsonrpc": "2.0", "id": message.get("id"), **body}

    def usual(self, message):
        method = message.get("method")
        if not method or "id" not in message:
            return None
        about = {"capabilities": self.capabilities, "instructions": "Be kind."}
        if method == "initialize" and self.era != "modern":
            self.era = "legacy"
            return {"result": {"protocolVersion": self.version, "serverInfo": self.info, **about}}
        modern = (
            {} if self.era == "legacy" else {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        )
        if method == "server/discover" and modern:
            meta = {"io.modelcontextprotocol/serverInfo": self.info}
            return {"result": {"supportedVersions": [MODERN], "_meta": meta, **about, **modern}}
        if method not in KEYS:
            return error(-32601, "Method not found")
        items = getattr(self, KEYS[method])
        start = int(message.get("params", {}).get("cursor") or 0)
        end = start + self.page_size
        more = {"nextCursor": str(end)} if end < len(items) else {}
        return {"result": {KEYS[method]: items[start:end], **more, **modern}}


def write(data, stream=sys.stdout):
    stream.buffer.write(data if isinstance(data, bytes) else json.dumps(data).encode() + b"\n")
    stream.buffer.flush()


def log(data):
    write(data, sys.stderr)


def die(code):
    os._exit(code)


if __name__ == "__main__":
    server = Server()
    exec(sys.argv[1] if len(sys.argv) > 1 else "")
    for line in sys.stdin.buffer:
        if (reply := server.answer(json.loads(line))) is not None:
            write(reply)
