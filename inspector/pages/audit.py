"""All servers side by side, their findings, and the search across them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from inspector.audit.findings import Audited, Finding, FindingGroup, Severity
from inspector.audit.tokens.in_hosts import HostCost
from inspector.base.words import counted, duration, shortened
from inspector.hosts.table import HOSTS
from inspector.pages import findings as shown
from inspector.pages.cost import ESTIMATE, about_tokens
from inspector.pages.host_tool import FROM_A_MOCK
from inspector.pages.parameters import NO_DESCRIPTION
from inspector.render.description.displays import first_line
from inspector.render.document import (
    Action,
    Bar,
    Block,
    Cell,
    Document,
    Gap,
    Line,
    Place,
    Row,
    Span,
    Style,
    Verb,
)
from inspector.render.parts import DETAIL, absent, detail, link, pill, section, spaced
from inspector.surface.records import Item, Kind, Status, Surface
from inspector.surface.run import Run
from inspector.surface.search import excerpt

_FINDING_COLUMNS = (9, 30, 54, 18)
_HOST_COLUMNS = (24, 10, 40, 12)
_RESULT_COLUMNS = (32, 78)
_FINDINGS_AT_FIRST = 3
_RESULTS_AT_FIRST = 25
_SUMMARY_CHARACTERS = 160


class AuditRow(NamedTuple):
    name: str
    run: Run | None = None
    audited: Audited | None = None
    state: str = ""
    """Shown while there is no result, or in place of the time of one that is not fresh."""
    changes: Sequence[Span] = ()
    is_stored: bool = False
    """Whether the run is from the history."""
    host_costs: Mapping[str, HostCost] = {}
    """By host, for those that were asked for."""

    @property
    def surface(self) -> Surface | None:
        result = self.run or self.audited
        return result.surface if result else None

    @property
    def listed(self) -> Surface | None:
        """The surface, if any of its tool list arrived."""
        return self.surface if self.surface and self.surface.status is not Status.FAILED else None

    @property
    def tools(self) -> int:
        return self.surface.count(Kind.TOOL) if self.surface else 0

    @property
    def tokens(self) -> int:
        return self.audited.cost.total if self.audited and self.audited.cost else 0

    @property
    def seconds(self) -> float:
        return self.run.seconds if self.run else 0


class _Column(NamedTuple):
    heading: str
    weight: int
    order: Callable[[AuditRow], Any]
    descending: bool = True


def _severity_counts(row: AuditRow) -> list[int]:
    return [row.audited.counts[severity] for severity in reversed(Severity)] if row.audited else []


def _protocol(row: AuditRow) -> str:
    return (row.surface and row.surface.protocol_version) or ""


_COLUMNS = {
    "server": _Column("Server", 16, lambda row: row.name.casefold(), descending=False),
    "protocol": _Column("Protocol", 13, _protocol),
    "tools": _Column("Tools", 8, lambda row: row.tools),
    "context": _Column("Context", 10, lambda row: row.tokens),
    "bar": _Column("", 16, lambda row: row.tokens),
    "findings": _Column("Findings", 21, _severity_counts),
    "changes": _Column("Since last reviewed", 26, lambda row: bool(row.changes)),
    "time": _Column("Time", 11, lambda row: row.seconds),
}


def audit_summary(rows: Sequence[AuditRow]) -> str:
    listed = sum(row.listed is not None for row in rows)
    facts = [f"{listed:,} of {counted(len(rows), 'server')} listed"]
    facts += [counted(sum(row.tools for row in rows), "tool")] if listed else []
    if tokens := sum(row.tokens for row in rows):
        facts.append(about_tokens(round(tokens, -2) if tokens >= 10_000 else tokens))
    return " · ".join(facts)


def audit_page(
    rows: Sequence[AuditRow], *, sort: str = "context", everything: bool = False, in_hosts: Document = ()
) -> Document:
    """`sort` is a column's key, with `-` before it for the reverse order."""
    yield from server_table(rows, sort)
    audits = [row.audited for row in rows if row.audited]
    if not audits:
        return
    yield from in_hosts
    groups = sorted((group for each in audits for group in each.groups), key=lambda group: -group.severity)
    groups = [group for group in groups if everything or group.severity > Severity.INFO]
    ignored = sum(sum(each.ignored_counts.values()) for each in audits)
    notes = [detail(f"{ignored:,} ignored", "Each server's Findings page lists them.")] if ignored else []
    yield section("Findings", *notes, aside=shown.severity_switch(everything))
    if not groups:
        yield Line([absent(f"No {'findings' if everything else 'errors or warnings'}. {shown.NO_VERDICT}")])
    for group in groups:
        yield from _group_rows(group)


