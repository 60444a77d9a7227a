"""What happens to JSON and to text in Codex and Copilot CLI, which both treat them as Rust's libraries do."""

import gc
import re
from itertools import compress

from inspector.hosts import refusals
from inspector.hosts.listing import ToolListing
from inspector.hosts.view import Loss, LossKind
from inspector.surface.jsontext import Json, as_object, as_text

DEEPEST_TOOL = 124
"""Levels of JSON in a tool. With the three around it, that is all that a message may have."""

_CONTAINERS = frozenset((dict, list))
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def trim(text: str) -> str:
    return text.strip(_SPACES)


def size(text: str) -> int:
    """In bytes."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def name_taken(product: str, own: str, holder: str) -> Loss | None:
    """Both hosts go through the tools in sorted order, so the list's order does not decide a clash."""
    if own == holder:
        return None
    why = f"{product} gives this tool and {holder} the same name, and keeps that one."
    return Loss(LossKind.TOOL, "name-collision", why, "Rename one of them", ("name",))


def own_names(listing: ToolListing) -> list[str]:
    """Ask through `listing.shared`."""
    return [as_text(as_object(tool).get("name")) for tool in listing.tools]


def unreadable(product: str, listing: ToolListing) -> Loss | None:
    """The loss of a server whose answers the host's parser turns down."""
    if loss := refusals.wire_loss(product, listing, "nan", "lone-surrogate"):
        return loss
    opening = f"{product} gets no tool of this server, because"
    if _SURROGATE.search(listing.instructions):
        why = f"{opening} its instructions hold half of a surrogate pair."
        return Loss(LossKind.SERVER, "lone-surrogate", why, "Cut text between characters")
    if (position := listing.shared(_first_too_deep)) is not None:
        why = f"{opening} a tool has more than {DEEPEST_TOOL} levels of JSON."
        return Loss(LossKind.SERVER, "too-deep", why, "Flatten its schemas", tool=position)
    return None


def _first_too_deep(listing: ToolListing) -> int | None:
    if not _is_too_deep(listing.tools):
        return None
    return next(position for position, tool in enumerate(listing.tools) if _is_too_deep([tool]))


def _is_too_deep(tools: list[Json]) -> bool:
    level = [tools]
    for _ in range(DEEPEST_TOOL + 1):
        members = gc.get_referents(*level)
        level = list(compress(members, map(_CONTAINERS.__contains__, map(type, members))))
        if not level:
            return False
    return True
