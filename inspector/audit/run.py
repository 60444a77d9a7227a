"""An audit: the checks and the token counts. Nothing is fetched, and no server's pattern is ever run."""

from bisect import insort
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from threading import Thread
from weakref import WeakKeyDictionary

from inspector.audit.checks import explained
from inspector.audit.checks.across import among_others, on_server_among_others
from inspector.audit.findings import Audited, Cost, Finding, Severity
from inspector.audit.rules import Check, Hit, Hits, inert
from inspector.audit.subjects import (
    Tool,
    on_server,
    on_text,
    on_tool,
    placed_strings,
    server_texts,
    strings,
)
from inspector.audit.tokens.count import CountFailed, count_tokens
from inspector.surface.jsontext import Json, pointer
from inspector.surface.records import Item, Kind, Surface

PLACES_PER_ITEM = 5
"""One check reports this many places in an item, and counts the rest."""

# Ends a sentence, a line and any run, so that no string changes what is found in the next.
_BETWEEN_STRINGS = ".\n."


# What a surface shows by itself is worked out once, however often the servers beside it change.
_own_findings: WeakKeyDictionary[Surface, list[Finding]] = WeakKeyDictionary()
_costs: WeakKeyDictionary[Surface, Cost] = WeakKeyDictionary()


def audit(servers: Mapping[Surface, frozenset[str]], hosts: Collection[str] = ()) -> list[Audited]:
    """The whole audit of servers that are connected together, each with the checks that it ignores.

    Given the ids of hosts, it leaves out what only other hosts suffer.
    """
    why_no_cost = ""

    def count() -> None:
        nonlocal why_no_cost
        try:
            for surface in servers:
                if surface not in _costs:
                    _costs[surface] = count_tokens(surface)
        except CountFailed as error:
            why_no_cost = str(error)

    # The tokenizer is another process, so it counts while the checks run.
    counting = Thread(target=count, name="tokens", daemon=True)
    counting.start()
    for surface in servers:
        if surface not in _own_findings:
            _own_findings[surface] = check_server(surface)
    across = check_across(servers)
    counting.join()
    audited = []
    for surface, ignored in servers.items():
        findings = [each for each in _own_findings[surface] + across[surface.name] if each.concerns(hosts)]
        audited.append(Audited(surface, findings, _costs.get(surface), ignored, why_no_cost))
    return audited


def check_server(surface: Surface) -> list[Finding]:
    """All that does not depend on other servers."""
    findings = [
        Finding(check, explained(check).severities[0], surface.name, None, 0, "", "", inert(message))
        for check, message in surface.problems
    ]
    for check, look in on_server.members:
        findings += _by_item(check, look(surface), surface)
    findings += _in_text(server_texts(surface), surface, None)
    for item in surface.all_items:
        findings += _in_text(item.sent, surface, item)
        if item.kind is Kind.TOOL:
            tool = Tool(item, surface)
            for check, look_at_tool in on_tool.members:
                findings += _findings(check, look_at_tool(tool), surface, item)
    return findings


def check_across(surfaces: Iterable[Surface]) -> Mapping[str, list[Finding]]:
    """By server, what comes of being connected together. A surface's text is read only the first time."""
    findings: dict[str, list[Finding]] = {}
    for server in among_others(list(surfaces)):
        found = (
            _by_item(check, look(server), server.surface) for check, look in on_server_among_others.members
        )
        findings[server.surface.name] = [finding for each in found for finding in each]
    return findings


def _in_text(sent: Json, surface: Surface, item: Item | None) -> Iterator[Finding]:
    everything = _BETWEEN_STRINGS.join(strings(sent))
    for check, look in on_text.members:
        if any(look(everything)):  # Seldom, so most items are never walked string by string.
            hits = (hit._replace(path=path) for path, text in placed_strings(sent) for hit in look(text))
            yield from _findings(check, hits, surface, item)


def _by_item(check: Check, hits: Hits, surface: Surface) -> Iterator[Finding]:
    for item, together in groupby(hits, lambda hit: hit.item):
        yield from _findings(check, together, surface, item)


def _findings(check: Check, hits: Hits, surface: Surface, item: Item | None) -> list[Finding]:
    """The most severe few. The last of them counts the rest."""
    kept: list[tuple[Severity, Hit]] = []
    more = 0
    for hit in hits:
        insort(kept, (hit.severity or check.severities[0], hit), key=lambda pair: -pair[0])
        if len(kept) > PLACES_PER_ITEM:
            kept.pop()
            more += 1
    if not kept:
        return []
    kind, position, name = (item.kind, item.position, item.name) if item else (None, 0, "")
    findings = [
        Finding(
            check.id, severity, surface.name, kind, position, name, pointer(hit.path), hit.wording, hit.quote
        )
        for severity, hit in kept
    ]
    return [*findings[:-1], findings[-1]._replace(more=more)] if more else findings
