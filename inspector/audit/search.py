"""Finding items by the words in their names and descriptions."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

from inspector.audit.findings import Cost
from inspector.surface.jsontext import Json, as_text
from inspector.surface.records import Item, Kind, Surface

_QUICK_TO_SPLIT = 100_000
_CONTEXT = 30
_DESCRIBED = ("inputSchema", "arguments")
_DATA_KEYWORDS = frozenset(("default", "enum", "const", "examples"))


class _Index:
    """Which texts hold a word. Texts share most of their words, so each is looked through only once."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_word: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        self._by_letter: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        for at, text in enumerate(map(str.casefold, texts)):
            if len(text) > _QUICK_TO_SPLIT:
                self._by_word[text].append(at)
                continue
            for word in set(text.split()):
                self._by_word[word].append(at)
            for letter in set(text):
                self._by_letter[letter].append(at)
        self._unsplit = [text for text in self._by_word if len(text) > _QUICK_TO_SPLIT]
        self._recent: dict[str, set[int]] = {}

    def holding(self, words: Iterable[str]) -> set[int]:
        self._recent = found = {word: self._recent.get(word) or self._look_up(word) for word in words}
        return set.intersection(*found.values())

    def _look_up(self, sought: str) -> set[int]:
        # One letter is in too many words to gather them all.
        words, known = (
            (self._unsplit, self._by_letter.get(sought, ())) if len(sought) == 1 else (self._by_word, ())
        )
        return set(known).union(*[self._by_word[word] for word in words if sought in word])


class Search:
    """An item matches if it holds every word of the query, in any case and order."""

    def __init__(self, surface: Surface) -> None:
        self.items = [item for kind in Kind for item in surface.items(kind)]

    def prepare(self) -> None:
        """Does the slow part ahead of the first keystroke. Any thread may call it."""
        _ = self._everything, self._names

    def find(self, query: str, *, descriptions: bool = True, others: bool = False) -> list[Item]:
        if not (words := query.casefold().split()):
            return self.items
        found = (self._everything if descriptions else self._names).holding(words)
        if others:
            return [item for at, item in enumerate(self.items) if at not in found]
        return [self.items[at] for at in sorted(found)]

    @cached_property
    def _names(self) -> _Index:
        return _Index(f"{item.name} {item.title}" for item in self.items)

    @cached_property
    def _everything(self) -> _Index:
        return _Index(" ".join((item.name, item.title, *passages(item))) for item in self.items)


def heaviest_first(items: Sequence[Item], cost: Cost) -> list[Item]:
    """The tools by their tokens, then the rest as they were."""
    tools = [item for item in items if item.kind is Kind.TOOL]
    return [*sorted(tools, key=lambda tool: -cost.tools[tool.position].total), *items[len(tools) :]]


def highlighter(query: str) -> re.Pattern[str] | None:
    """Leaves out a lone ASCII character, which would light up everything."""
    words = sorted(
        (word for word in query.split() if len(word.encode(errors="replace")) > 1), key=len, reverse=True
    )
    return re.compile("|".join(map(re.escape, words)), re.IGNORECASE) if words else None


def excerpt(item: Item, query: str) -> str:
    """The stretch of a description or parameter's name where the query is first found, if it is."""
    sought = highlighter(query)
    for passage in passages(item) if sought else ():
        if sought and (match := sought.search(passage)):
            start = passage.rfind(" ", 0, max(0, match.start() - _CONTEXT)) + 1
            start = max(start, match.start() - 2 * _CONTEXT)
            end = match.end() + 3 * _CONTEXT
            return f"{'…' * (start > 0)}{' '.join(passage[start:end].split())}{'…' * (end < len(passage))}"
    return ""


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