def server_table(rows: Sequence[AuditRow], sort: str = "context") -> Iterator[Row]:
    unused = {
        "changes": not any(row.changes for row in rows),
        "time": not any(row.seconds or (row.state and row.listed) for row in rows),
    }
    keys = [key for key in _COLUMNS if not unused.get(key)]
    weights = [_COLUMNS[key].weight for key in keys]
    yield Row([_heading(key, sort) for key in keys], weights, header=True)
    column = _COLUMNS.get(sort.lstrip("-"), _COLUMNS["context"])
    listed = [row for row in rows if row.listed]
    heaviest = max((row.tokens for row in listed), default=0)
    for row in sorted(listed, key=column.order, reverse=column.descending != sort.startswith("-")):
        cells = _cells(row, heaviest)
        yield Row([cells[key] for key in keys], weights)
        if row.listed and row.listed.status is Status.PARTIAL:
            yield Row([[], [Span("The list is partial. ", Style.WARNING), *_trouble(row)]], weights)
    for row in rows:
        if not row.listed:
            yield Row([[_going(Span(row.name), Place(row.name))], _trouble(row)], weights)


def host_costs_section(
    rows: Sequence[AuditRow], hosts: Sequence[str], switch: Sequence[Span] = ()
) -> Document:
    """What a conversation with all the servers pays in each of the hosts."""
    yield section("Context in a host", detail("tokens, all servers together", FROM_A_MOCK), aside=switch)
    for host in hosts:
        costs = sorted(
            ((row.host_costs[host], row.name) for row in rows if host in row.host_costs),
            key=lambda each: -each[0].at_start,
        )
        if not costs:
            yield Line([absent("Counting…")])
            continue
        at_start, loaded = sum(cost.at_start for cost, _ in costs), sum(cost.loaded for cost, _ in costs)
        headings = (HOSTS[host].label, "At start", "", "All loaded")
        yield Row(
            [[Span(each, DETAIL | Style.STRONG)] for each in headings],
            _HOST_COLUMNS,
            header=True,
            gap=Gap.ITEM,
        )
        for cost, name in costs if len(costs) > 1 else ():
            bar: Cell = Bar(cost.at_start / costs[0][0].at_start) if cost.at_start else []
            server = _going(Span(name), Place(name, "hosts"))
            yield Row(
                [[server], [Span(f"{cost.at_start:,}")], bar, [Span(f"{cost.loaded:,}", Style.MUTED)]],
                _HOST_COLUMNS,
            )
        total = ("Together" if len(costs) > 1 else costs[0][1], f"{at_start:,}", "", f"{loaded:,}")
        yield Row([[Span(each, Style.STRONG)] for each in total], _HOST_COLUMNS)


def search_page(query: str, results: Sequence[tuple[str, Sequence[Item]]]) -> Document:
    """`results` pairs each server's name with its matching items."""
    if not any(items for _, items in results):
        yield Line([absent(f"Nothing in the listed servers matches “{query.strip()}”.")], gap=Gap.PARAGRAPH)
    for server, items in results:
        if items:
            yield section(server, detail(counted(len(items), "match", "matches")))
            yield from shown.first_few(server, items, partial(_result_row, server, query), _RESULTS_AT_FIRST)


