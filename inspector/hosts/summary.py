"""What one host does to a whole server, with tools that lose the same thing taken together."""

from collections.abc import Sequence
from typing import NamedTuple

from inspector.hosts.view import Loss, LossKind, ServerView


class SharedLoss(NamedTuple):
    example: Loss
    positions: list[int]
    """Of the tools that have it."""


class HostSummary(NamedTuple):
    view: ServerView
    arriving: int
    shared: Sequence[SharedLoss]
    """The gravest first. A tool that never arrives is here even if it asked for that."""
    losing: frozenset[int]
    """The positions of the tools that lose something."""


def matters(loss: Loss) -> bool:
    """A tool that is only renamed still works as it did."""
    return not loss.harmless and loss.kind is not LossKind.NAME


def summarised(view: ServerView) -> HostSummary:
    by_cause: dict[tuple[LossKind, str], SharedLoss] = {}
    for position, tool in enumerate(view.tools):
        for loss in filter(matters, tool.losses) if tool.sent else tool.losses[:1]:
            positions = by_cause.setdefault((loss.kind, loss.cause), SharedLoss(loss, [])).positions
            if positions[-1:] != [position]:
                positions.append(position)
    shared = [by_cause[key] for key in sorted(by_cause)]
    losing = frozenset(position for each in shared if matters(each.example) for position in each.positions)
    return HostSummary(view, sum(tool.sent is not None for tool in view.tools), shared, losing)
