"""What the specification's schema refuses in a message or a result, and which SDK's client then loses what.

We read on where those clients give up, so their losses must be reported. tests/oracle holds these rules
to both. The items of a list are left to the audit.
"""

import re
from collections.abc import Iterator
from itertools import islice

from inspector.base.words import shortened
from inspector.client.protocol import LIST_METHODS, META, Method
from inspector.client.run_context import RunContext
from inspector.surface.jsontext import Json, compact
from inspector.surface.shapes import (
    BOOLEAN,
    COUNT,
    ICONS,
    INTEGER,
    OBJECT,
    TEXT,
    TEXT_OR_INTEGER,
    Breach,
    Expected,
    breaches,
    object_of,
    object_with,
    one_of,
)

_REPORTED_PER_MESSAGE = 10
_QUOTED_CHARACTERS = 60
_SURROGATE = re.compile("[\ud800-\udfff]")

_SERVER_INFO = object_with(
    {"name": TEXT, "version": TEXT, "title": TEXT, "description": TEXT, "websiteUrl": TEXT, "icons": ICONS},
    "name",
    "version",
)
_CHANGING = object_with({"listChanged": BOOLEAN})
_TASK_REQUESTS = object_with({"tools": object_with({"call": OBJECT})})
_CAPABILITIES = {
    "tools": _CHANGING,
    "prompts": _CHANGING,
    "resources": object_with({"listChanged": BOOLEAN, "subscribe": BOOLEAN}),
    "logging": OBJECT,
    "completions": OBJECT,
    "experimental": object_of(OBJECT),
    "extensions": object_of(OBJECT),
    "tasks": object_with({"list": OBJECT, "cancel": OBJECT, "requests": _TASK_REQUESTS}),
}
_META = object_with(
    {"progressToken": TEXT_OR_INTEGER, META + "related-task": object_with({"taskId": TEXT}, "taskId")}
)
_MODERN_FIELDS = {"resultType": one_of("complete"), "ttlMs": COUNT, "cacheScope": one_of("private", "public")}

_REVISION = Expected("a revision", lambda value: isinstance(value, str) and value != "")
_VERSIONS = Expected(
    "an array of revisions", lambda value: isinstance(value, list) and value != [], members=TEXT
)

_INITIALIZE = object_with(
    {
        "protocolVersion": _REVISION,
        "capabilities": object_with(_CAPABILITIES),
        "serverInfo": _SERVER_INFO,
        "instructions": TEXT,
        "_meta": _META,
    },
    "protocolVersion",
    "capabilities",
    "serverInfo",
)
_DISCOVERY = object_with(
    {
        "supportedVersions": _VERSIONS,
        "capabilities": object_with(_CAPABILITIES),
        "instructions": TEXT,
        "_meta": OBJECT,
        **_MODERN_FIELDS,
    },
    "supportedVersions",
    "capabilities",
    *_MODERN_FIELDS,
)
_LEGACY_PAGE = object_with({"nextCursor": TEXT, "_meta": _META})
_MODERN_PAGE = object_with({"nextCursor": TEXT, "_meta": OBJECT, **_MODERN_FIELDS}, *_MODERN_FIELDS)

_VERSION = {"jsonrpc": one_of("2.0")}
_PARAMS = object_with({"_meta": _META})
_CALL = object_with({**_VERSION, "id": TEXT_OR_INTEGER, "method": TEXT, "params": _PARAMS}, "jsonrpc")
_SUCCESS = object_with({**_VERSION, "id": TEXT_OR_INTEGER, "result": OBJECT}, "jsonrpc", "id", "result")
_ERROR = object_with({"code": INTEGER, "message": TEXT}, "code", "message")
_REFUSAL = object_with({**_VERSION, "id": TEXT_OR_INTEGER, "error": _ERROR}, "jsonrpc")

_BOOLEAN_WORDS = ("true", "false", "t", "f", "yes", "no", "y", "n", "on", "off", "1", "0")
_LISTS = {method: kind for kind, method in LIST_METHODS.items()}


