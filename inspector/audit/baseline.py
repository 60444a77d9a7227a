"""Which findings an earlier version of a server did not have.

Positions move and wordings change from one release to the next, so a finding is known by its check, the
name of its item, its path without positions, and the server's own words in it.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from inspector.audit.findings import Finding
from inspector.surface.records import Kind, Surface

_POSITION = re.compile(r"/\d+(?=/|$)")


def paged_like(old: Surface, new: Surface) -> Surface:
    """An old side that does not say how its list was paged is taken to have had pages of the same size."""
    if old.knows_paging or new.first_page is None or new.first_page >= old.count(Kind.TOOL):
        return old
    return replace(old, first_page=new.first_page)


def new_findings(
    before: Sequence[Finding], after: Sequence[Finding], former: Mapping[str, str] = {}
) -> list[Finding]:
    """In the order of `after`. `former` gives the earlier names of tools that were renamed."""
    olds: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in before:
        olds[finding.check, finding.kind, finding.item].append(finding)
    news: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in after:
        name = former.get(finding.item, finding.item) if finding.kind is Kind.TOOL else finding.item
        news[finding.check, finding.kind, name].append(finding)
    unknown = {id(each) for key in news for each in _unknown(olds[key], news[key])}
    return [finding for finding in after if id(finding) in unknown]


def _unknown(olds: list[Finding], news: list[Finding]) -> list[Finding]:
    """Of one check in one item. An old finding excuses one new one."""
    spare = olds[::-1]
    unknown = []
    for new in news:
        # From the end, where the next in order is, so that a long list that is unchanged takes one pass.
        at = next((at for at in reversed(range(len(spare))) if _covers(spare[at], new)), None)
        if at is None:
            unknown.append(new)
        else:
            del spare[at]
    # Past a few places a check only counts. Mending one then brings another to light, which is no news.
    came_to_light = sum(each.more for each in olds) - sum(each.more for each in news)
    if came_to_light < 0:
        return unknown or [each for each in news if each.more]
    return unknown[came_to_light:]


def _covers(old: Finding, new: Finding) -> bool:
    if new.severity > old.severity or new.quote != old.quote or not set(new.hosts) <= set(old.hosts):
        return False
    # A finding about two parameters has the path of both, and once one is mended that of the other.
    if not f"{_POSITION.sub('', new.path)}/".startswith(f"{_POSITION.sub('', old.path)}/"):
        return False
    # One about the run may quote what the server printed, which differs each time.
    return new.kind is None or _named(new) <= _named(old)


def _named(finding: Finding) -> set[str]:
    return set(finding.names or finding.wording.split("`")[1::2])
