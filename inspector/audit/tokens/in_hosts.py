"""What a server's tools cost as a host hands them to the model."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from inspector.audit.tokens.count import count_texts
from inspector.hosts import table
from inspector.hosts.view import ServerView
from inspector.surface.records import Status, Surface


class HostCost(NamedTuple):
    """In tokens."""

    at_start: int
    loaded: int
    """Once the model has every tool."""
    tools: Sequence[int]
    """By position. A tool that is lost costs nothing."""


_counted: WeakKeyDictionary[ServerView, HostCost] = WeakKeyDictionary()


def host_cost(view: ServerView) -> HostCost:
    """Blocks. Any thread may call it."""
    if view not in _counted:
        texts, is_upfront = [], []
        for tool in view.tools:
            texts.append(tool.counted_text)
            is_upfront.append(not tool.is_deferred)
        tokens = count_texts([*texts, *view.opening()])
        of_tools, opening = tokens[: len(texts)], sum(tokens[len(texts) :])
        _counted[view] = HostCost(opening + sum(compress(of_tools, is_upfront)), sum(tokens), of_tools)
    return _counted[view]


def costs_together(hosts: Sequence[str], surfaces: Sequence[Surface]) -> list[dict[str, HostCost]]:
    """For each surface that was listed, by host. Whether a host defers tools can depend on the others."""
    listed = [each for each in surfaces if each.status is not Status.FAILED]
    costs: dict[Surface, dict[str, HostCost]] = {each: {} for each in surfaces}
    for host in hosts:
        for surface, view in zip(listed, table.views_together(host, listed), strict=True):
            costs[surface][host] = host_cost(view)
    return list(costs.values())
