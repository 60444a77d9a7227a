"""Finding an item again in a list that a refresh may have changed."""

from typing import NamedTuple, Self

from inspector.audit.findings import heaviest_first
from inspector.surface.records import Item, Kind, Status
from inspector.ui.model.server import Server

ITEM = "item"
"""The page of an item. With no bookmark, it stands for the first tool."""


class Bookmark(NamedTuple):
    """It goes by name, so that it outlasts a refresh. The position tells namesakes apart."""

    kind: Kind
    name: str
    position: int = 0

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(item.kind, item.name, item.position)


def marked_item(server: Server, mark: Bookmark | None, by_tokens: bool) -> Item | None:
    if server.search is None or server.run is None:
        return None
    items = server.search.items
    if mark is None:
        if not items or server.run.surface.status is not Status.OK:
            return None
        return heaviest_first(items, server.cost)[0] if by_tokens and server.cost else items[0]
    if mark.position < len(items) and Bookmark.of(items[mark.position]) == mark:
        return items[mark.position]
    namesakes = [item for item in items if item.kind is mark.kind and item.name == mark.name]
    return min(namesakes, key=lambda item: abs(item.position - mark.position), default=None)


def linked(server: Server, kind: Kind, position: int) -> Bookmark | None:
    """A link gives a position in the run, its audit or its changes. The last two may be of the run before.

    So there is a bookmark only if all three have the same name there.
    """
    marks = set()
    for surface in (each.surface for each in (server.run, server.audited, server.past) if each):
        listed = surface.lists.get(kind) or []
        marks.add(Bookmark.of(Item(kind, position, listed[position])) if position < len(listed) else None)
    return marks.pop() if len(marks) == 1 else None
