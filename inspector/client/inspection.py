"""One run: connect, find the revision, list, report, disconnect."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from typing import Protocol

from inspector.base.limits import ANSWERS_PER_RUN
from inspector.client import outcome
from inspector.client.failures import RunFailed, SessionExpired, Unauthorized, as_run_failure
from inspector.client.handshake import Greeting, greet_legacy, offer_initialize
from inspector.client.listing import Listing
from inspector.client.run_context import Journal
from inspector.client.stdio.probe import StdioOpener
from inspector.client.stdio.start_gate import StartGate
from inspector.servers.entry import Launch
from inspector.surface.run import Failure, Run

__all__ = ["Inspection", "StartGate"]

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
        self._journal = Journal(launch)
        self.traffic = self._journal.traffic
        self._opener: _Opener | None = None
        self._listing: Listing | None = None
        self._work: asyncio.Task[Failure | None] | None = None
        self._cancelled = False

    @property
    def progress(self) -> str:
        return self._journal.progress

    def cancel(self) -> None:
        if self._work and not self._cancelled:
            self._work.cancel()
        self._cancelled = True

    async def run(self, on_result: Callable[[Run], None], gate: StartGate | None = None) -> None:
        """Call `on_result` exactly once, whatever happens, and only then shut the server down."""
        work = self._work = asyncio.create_task(self._outcome(gate))
        if self._cancelled:
            work.cancel()
        try:
            try:
                await asyncio.wait([work])
            except asyncio.CancelledError:
                self.cancel()
                await asyncio.wait([work])
                raise
            finally:
                stop = work.result() if work.done() and not work.cancelled() else _CANCELLED
                on_result(outcome.conclude(self._journal, self._listing, stop))
        finally:
            opener, self._opener, self._listing, self._work = self._opener, None, None, None
            if opener:
                await opener.close(hurry=self._cancelled)

    async def _outcome(self, gate: StartGate | None) -> Failure | None:
        entry = self.launch.entry
        if entry.fault:
            return Failure("Cannot be used", entry.fault, "Correct the server's settings.")
        try:
            async with gate.turn() if gate and entry.transport == "stdio" else nullcontext():
                self.traffic.start_clock()
                await (self._inspect_local() if entry.transport == "stdio" else self._inspect_remote())
        except Exception as error:
            return as_run_failure(error).failure
        return None

    async def _inspect_local(self) -> None:
        self._opener = StdioOpener(self._journal)
        await self._inspect(self._opener)

    async def _inspect_remote(self) -> None:
        from inspector.client.http.probe import RemoteOpener

        journal, authorizer = self._journal, None
        opener = self._opener = RemoteOpener(journal)
        while True:
            try:
                return await self._inspect(opener)
            except Unauthorized as refusal:
                # A kept token must not hide the fact that the user's own key is refused.
                has_own_key = "authorization" in map(str.lower, journal.entry.headers)
                if not refusal.failure.needs_sign_in or (has_own_key and not self._sign_in):
                    raise
                from inspector.client.oauth.authorizer import Authorizer

                authorizer = authorizer or Authorizer(journal, opener.web, self._sign_in)
                with journal.phase("Signing in"):  # Outside the run's time limit.
                    await opener.start_over(await authorizer.next_token(refusal))

    async def _inspect(self, opener: _Opener) -> None:
        journal = self._journal
        seconds = journal.timeout * ANSWERS_PER_RUN
        try:
            async with asyncio.timeout(seconds):
                with journal.phase("Connecting"):
                    greeting = await opener.greet()
                try:
                    await self._list(greeting)
                except SessionExpired:
                    await self._list(await self._reopen(greeting))
        except TimeoutError:
            cause = f"The run took longer than its time limit of {seconds:g} s."
            advice = (
                f"If the server is only slow, raise its timeout: a run may take {ANSWERS_PER_RUN} times that."
            )
            raise RunFailed("Out of time", cause, advice) from None

    async def _list(self, greeting: Greeting) -> None:
        self._listing = Listing(greeting)
        await self._listing.fetch()

    async def _reopen(self, expired: Greeting) -> Greeting:
        """The lists then start over, as a cursor need not outlive its session."""
        journal, decided = self._journal, len(self._journal.decision)
        journal.steps.append("The session expired, so the client opened another.")
        greeting = await greet_legacy(expired.connection, await offer_initialize(expired.connection))
        del journal.decision[decided:]
        return greeting
