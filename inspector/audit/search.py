"""Finding items by the words in their names and descriptions."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from inspector.audit.findings import Cost
from inspector.surface.jsontext import Json, as_text
from inspector.surface.records import Item, Kind, Surface

_DESCRIBED = ("inputSchema", "arguments")
_DATA_KEYWORDS = frozenset(("default", "enum", "const", "examples"))


class Search:
    """An item matches if it holds every word of the query, in any case and order."""

    def __init__(self, surface: Surface) -> None:
        self.items = [item for kind in Kind for item in surface.items(kind)]
        self._found: dict[tuple[bool, bytes], Sequence[int]] = {}
        """For the query and each start of it, so that typing on narrows and deleting costs nothing."""

    def prepare(self) -> None:
        """Does the slow part ahead of the first keystroke. Any thread may call it."""
        _ = self._everything

    def find(self, query: str, *, descriptions: bool = True, others: bool = False) -> list[Item]:
        if not query.strip():
            return self.items
        found = self._matching(_folded(query), descriptions)
        if others:
            matching = set(found)
            return [item for at, item in enumerate(self.items) if at not in matching]
        return [self.items[at] for at in found]

    def _matching(self, query: bytes, descriptions: bool) -> Sequence[int]:
        texts = self._everything if descriptions else self._names
        known = {
            key: found
            for key, found in self._found.items()
            if key[0] == descriptions and query.startswith(key[1])
        }
        nearest = max(known, default=(descriptions, b""))
        found = known.get(nearest, range(len(texts)))
        for word in set(query.split()) - set(nearest[1].split()):
            found = [at for at in found if texts[at].find(word) >= 0]
        self._found = known | {(descriptions, query): found}
        return found

    @cached_property
    def _names(self) -> list[bytes]:
        return [_folded(f"{item.name}\n{item.title}") for item in self.items]

    @cached_property
    def _everything(self) -> list[bytes]:
        return [_folded("\n".join((item.name, item.title, *passages(item)))) for item in self.items]


def _folded(text: str) -> bytes:
    """As UTF-8, since one emoji makes a whole string four times as large."""
    return text.casefold().encode(errors="surrogatepass")


def heaviest_first(items: Sequence[Item], cost: Cost) -> list[Item]:
    """The tools by their tokens, then the rest as they were."""
    tools = [item for item in items if item.kind is Kind.TOOL]
    return [*sorted(tools, key=lambda tool: -cost.tools[tool.position].total), *items[len(tools) :]]


def highlighter(query: str) -> re.Pattern[str] | None:
    words = sorted(query.split(), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, words)), re.IGNORECASE) if words else None


def passages(item: Item) -> Iterator[str]:
    """The item's description, then the names and descriptions of its parameters at any depth."""
    yield item.description
    pending: list[Json] = [item.get(key) for key in _DESCRIBED]
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            pending += part
        elif isinstance(part, dict):
            for key, value in part.items():
                if key == "properties" and isinstance(value, dict):
                    yield from value
                    pending += value.values()
                elif key in ("description", "name") and as_text(value):
                    yield value
                elif key not in _DATA_KEYWORDS and isinstance(value, dict | list):
                    pending.append(value)
