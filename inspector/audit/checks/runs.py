"""The explanations of what only a run reveals."""

from inspector.audit.rules import ERROR, WARNING, declare
from inspector.hosts.limits import Citation

# The client finds these while it lists, and records them in `Surface.problems`.
declare(
    "stray-stdout",
    """A stdio server wrote something other than a message to stdout.

    MCP forbids it. Some clients skip the line, and Cline was seen to lose every tool.

    Send logs and banners to stderr. The Traffic page shows all of the text.""",
    ERROR,
    Citation.SPEC_STDIO,
)
declare(
    "cursor-loop",
    """A list gave a cursor that it had given before.

    A client that follows cursors asks for the same pages for ever, or gives up with part of the list.

    Leave `nextCursor` out of the last page, and honour `cursor` in the request.""",
    ERROR,
    Citation.SPEC_SCHEMA,
)
declare(
    "cursor-empty",
    """A legacy server ends a list with an empty `nextCursor`.

    Only an absent cursor ends a list. A client that sends the empty one back gets the first page again,
    or an error.

    Leave `nextCursor` out of the last page. In Go, tag the field `omitempty`.""",
    WARNING,
    Citation.SPEC_SCHEMA,
)
declare(
    "tools-unadvertised",
    """The server lists tools without declaring the `tools` capability.

    Claude Code, Gemini CLI and opencode were seen to lose every tool.

    Add `"tools"` to the server's capabilities.""",
    ERROR,
    Citation.SPEC_TOOLS,
)
declare(
    "capabilities-refused",
    """The server refused `initialize` until the client declared no capabilities.

    A host that declares the same cannot connect. Older Java servers are reported to refuse
    `elicitation.form`, which Claude Code, Codex and Copilot CLI declare.

    Ignore capabilities and keys that you do not know. Updating the server's SDK usually does that.""",
    ERROR,
    Citation.SPEC_SCHEMA,
)
declare(
    "list-failed",
    """The server advertised a list, and then failed to give it.

    Hosts show an error or go without those items.

    Answer the list method, with an empty list if need be, or do not advertise the capability.""",
    WARNING,
    Citation.SPEC_SCHEMA,
)
declare(
    "result-incomplete",
    """An answer lacks a field that its protocol version requires.

    A client that validates answers rejects it, and loses the list or the whole connection.

    Add the field. Updating the server's SDK usually does that.""",
    ERROR,
    Citation.SPEC_SCHEMA,
)
declare(
    "result-invalid",
    """A field of a result has a value that the specification's schema refuses, such as a null `nextCursor`.

    A client that validates answers rejects the whole result, and loses the list or the server.

    Give the field its type, and leave it out where it has no value: `exclude_none=True` in Pydantic,
    `omitempty` in Go.""",
    ERROR,
    Citation.SPEC_SCHEMA,
    Citation.TYPESCRIPT_SDK,
)
declare(
    "message-invalid",
    """A message is not JSON-RPC as MCP defines it, such as an answer to a notification.

    A client that validates messages drops it. If it was an answer, the client waits for it in vain.

    Send `jsonrpc`, the request's `id` and either `result` or `error`, and nothing else. Never answer a
    message that has no `id`.""",
    ERROR,
    Citation.SPEC_BASICS,
    Citation.TYPESCRIPT_SDK,
)
declare(
    "duplicate-key",
    """An object in an answer has the same key twice.

    Parsers differ in which value they keep, so a reviewer may read one text while a model gets the other.

    Write each key once. The Traffic page shows the answer as it was sent.""",
    ERROR,
    Citation.SPEC_BASICS,
)
declare(
    "invalid-json",
    """A message is not strictly JSON in UTF-8.

    A strict client cannot read the message at all.

    Write messages with a JSON library, as UTF-8, and without `NaN` or `Infinity`.""",
    ERROR,
    Citation.SPEC_BASICS,
)
declare(
    "probe-killed",
    """The server exited when it was sent `server/discover`.

    Clients that know protocol 2026-07-28 open with that request. They must start the server a second
    time, and one that does not cannot use it.

    Answer an unknown method with error -32601, and keep running.""",
    WARNING,
    Citation.SPEC_STDIO,
)
declare(
    "server-request",
    """The server sent a request under protocol 2026-07-28 or later.

    There, only clients send requests. None will answer, so the server may wait for ever.

    Ask for input in a result instead.""",
    ERROR,
    Citation.SPEC_BASICS,
)
declare(
    "secret-listed",
    """A secret from the server's settings appears in what it lists. M2H Inspector masks it.

    Hosts pass the text on as it is, to the model's provider and into their logs.

    Keep the value out of descriptions, defaults and addresses, and replace the secret.""",
    WARNING,
)