def _heading(key: str, sort: str) -> list[Span]:
    column = _COLUMNS[key]
    if not column.heading:
        return []
    arrow = ""
    if key == sort.lstrip("-"):
        arrow = " ▾" if column.descending == (sort == key) else " ▴"
    action = Action(Verb.SET, ("sort", f"-{key}" if sort == key else key))
    return [Span(column.heading + arrow, DETAIL | Style.STRONG, ESTIMATE if key == "context" else "", action)]


def _cells(row: AuditRow, heaviest: int) -> dict[str, Cell]:
    cost = row.audited and row.audited.cost
    extra = f"The instructions take {cost.instructions:,} more." if cost and cost.instructions else ""
    return {
        "server": [_going(Span(row.name, Style.STRONG), Place(row.name))],
        "protocol": [Span(_protocol(row), Style.MUTED)],
        "tools": [Span(f"{row.tools:,}")],
        "context": [Span(f"{row.tokens:,}", tip=extra)] if cost else [],
        "bar": Bar(row.tokens / heaviest) if row.tokens else [],
        "findings": _finding_pills(row.audited) if row.audited else [Span("Checking…", Style.MUTED)],
        "changes": row.changes,
        "time": [Span(row.state or duration(row.seconds), Style.MUTED)],
    }


def _finding_pills(audited: Audited) -> list[Span]:
    if not audited.findings:
        return [Span("none", Style.MUTED)]
    pills = [
        pill(shown.amount(audited, severity), shown.TONE[severity])
        for severity in (Severity.ERROR, Severity.WARNING)
        if audited.counts[severity]
    ]
    if not pills:
        pills = [Span(shown.tally(audited), Style.MUTED)]
    return spaced((_going(each, Place(audited.surface.name, "findings")) for each in pills), Span(" "))


def _trouble(row: AuditRow) -> list[Span]:
    failure = row.run and row.run.failure
    if not row.surface:
        return [Span(row.state, Style.MUTED)]
    if not failure:
        return [Span(row.surface.error or "Listing failed.", Style.ERROR)]
    if failure.needs_sign_in:
        return spaced([Span(failure.cause, Style.WARNING), link("Sign in…", Verb.SIGN_IN, row.name)])
    spans = [Span(failure.cause, Style.MUTED if failure.cancelled else Style.ERROR)]
    if last_words := failure.last_error:
        spans.append(Span(shortened(last_words, _SUMMARY_CHARACTERS), Style.CODE | Style.MUTED))
    return spaced([*spans, link("Show traffic", Verb.GO, Place(row.name, "traffic"))])


def _group_rows(group: FindingGroup) -> Iterator[Block]:
    server = group.findings[0].server
    check = _going(shown.check_span(group.check), Place(server, "findings"))

    def row(finding: Finding) -> Row:
        place = shown.place_span(finding, with_server=True)
        cells = [[shown.severity_pill(finding.severity)], [place], shown.message_spans(finding), [check]]
        return Row(cells, _FINDING_COLUMNS)

    key = f"{server} {group.severity.label} {group.check}"
    return shown.first_few(key, group.findings, row, _FINDINGS_AT_FIRST, f"more {group.check} in {server}")


def _result_row(server: str, query: str, item: Item) -> Row:
    name = [
        _going(
            Span(item.name, Style.CODE), Place(server, kind=item.kind, position=item.position, name=item.name)
        )
    ]
    name += [] if item.kind is Kind.TOOL else [pill(item.kind.noun)]
    summary = excerpt(item, query) or shortened(first_line(item.description), _SUMMARY_CHARACTERS)
    return Row([spaced(name), [Span(summary, Style.MUTED) if summary else NO_DESCRIPTION]], _RESULT_COLUMNS)


def _going(span: Span, place: Place) -> Span:
    """Unlike a link, it keeps its look, and stays in print."""
    return span._replace(action=Action(Verb.GO, place))
