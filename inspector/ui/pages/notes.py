"""The few words that stand beside a page's link, or beside a server."""

from collections.abc import Callable

from inspector.audit.findings import Severity
from inspector.base.words import counted
from inspector.pages.findings import TONE, tally
from inspector.render import parts
from inspector.render.document import Span, Style
from inspector.ui.model.server import Server

_NOTHING = parts.detail("")


def server_badges(server: Server) -> list[Span]:
    badges = []
    if Style.PILL in (findings := _findings(server)).style:
        badges.append(findings)
    if server.stored and server.stored.changed:
        badges.append(parts.pill("changed", Style.ACCENT, "Changed since it was last reviewed"))
    return badges


def _overview(server: Server) -> Span:
    if server.listed and (surface := server.listed.surface).protocol_version:
        return parts.detail(f"{surface.protocol_version} · {surface.era}")
    return _NOTHING


def _findings(server: Server) -> Span:
    """The number of errors and warnings, in the tone of the worst."""
    audited = server.listed.audited if server.listed else None
    if audited is None:
        return _NOTHING
    if not audited.pressing:
        return parts.detail("none")
    return parts.pill(f"{audited.pressing:,}", TONE[audited.worst or Severity.INFO], tally(audited))


def _changes(server: Server) -> Span:
    comparison = server.listed.comparison if server.listed else None
    if comparison and (difference := comparison.difference):
        count = len(difference.groups)
        tone = Style.ERROR if difference.breaking else Style.ACCENT
        return parts.pill(f"{count:,}", tone, f"{counted(count, 'change')}, {difference.breaking:,} breaking")
    if comparison and comparison.error:
        return parts.pill("not kept", Style.WARNING, comparison.error)
    if server.watch:
        return parts.detail("watching")
    return parts.detail("none") if comparison and comparison.difference is not None else _NOTHING


def _traffic(server: Server) -> Span:
    entries = server.attempt.inspection.traffic.count if server.attempt else 0
    return parts.detail(counted(entries, "entry", "entries")) if entries else _NOTHING


_NOTES: dict[str, Callable[[Server], Span]] = {
    "overview": _overview,
    "findings": _findings,
    "changes": _changes,
    "traffic": _traffic,
}


def page_note(page: str, server: Server) -> Span:
    return _NOTES[page](server) if page in _NOTES else _NOTHING
