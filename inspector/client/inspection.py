"""One run: connect, find the revision, list, report, disconnect."""

from collections.abc import Callable
from typing import Protocol

import anyio

from inspector.base.limits import ANSWERS_PER_RUN
from inspector.client import outcome
from inspector.client.failures import RunFailed, SessionExpired, Unauthorized, as_run_failure
from inspector.client.handshake import Greeting, greet_legacy
from inspector.client.listing import Listing
from inspector.client.run_context import RunContext
from inspector.client.stdio.probe import StdioOpener
from inspector.client.stdio.start_gate import StartGate
from inspector.servers.entry import Launch
from inspector.surface.run import Failure, Run

_CANCELLED = Failure("Cancelled", "The run was cancelled.", cancelled=True)


class _Opener(Protocol):
    async def greet(self) -> Greeting: ...

    async def close(self, *, hurry: bool) -> None: ...


class Inspection:
    """`traffic` and `progress` may be read from any thread. All else belongs to the event loop's."""

    def __init__(self, launch: Launch, *, sign_in: Callable[[str], None] | None = None) -> None:
        """With `sign_in`, a server's request to sign in opens the browser, and it is told the address."""
        self.launch = launch
        self._sign_in = sign_in
        self._context = RunContext(launch)
        self.traffic = self._context.traffic
        self._opener: _Opener | None = None
        self._listing: Listing | None = None

    @property
    def progress(self) -> str:
        return self._context.progress

    async def run(self, on_result: Callable[[Run], None], gate: StartGate | None = None) -> None:
        """Call `on_result` exactly once, also when cancelled, and only then shut the server down."""
        stop: Failure | None = _CANCELLED
        async with anyio.create_task_group() as self._context.tasks:
            try:
                stop = await self._outcome(gate)
            finally:
                try:
                    on_result(outcome.conclude(self._context, self._listing, stop))
                finally:
                    await self._shut_down(hurry=stop is _CANCELLED)

    async def _shut_down(self, *, hurry: bool) -> None:
        if self._opener:
            with anyio.CancelScope(shield=True):
                await self._opener.close(hurry=hurry)
        self._context.tasks.cancel_scope.cancel()
        self._opener = self._listing = None  # The window keeps an inspection for its traffic alone.

    async def _outcome(self, gate: StartGate | None) -> Failure | None:
        entry = self.launch.entry
        if entry.fault:
            return Failure("Cannot be used", entry.fault, "Correct the server's settings.")
        try:
            if entry.transport == "stdio":
                await self._inspect_local(gate or StartGate())
            else:
                await self._inspect_remote()
        except Exception as error:
            return as_run_failure(error).failure
        return None

    async def _inspect_local(self, gate: StartGate) -> None:
        async with gate.turn():
            self.traffic.start_clock()
            self._opener = StdioOpener(self._context)
            await self._inspect(self._opener)

    async def _inspect_remote(self) -> None:
        from inspector.client.http.probe import RemoteOpener

        self.traffic.start_clock()
        context, authorizer = self._context, None
        opener = self._opener = RemoteOpener(context)
        while True:
            try:
                return await self._inspect(opener)
            except Unauthorized as refusal:
                # A kept token must not hide the fact that the user's own key is refused.
                has_own_key = "authorization" in map(str.lower, context.entry.headers)
                if not refusal.failure.needs_sign_in or (has_own_key and not self._sign_in):
                    raise
                from inspector.client.oauth.authorizer import Authorizer

                authorizer = authorizer or Authorizer(context, opener.web, self._sign_in)
                with context.phase("Signing in"):  # Outside the run's time limit.
                    await opener.start_over(await authorizer.next_token(refusal))

    async def _inspect(self, opener: _Opener) -> None:
        context = self._context
        seconds = context.timeout * ANSWERS_PER_RUN
        with anyio.move_on_after(seconds):
            with context.phase("Connecting"):
                greeting = await opener.greet()
            try:
                await self._list(greeting)
            except SessionExpired:
                await self._list(await self._reopen(greeting))
            return
        raise RunFailed(
            "Out of time",
            f"The run took longer than its time limit of {seconds:g} s.",
            f"If the server is only slow, raise its timeout: a run may take {ANSWERS_PER_RUN} times that.",
        )

    async def _list(self, greeting: Greeting) -> None:
        self._listing = Listing(greeting)
        await self._listing.fetch()

    async def _reopen(self, expired: Greeting) -> Greeting:
        """Open a new session. The lists must then start over, since a cursor may end with its session."""
        context, decided = self._context, len(self._context.decision)
        context.steps.append("The session expired, so the client opened another.")
        greeting = await greet_legacy(expired.connection)
        del context.decision[decided:]
        return greeting
