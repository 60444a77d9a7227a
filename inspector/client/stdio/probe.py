"""Finding a stdio server's era. docs/protocol.md gives the reason for each step."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from inspector.client import handshake
from inspector.client.connection import Connection
from inspector.client.failures import Ended, RunFailed, TimedOut
from inspector.client.handshake import Greeting, greet_legacy, offer_initialize
from inspector.client.protocol import MODERN_ERRORS, Method, Reply
from inspector.client.run_context import Journal
from inspector.client.stdio.connection import StdioConnection
from inspector.surface.jsontext import as_object

_OVERTAKEN_SECONDS = 0.25
"""A server that wakes to find both requests may answer `initialize` just before the probe."""


class StdioOpener:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._connection: StdioConnection | None = None

    async def close(self, *, hurry: bool) -> None:
        if self._connection:
            await self._connection.close(hurry=hurry)

    async def greet(self) -> Greeting:
        journal, connection = self._journal, await self._start()
        if journal.entry.era != "auto":
            journal.decide(f"The era is fixed to {journal.entry.era}, so the client did not probe.")
            if journal.entry.era == "modern":
                return await _greet_modern(connection, await connection.request(Method.DISCOVER, {}))
            return await greet_legacy(connection, await offer_initialize(connection))
        journal.decide("The client opened with server/discover, which only a modern server knows.")
        try:
            return await self._probe(connection)
        except Ended:
            # Whether it answered before it went is a matter of timing.
            del journal.decision[1:]
        journal.decide("The process ended, so the client started it again and opened with initialize.")
        connection = await self._start()
        greeting = await greet_legacy(connection, await offer_initialize(connection))
        journal.problem("probe-killed", "The server exits when it is sent server/discover.")
        return greeting

    async def _start(self) -> StdioConnection:
        await self.close(hurry=True)
        self._connection = StdioConnection(self._journal)
        await self._connection.open()
        return self._connection

    async def _probe(self, connection: StdioConnection) -> Greeting:
        journal, offer = self._journal, None
        # Some servers hang on the first and exit on the next line that they read, so send that at once.
        probes = [_attempt(connection.request(Method.DISCOVER, {})) for _ in range(2)]
        try:
            if not (reply := await _first(probes, [], journal.patience)):
                journal.steps.append(f"After {journal.patience:g} s of silence it offered initialize too.")
                offer = _attempt(offer_initialize(connection))
                reply = await _first(probes, [offer], None) or await _first(probes, [], _wait_after(offer))
            if isinstance(reply, TimedOut) and not (offer and offer.done()):
                raise connection.silence("server/discover or initialize", journal.timeout)
            if reply is None or isinstance(reply, TimedOut):
                journal.decide("The server left that unanswered, so the client sent initialize.")
            elif isinstance(reply, RunFailed):
                raise reply
            elif _is_modern(reply):
                return await self._accept_modern(connection, reply, may_be_locked=bool(offer))
            else:
                kind = reply.outline if reply.error is not None else "a result that is no discovery"
                journal.decide(f"The server answered with {kind}, so the client sent initialize.")
            for probe in probes:
                probe.cancel()
            answer = await (offer or offer_initialize(connection))
            if isinstance(answer, RunFailed):
                raise answer
            return await greet_legacy(connection, answer)
        finally:
            for task in filter(None, (*probes, offer)):
                task.cancel()

    async def _accept_modern(self, connection: Connection, reply: Reply, *, may_be_locked: bool) -> Greeting:
        kind = f"the modern {reply.outline}" if reply.error is not None else "a discovery"
        self._journal.decide(f"The server answered with {kind}: it is modern.")
        if may_be_locked:
            self._journal.steps.append("Since initialize may have locked it to legacy, it was started again.")
            connection = await self._start()
            reply = await connection.request(Method.DISCOVER, {})
        return await _greet_modern(connection, reply)


async def _greet_modern(connection: Connection, reply: Reply) -> Greeting:
    reply = await handshake.retry_if_asked(connection, Method.DISCOVER, reply)
    if handshake.needs_other_version(reply):
        return await handshake.step_down(connection, reply)
    if reply.error is not None:
        raise handshake.refused(connection.journal, Method.DISCOVER, reply)
    return handshake.greet_modern(connection, reply)


def _is_modern(reply: Reply) -> bool:
    return reply.code in MODERN_ERRORS or isinstance(as_object(reply.result).get("supportedVersions"), list)


_Attempt = asyncio.Task[Reply | RunFailed]


def _attempt(request: Coroutine[Any, Any, Reply]) -> _Attempt:
    """A request whose failure is a value, since it may never be looked at."""

    async def outcome() -> Reply | RunFailed:
        try:
            return await request
        except RunFailed as failure:
            return failure

    task = asyncio.create_task(outcome())
    task.add_done_callback(lambda _: request.close())  # It may be cancelled before it has begun.
    return task


def _wait_after(offer: _Attempt) -> float | None:
    """If `initialize` was refused, the probe is the only hope left."""
    answer = offer.result()
    return _OVERTAKEN_SECONDS if isinstance(answer, Reply) and answer.error is None else None


async def _first(
    probes: list[_Attempt], others: list[_Attempt], seconds: float | None
) -> Reply | RunFailed | None:
    """Wait until any of the requests is over, and give the outcome of a probe if there is one."""
    await asyncio.wait([*probes, *others], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    return next((probe.result() for probe in probes if probe.done()), None)
