"""The explanations of what only a run reveals."""

from inspector.audit.rules import ERROR, WARNING, declare
from inspector.hosts.limits import Citation

# The client finds these while it lists, and records them in `Surface.problems`.
declare(
    "stray-stdout",
    """A stdio server wrote something other than a message to stdout.

    MCP forbids it. Some clients skip the line, and others report an error or disconnect.

    Send logs and banners to stderr. The Traffic page shows the text.""",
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
