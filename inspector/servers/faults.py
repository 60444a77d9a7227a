"""Why an entry cannot be started. No message repeats a value, which may be a secret."""

import re
from urllib.parse import urlsplit

from inspector.servers.entry import Entry

WEBSOCKET = "WebSocket servers are not supported: MCP's transports are stdio, Streamable HTTP and SSE."

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")
_VARIABLE = re.compile(r"\$\{|\{(?:env|file):")


def fault_of(entry: Entry, *, resolved: bool = False) -> str:
    """Empty if it has none. A URL that holds a variable is checked only once that is `resolved`."""
    if entry.transport == "stdio":
        return _process_fault(entry)
    for name, value in entry.headers.items():
        if not _HEADER_NAME.fullmatch(name):
            return "A header's name is empty, or holds a space or another character that HTTP forbids."
        if not _HEADER_VALUE.fullmatch(value.strip()):
            return f"The header {name} holds a line break or a character outside ASCII, which HTTP forbids."
    return _url_fault(entry.url) if resolved or not _VARIABLE.search(entry.url) else ""


def _process_fault(entry: Entry) -> str:
    if not entry.command.strip():
        return "The command is empty."
    if any(not name or "=" in name for name in entry.env):
        return "The name of an environment variable is empty or holds an equals sign."
    if any("\0" in text for text in (entry.command, entry.cwd, *entry.args, *entry.env, *entry.env.values())):
        return "A value holds a NUL character, which cannot be passed to a program."
    return ""


def _url_fault(url: str) -> str:
    if not url:
        return "The URL is empty."
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        return "The URL's host or port is not valid."
    if parts.scheme in ("ws", "wss"):
        return WEBSOCKET
    if parts.scheme not in ("http", "https"):
        found = f", not {parts.scheme}://" if parts.scheme and "://" in url else ""
        return f"The URL must start with http:// or https://{found}."
    if not host or re.search(r"[\s{}<>]", host):
        return "The URL has no valid host."
    return "" if url.isprintable() else "The URL holds a line break or an invisible character."
