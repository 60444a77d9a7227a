"""Turning what a run gathered into its frozen, masked record."""

import time

from inspector.base.words import shortened
from inspector.client.listing import CursorLoop, Listing
from inspector.client.run_context import RunContext
from inspector.surface.jsontext import Json
from inspector.surface.records import Kind, Problem, Status, Surface
from inspector.surface.run import Failure, Run

_LONGEST_CAUSE = 5_000


def conclude(context: RunContext, listing: Listing | None, stop: Failure | None) -> Run:
    """`stop` is what ended the run early, if anything did."""
    mask = context.masker.text
    status, failure = _judge(listing, stop)
    error = None
    if failure:
        headline, cause, advice, output = map(mask, failure[:4])
        cause = shortened(cause, _LONGEST_CAUSE)  # After masking, which would miss a secret cut in two.
        failure = failure._replace(headline=headline, cause=cause, advice=advice, output=output)
        if listing and Kind.TOOL in listing.failures:
            # The server is still writing its log, so quoting that would make snapshots differ.
            error = cause
        elif status is not Status.OK:
            error = f"{cause}\n{output}".rstrip()
    found = _found(context, listing, stop) if listing else {"transport": context.entry.transport}
    surface = Surface(
        name=context.entry.name,
        status=status,
        error=error,
        decision=tuple(map(mask, context.decision)),
        problems=tuple(sorted(Problem(check, mask(message)) for check, message in context.problems)),
        **found,
    )
    seconds = context.traffic.now()
    return Run(
        surface,
        started=time.time() - seconds,
        seconds=seconds,
        failure=failure,
        address=context.masker.address(context.entry),
        steps=tuple(map(mask, context.steps)),
        declared=context.masker.value(context.declared)[0],
        phases=tuple(sorted(context.phases, key=lambda phase: phase.start)),
        signed_in=context.signed_in and not (stop and stop.needs_sign_in),
        notes=tuple(map(mask, context.notes)),
    )


def _judge(listing: Listing | None, stop: Failure | None) -> tuple[Status, Failure | None]:
    """The status is about the tools. The trouble of another list is a problem, and no failure."""
    if not listing:
        return Status.FAILED, stop
    cancellation = stop if stop and stop.cancelled else None
    if Kind.TOOL in listing.failures:
        stop = cancellation or listing.failures[Kind.TOOL].failure
    elif Kind.TOOL not in listing.unfinished:
        return Status.OK, cancellation
    if listing.lists[Kind.TOOL] is None:
        return Status.FAILED, stop
    return Status.PARTIAL, stop


def _found(context: RunContext, listing: Listing, stop: Failure | None) -> dict[str, Json]:
    greeting = listing.greeting
    for kind, failure in listing.failures.items():
        if isinstance(failure, CursorLoop):
            context.problem("cursor-loop", str(failure))
        else:
            context.problem("list-failed", f"Listing {kind.noun}s failed. {failure}")
    if stop and Kind.TOOL not in listing.unfinished:
        for kind in listing.unfinished:
            context.problem("list-failed", f"Listing {kind.noun}s did not finish. {stop.cause}")
    if greeting.era == "modern" and greeting.connection.unanswered:
        context.problem("server-request", "The server sent a request, which a modern server may not do.")

    def masked(place: str, value: Json) -> Json:
        value, held_secret = context.masker.value(value)
        if held_secret:
            context.problem("secret-listed", f"A secret appears in the server's {place}. It is masked here.")
        return value

    return {
        "transport": greeting.connection.transport,
        "era": greeting.era,
        "protocol_version": greeting.version,
        "server_info": masked("serverInfo", greeting.server_info),
        "capabilities": masked("capabilities", greeting.capabilities),
        "instructions": masked("instructions", greeting.instructions),
        "lists": {kind: masked(f"{kind.noun}s", items) for kind, items in listing.lists.items()},
        "incomplete": frozenset(
            kind for kind in (*listing.failures, *listing.unfinished) if listing.lists[kind] is not None
        ),
    }