def check_result(context: RunContext, method: Method, result: dict[str, Json], *, modern: bool) -> None:
    shape = {Method.INITIALIZE: _INITIALIZE, Method.DISCOVER: _DISCOVERY}.get(method)
    shape = shape or (_MODERN_PAGE if modern else _LEGACY_PAGE)
    for breach in islice(breaches(result, shape), _REPORTED_PER_MESSAGE):
        typescript = _typescript_refuses(breach, method)
        loss = _loss(method, typescript=typescript, python=_python_refuses(breach, method, shape))
        words = f"In the result of {method}, {_described(context, breach)}.{loss}"
        if breach.missing:
            context.problem("result-incomplete", words)
        else:
            context.problem("result-invalid", words)
    beside_items = {key: value for key, value in result.items() if key != _LISTS.get(method)}
    if _SURROGATE.search(compact(beside_items)):
        loss = _loss(method, typescript=False, python=True)
        context.problem("invalid-json", f"The result of {method} holds half of a surrogate pair.{loss}")


def check_answer(context: RunContext, message: dict[str, Json], method: Method) -> None:
    """The envelope of an answer to one of our requests."""
    for key, flaw in _flaws(context, message):
        # Python's client ignores keys that it does not know, and a null error beside a result.
        python = key in ("jsonrpc", "id", "result")
        loss = _loss(method, typescript=True, python=python)
        words = f"In the answer to {method}, {flaw}.{loss}"
        if key == "jsonrpc" and key not in message:
            context.problem("result-incomplete", words)
        else:
            context.problem("message-invalid", words)


def check_unasked(context: RunContext, message: dict[str, Json]) -> None:
    """A request, a notification, or an answer to nothing that was asked."""
    what = "a request or notification" if "method" in message else "an answer to no request"
    effect = "The TypeScript SDK's client drops such a message, and reports an error to its host."
    for _, flaw in _flaws(context, message):
        context.problem("message-invalid", f"In {what}, {flaw}. {effect}")


def report_batch(context: RunContext) -> None:
    context.problem(
        "message-invalid",
        "The server sent messages in an array, which only revision 2025-03-26 allows. On stdio the "
        "TypeScript SDK's client drops them all.",
    )


def _flaws(context: RunContext, message: dict[str, Json]) -> Iterator[tuple[str | int, str]]:
    """Each is the key at fault, and words for it."""
    if "method" in message:
        shape = _CALL
    elif message.get("error") is not None:
        shape = _REFUSAL
    else:
        shape = _SUCCESS
    for breach in breaches(message, shape):
        yield breach.path[0], _described(context, breach)
    for key in islice((key for key in message if key not in shape.fields), _REPORTED_PER_MESSAGE):
        yield "", f"the key {_quoted(context, key)} does not belong"


def _typescript_refuses(breach: Breach, method: Method) -> bool:
    """Version 1 speaks for the legacy revisions, and version 2 for the modern."""
    if method is Method.DISCOVER and (breach.path[0] in _MODERN_FIELDS or "tasks" in breach.path[1:2]):
        return False
    takes_array = breach.expected is OBJECT and breach.path[0] == "capabilities"
    return not (takes_array and isinstance(breach.sent, list))


def _python_refuses(breach: Breach, method: Method, shape: Expected) -> bool:
    """It takes null for an absent field, converts what it can, and does not look inside `_meta`."""
    path, expected, sent, missing = breach
    if path[0] == "_meta" and len(path) > 1:
        return False
    if method is Method.DISCOVER and path[0] in _MODERN_FIELDS and missing:
        return False
    if missing:
        return True
    if sent is None:
        for step in path[:-1]:
            shape = shape.members or shape.fields[str(step)]
        return bool(shape.members) or path[-1] in shape.required
    if expected is BOOLEAN:
        return sent not in (0, 1) and str(sent).lower() not in _BOOLEAN_WORDS
    if expected is COUNT:
        return isinstance(sent, dict | list)
    return not (path == ("resultType",) and isinstance(sent, str))


def _loss(method: Method, *, typescript: bool, python: bool) -> str:
    lost = f"all {_LISTS[method].noun}s" if method in _LISTS else "the server"
    if method is Method.SKILLS:  # Neither SDK lists them.
        return ""
    if typescript and python:
        return f" The TypeScript and Python SDKs' clients lose {lost}."
    if typescript or python:
        return f" The {'TypeScript' if typescript else 'Python'} SDK's client loses {lost}."
    return ""


def _described(context: RunContext, breach: Breach) -> str:
    place = shortened(context.masker.text(".".join(map(str, breach.path))), 2 * _QUOTED_CHARACTERS)
    if breach.missing:
        return f"{place} is missing"
    return f"{place} is {_quoted(context, breach.sent)}, and must be {breach.expected.words}"


def _quoted(context: RunContext, value: Json) -> str:
    return shortened(context.masker.text(compact(value)), _QUOTED_CHARACTERS)
