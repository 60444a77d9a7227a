"""The audit as a file, for Export and `m2h audit`."""

from collections.abc import Iterator, Sequence
from functools import partial

from inspector import __version__
from inspector.audit.findings import Audited, Finding, Severity
from inspector.base.words import timestamp
from inspector.pages.audit import AuditRow, audit_summary, host_costs_section, server_table
from inspector.pages.cost import ESTIMATE, cost_section
from inspector.pages.findings import NO_VERDICT, advice_head, advice_in, group_blocks, tally
from inspector.pages.host_tool import FROM_A_MOCK
from inspector.pages.item import audited_item_page, description_section
from inspector.render.description.displays import Display
from inspector.render.document import Action, Block, Document, Fold, Gap, Line, Place, Span, Verb
from inspector.render.parts import detail, title
from inspector.surface.jsontext import Json, pretty_bytes
from inspector.surface.records import Kind

SUFFIXES = {"html": ".html", "markdown": ".md", "json": ".json", "text": ".txt"}
"""By format."""


def report(rows: Sequence[AuditRow], format: str, *, everything: bool = False) -> bytes:
    """Text and Markdown only count info, unless `everything` is set."""
    if format == "json":
        return pretty_bytes({"servers": [_server(row) for row in rows]}) + b"\n"
    page = report_page(rows, everything=everything, reference=format == "html")
    if format == "html":
        from inspector.render.output.html import html_lines

        lines = html_lines(page, "MCP audit")
    elif format == "markdown":
        from inspector.render.output.markdown import markdown_lines

        lines = markdown_lines(page)
    else:
        from inspector.render.output.terminal import terminal_lines

        lines = terminal_lines(page, None, colour=False)
    return b"".join(f"{line}\n".encode() for line in lines)


def report_page(rows: Sequence[AuditRow], *, everything: bool = False, reference: bool = False) -> Document:
    """`reference` adds each server's cost chart, instructions and items."""
    yield title(Span("Audit"), audit_summary(rows))
    heading, *table = server_table(rows)
    yield from (heading._replace(gap=Gap.PARAGRAPH), *table)
    if hosts := list(dict.fromkeys(host for row in rows for host in row.host_costs)):
        yield from host_costs_section(rows, hosts)
        yield Line([detail(FROM_A_MOCK)], gap=Gap.PARAGRAPH)
    for row in rows:
        if row.audited and row.audited.findings:
            yield _anchored(title(Span(row.name), tally(row.audited)), Place(row.name, "findings"))
            yield from _findings(row.audited, everything)
    for row in rows if reference else ():
        yield _anchored(title(Span(row.name), "reference" if row.listed else "not listed"), Place(row.name))
        if row.audited:
            yield from _reference(row.audited)
    notes = f"M2H Inspector {__version__}. {ESTIMATE} {NO_VERDICT}"
    yield Line([detail(notes)], gap=Gap.SECTION)


def _findings(audited: Audited, everything: bool) -> Iterator[Block]:
    for group in audited.groups:
        if everything or group.severity > Severity.INFO:
            yield from group_blocks(group)
    if not everything and (advice := advice_in(audited)):
        body = (block for group in advice for block in group_blocks(group))
        yield Fold("advice", advice_head(advice), lambda: body, printed=False)
    if ignored := [f"{check} {count:,}" for check, count in audited.ignored_counts.items() if count]:
        yield Line([detail(f"Ignored: {' · '.join(ignored)}")], gap=Gap.PARAGRAPH)


def _reference(audited: Audited) -> Iterator[Block]:
    surface = audited.surface
    yield from cost_section(audited)
    if surface.instructions is not None:
        yield from description_section("Instructions", surface.instructions, Display.REFLOWED)
    for item in (item for kind in Kind for item in surface.items(kind)):
        page = iter(audited_item_page(item, Display.REFLOWED, audited))
        head = next(page)
        assert isinstance(head, Line)
        place = Place(surface.name, kind=item.kind, position=item.position, name=item.name)
        yield Fold("item", _anchored(head, place), partial(iter, page), open=True)


def _anchored(heading: Line, place: Place) -> Line:
    """A title that leads to a place is that place, in a page with links."""
    first, *rest = heading.spans
    return heading._replace(spans=[first._replace(action=Action(Verb.GO, place)), *rest], gap=Gap.SECTION)


def _server(row: AuditRow) -> dict[str, Json]:
    surface, audited = row.surface, row.audited
    cost = audited and audited.cost
    return {
        "name": row.name,
        "status": surface and surface.status.value,
        "error": surface.error if surface else row.state,
        "protocolVersion": surface and surface.protocol_version,
        "toolCount": row.tools,
        "tokens": cost.total if cost else None,
        "instructionTokens": cost.instructions if cost else None,
        "findings": [_finding(finding) for finding in audited.shown] if audited else [],
        "ignored": dict(audited.ignored_counts) if audited else {},
        "toolTokens": _tool_tokens(audited) if audited else [],
        "hostTokens": {
            host: {"startTokens": each.at_start, "loadedTokens": each.loaded}
            for host, each in row.host_costs.items()
        },
        **({"storedAt": timestamp(row.run.started)} if row.run and row.is_stored else {}),
    }


def _finding(finding: Finding) -> dict[str, Json]:
    from inspector.audit.checks import explained

    return {
        "check": finding.check,
        "severity": finding.severity.label,
        "tool": finding.item if finding.kind is Kind.TOOL else None,
        "path": finding.path,
        "message": finding.message,
        "fix": explained(finding.check).fix,
        "item": finding.kind
        and {"list": finding.kind.value, "index": finding.position, "name": finding.item},
    }


def _tool_tokens(audited: Audited) -> list[Json]:
    costs = zip(audited.surface.items(Kind.TOOL), audited.cost.tools, strict=True) if audited.cost else ()
    return [
        {"tool": tool.name, "tokens": cost.total, "description": cost.description} for tool, cost in costs
    ]
