"""What differs between two surfaces."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Self

from inspector.surface.records import Kind

Path = tuple[str | int, ...]


def is_prose(path: Path) -> bool:
    return bool(path) and path[-1] in ("description", "title", "instructions")


class Edit(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"


class Piece(NamedTuple):
    """A stretch of text that was added or removed or, with no edit, kept."""

    edit: Edit | None
    text: str


@dataclass(frozen=True)
class Change:
    edit: Edit
    """What became of the thing at `path`."""
    path: Path
    """Inside the item, as if every `$ref` were written out. Empty for the item itself."""
    topic: str
    """With `subject` and `predicate`, a sentence: "Parameter", "reason", "is now required"."""
    subject: str
    predicate: str
    breaking: bool = False
    loosened: bool = False
    """A hint that promises less than it did."""
    old: str | None = None
    new: str | None = None
    """The text on each side, where the sentence cannot hold it."""
    kind: Kind | None = None
    """None for a field of the server itself."""
    name: str = ""
    """The item's name, or the key of the server's field."""
    position: int = 0
    """In the new list; for an item that was removed, in the old."""

    @property
    def message(self) -> str:
        return " ".join(filter(None, (self.topic, self.subject, self.predicate))) + "."

    @cached_property
    def pieces(self) -> list[Piece]:
        """From `old` to `new`, word by word."""
        from inspector.diff.words import word_difference

        return [
            Piece(edit, text)
            for step in word_difference(self.old or "", self.new or "")
            for edit, text in zip((None, Edit.REMOVED, Edit.ADDED), step, strict=True)
            if text
        ]


class Group(NamedTuple):
    """The changes to one item, or to one field of the server."""

    kind: Kind | None
    name: str
    position: int
    edit: Edit
    changes: list[Change]

    @property
    def breaking(self) -> bool:
        return any(change.breaking for change in self.changes)

    @property
    def loosened(self) -> bool:
        return any(change.loosened for change in self.changes)


@dataclass(frozen=True)
class Difference:
    changes: tuple[Change, ...] = ()
    unknown: tuple[Kind, ...] = ()
    """The lists that failed on either side, and so were not compared."""
    releases: tuple[str, str] = ("", "")
    """The version that the server gave for itself on each side. A new number alone is no change."""

    def __bool__(self) -> bool:
        return bool(self.changes)

    @cached_property
    def groups(self) -> list[Group]:
        runs = groupby(
            self.changes, lambda change: (change.kind, change.name, change.position, not change.path)
        )
        found = [(key, list(changes)) for key, changes in runs]
        return [
            Group(kind, name, position, changes[0].edit if whole else Edit.CHANGED, changes)
            for (kind, name, position, whole), changes in found
        ]

    @cached_property
    def counts(self) -> Counter[Edit]:
        """Of groups: a tool that changed in three places counts once."""
        return Counter(group.edit for group in self.groups)

    @cached_property
    def breaking(self) -> int:
        return sum(group.breaking for group in self.groups)

    @cached_property
    def loosened(self) -> int:
        return sum(group.loosened for group in self.groups)

    def prepared(self) -> Self:
        """Works out now, on the caller's thread, what the window's would otherwise have to."""
        _ = self.counts, self.breaking, self._statuses
        return self

    def status(self, kind: Kind, position: int) -> Edit | None:
        """Whether this item of the new surface was added or changed."""
        return self._statuses.get((kind, position))

    @cached_property
    def _statuses(self) -> dict[tuple[Kind | None, int], Edit]:
        return {
            (each.kind, each.position): each.edit for each in self.groups if each.edit is not Edit.REMOVED
        }
