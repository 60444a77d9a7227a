"""Which server of a file is which, after the file was edited. The window and the history both go by this."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter
from typing import NamedTuple


class Identity(NamedTuple):
    name: str
    launch: str
    """A digest of how it is started or reached, without its secrets."""


def match(
    before: Sequence[Identity], after: Sequence[Identity], removed: Sequence[Identity] = ()
) -> list[int | None]:
    """For each of `after`, its position in `before` followed by `removed`. None for a new server.

    A removed server has given up its name, and is known again only by its launch.
    """
    earlier = [*before, *removed]
    listed, unlisted = range(len(before)), range(len(before), len(earlier))
    found: list[int | None] = [None] * len(after)

    def pair(candidates: range, key: Callable[[Identity], Hashable]) -> None:
        taken = set(found)
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for position in candidates:
            if position not in taken:
                free[key(earlier[position])].append(position)
        for number, identity in enumerate(after):
            if found[number] is None and (positions := free.get(key(identity))):
                found[number] = positions.popleft()

    pair(listed, tuple)  # Untouched.
    pair(listed, attrgetter("launch"))  # Renamed, perhaps to a name that another has just left.
    pair(listed, attrgetter("name"))  # Edited.
    pair(unlisted, tuple)  # Put back.
    pair(unlisted, attrgetter("launch"))  # Put back under another name.
    return found
