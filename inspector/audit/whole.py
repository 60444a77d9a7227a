"""A whole audit: the checks run while the tokenizer counts."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from threading import Thread

from inspector.audit.findings import Audited, Cost, Finding
from inspector.audit.tokens.count import CountFailed, count_tokens
from inspector.surface.records import Surface


def audit_each(surfaces: Sequence[Surface], tell: Callable[[str], object]) -> list[Audited]:
    """What each shows by itself. If tokens cannot be counted, `tell` is given the reason."""
    counted: Future[list[Cost | None]] = Future()

    def count() -> None:
        costs: list[Cost | None] = [None] * len(surfaces)
        try:
            for at, surface in enumerate(surfaces):
                costs[at] = count_tokens(surface)
        except CountFailed as error:
            tell(str(error))
        finally:
            counted.set_result(costs)

    Thread(target=count, name="tokens", daemon=True).start()
    from inspector.audit.run import check_server

    findings = [check_server(surface) for surface in surfaces]
    return [Audited(*parts) for parts in zip(surfaces, findings, counted.result(), strict=True)]


def completed(alone: Audited, across: Sequence[Finding], ignored: Iterable[str]) -> Audited:
    """With what `check_across` found for the server, and the checks that it ignores."""
    return replace(alone, findings=[*alone.findings, *across], ignored=frozenset(ignored))
