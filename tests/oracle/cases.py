"""Valid conversations, and thousands that differ from them in one or two places."""

import copy
import json
import random
from functools import cache
from itertools import chain
from typing import NamedTuple

REQUEST_ID = "the request's id"
UNANSWERED = "The oracle's own error: the client did not take the answer."
REMOVED = object()
VALUES = [
    REMOVED,
    None,
    True,
    0,
    -1,
    77,
    1.5,
    2**60,
    "",
    "x",
    "true",
    "7",
    "\ud800",
    [],
    ["x"],
    [1],
    {},
    {"a": 1},
    {"a": None},
]
SCHEMA_VALUES = {
    "pattern": ["(?P<day>x)", "(?i)x", "\\-", "[\\w-.]", "a{2,1}", "(", "\\p{Nope}", "\\Z", "]", "a++"],
    "$ref": ["#/$defs/missing", "#/$defs/Day", "#", "https://example.com/day.json"],
    "type": ["array", "date", ["object", "null"], ["string", "string"]],
    "$schema": ["http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema#"],
}

_ICONS = [{"src": "https://example.com/a.png", "mimeType": "image/png", "sizes": ["48x48"], "theme": "dark"}]
_COMMON = {
    "name": "get_tide",
    "title": "Tide",
    "description": "Reads the tide.",
    "icons": _ICONS,
    "_meta": {},
}
_INFO = {**_COMMON, "version": "1.0", "websiteUrl": "https://example.com"}
_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {
        "day": {"$ref": "#/$defs/Day"},
        "ports": {"type": "array", "items": {"enum": ["a"]}, "minItems": 1, "description": "Where."},
    },
    "required": ["day"],
    "additionalProperties": False,
    "$defs": {"Day": {"type": "string", "pattern": "^[0-9]+$", "format": "date", "description": "When."}},
}
_HINTS = {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True, "openWorldHint": False}
_NOTES = {"audience": ["user"], "priority": 0.5, "lastModified": "2026-01-01T00:00:00Z"}
_TOOL = {
    **_COMMON,
    "inputSchema": _SCHEMA,
    "outputSchema": _SCHEMA,
    "annotations": {"title": "Tide", **_HINTS},
    "execution": {"taskSupport": "optional"},
}
_ARGUMENT = {"name": "day", "title": "Day", "description": "When.", "required": True}
_READABLE = {**_COMMON, "mimeType": "text/plain", "annotations": _NOTES}
LISTS = {
    "tools/list": ("tools", _TOOL),
    "prompts/list": ("prompts", {**_COMMON, "arguments": [_ARGUMENT]}),
    "resources/list": ("resources", {**_READABLE, "uri": "memo://one", "size": 3}),
    "resources/templates/list": ("resourceTemplates", {**_READABLE, "uriTemplate": "memo://{id}"}),
}
_CAPABILITIES = {
    "tools": {"listChanged": False},
    "prompts": {"listChanged": False},
    "resources": {"listChanged": False, "subscribe": False},
    "logging": {},
    "completions": {},
    "experimental": {"tides": {}},
    "extensions": {"com.example/tides": {}},
    "tasks": {"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}},
}
_META = {"progressToken": 1, "io.modelcontextprotocol/related-task": {"taskId": "a"}}
_STRANGERS = ("extra", "error", "result", "method", "params", "id", "nextCursor")


class Case(NamedTuple):
    label: str
    era: str
    part: str
    """`messages`, or `items` if the change lies within a listed item."""
    lines: dict[str, list[str]]
    """What the server writes when it is sent each method."""

    def answers(self, message):
        """A last error follows each answer. A client takes it only in place of one that it has dropped."""
        number = message.get("id")
        page = ", last page" if "cursor" in message.get("params", {}) else ""
        lines = self.lines.get(f"{message.get('method')}{page}", [])
        lines = [line.replace(json.dumps(REQUEST_ID), json.dumps(number)) for line in lines]
        if number is not None and "method" in message:
            error = {"code": -32601, "message": UNANSWERED}
            lines.append(json.dumps({"jsonrpc": "2.0", "id": number, "error": error}))
        return lines


def valid(era):
    def answer(**result):
        if era == "modern":
            result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        return [{"jsonrpc": "2.0", "id": REQUEST_ID, "result": {"_meta": _META, **result}}]

    script = {method: answer(**{key: [item]}) for method, (key, item) in LISTS.items()}
    about = {"capabilities": _CAPABILITIES, "instructions": "Be kind."}
    if era == "modern":
        meta = {"io.modelcontextprotocol/serverInfo": _INFO}
        script["server/discover"] = answer(supportedVersions=["2026-07-28"], _meta=meta, **about)
    else:
        script["initialize"] = answer(protocolVersion="2025-11-25", serverInfo=_INFO, **about)
        log = {"level": "info", "data": "Up", "_meta": _META}
        script["notifications/initialized"] = [
            {"jsonrpc": "2.0", "method": "notifications/message", "params": log},
            {"jsonrpc": "2.0", "id": "s", "method": "ping", "params": {}},
        ]
    return json.loads(json.dumps(script))


def _changes(value, path):
    """Each is a path, and what to put there."""
    for other in chain(VALUES, SCHEMA_VALUES.get(path[-1], ())):
        yield path, other
    if len(path) == 2:
        yield path, [value]  # A batch.
    if isinstance(value, dict) and len(path) <= 3:
        for key in _STRANGERS:
            if key not in value:
                yield from (((*path, key), other) for other in VALUES[1:])
    if isinstance(value, dict | list):
        for step, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _changes(member, (*path, step))


def _is_in_item(change):
    path, other = change
    if path[0] not in LISTS or path[3:4] != (LISTS[path[0]][0],):
        return False
    return len(path) > 4 or isinstance(other, list)


@cache
def _last_pages(era):
    """Any cursor leads to an empty last page."""
    pages = {}
    for method, (key, _) in LISTS.items():
        (answer,) = valid(era)[method]
        answer["result"][key] = []
        pages[f"{method}, last page"] = [json.dumps(answer)]
    return pages


def case(era, *changes):
    script = valid(era)
    for path, other in changes:
        holder = script
        for step in path[:-1]:
            holder = holder[step]
        if other is REMOVED:
            del holder[path[-1]]
        else:
            holder[path[-1]] = copy.deepcopy(other)
    words = [
        f"{'.'.join(map(str, path))} {'removed' if other is REMOVED else '= ' + json.dumps(other)[:40]}"
        for path, other in changes
    ]
    part = "items" if any(map(_is_in_item, changes)) else "messages"
    lines = {method: [*map(json.dumps, messages)] for method, messages in script.items()}
    lines |= _last_pages(era)
    return Case(f"{era}: {' and '.join(words) or 'unchanged'}", era, part, lines)


def cases(part, pairs):
    """Every single change, and for each era that many seeded pairs of changes to different answers."""
    chance = random.Random(1)
    for era in ("legacy", "modern"):
        singles = [
            change
            for method, messages in valid(era).items()
            for at, message in enumerate(messages)
            for change in _changes(message, (method, at))
            if _is_in_item(change) == (part == "items")
        ]
        yield case(era)
        yield from (case(era, change) for change in singles)
        for first, second in (chance.sample(singles, 2) for _ in range(pairs)):
            if first[0][0] != second[0][0]:
                yield case(era, first, second)
