"""Finding items by the words in their names and descriptions."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial, reduce
from itertools import chain, compress
from operator import and_, not_, or_

from inspector.surface.jsontext import Json, as_text
from inspector.surface.records import Item, Surface

_STRETCH = 100_000
"""A longer text is not taken apart in one call, which would hold up every thread."""
_QUICK_TO_INDEX = 300
_CONTEXT = 30
_COMMON = 32
"""A word is common if it is in one text of this many."""
_DESCRIBED = ("inputSchema", "arguments")
_DATA_KEYWORDS = frozenset(("default", "enum", "const", "examples"))


class _Index:
    """Which texts hold a word. Texts share most of their words, so each is looked through only once.

    A set of texts is one large integer with a byte for each, which makes union and intersection quick.
    """

    def __init__(self, texts: Iterable[str], count: int) -> None:
        self._count = count
        words: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        # One letter is in too many words to gather them all.
        self._letters: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        for at, text in enumerate(map(str.casefold, texts)):
            for word in set(text.split()) if len(text) < _STRETCH else [text]:
                words[word].append(at)
            for letter in set[str]().union(
                *(set(text[s : s + _STRETCH]) for s in range(0, len(text), _STRETCH))
            ):
                self._letters[letter].append(at)
        self._rare = {word: places for word, places in words.items() if len(places) * _COMMON < count}
        self._common = {word: self._set([places]) for word, places in words.items() if word not in self._rare}
        self._recent: dict[str, int] = {}

    def holding(self, words: Iterable[str]) -> bytes:
        """For each text, 1 if it holds all the words, else 0."""
        self._recent = found = {word: self._recent.get(word) or self._look_up(word) for word in words}
        return reduce(and_, found.values()).to_bytes(self._count)

    def _look_up(self, sought: str) -> int:
        if len(sought) == 1:
            return self._set([self._letters.get(sought, ())])
        found = reduce(or_, (texts for word, texts in self._common.items() if sought in word), 0)
        return found | self._set(places for word, places in self._rare.items() if sought in word)

    def _set(self, places: Iterable[Iterable[int]]) -> int:
        flags = bytearray(self._count)
        for at in chain.from_iterable(places):
            flags[at] = 1
        return int.from_bytes(flags)


class Search:
    """An item matches if it holds every word of the query, in any case and order."""

    def __init__(self, surface: Surface) -> None:
        self.items = surface.all_items
        self.is_quick = len(self.items) <= _QUICK_TO_INDEX
        """Whether `find` answers at once."""

    def prepare(self) -> None:
        """Does the slow part ahead of the first keystroke. Any thread may call it."""
        _ = self._everything, self._names
        self.is_quick = True

    def find(self, query: str, *, descriptions: bool = True, others: bool = False) -> Sequence[Item]:
        if not (words := query.casefold().split()):
            return self.items
        flags = (self._everything if descriptions else self._names).holding(words)
        return list(compress(self.items, map(not_, flags) if others else flags))

    @cached_property
    def _names(self) -> _Index:
        return _Index((f"{item.name} {item.title}" for item in self.items), len(self.items))

    @cached_property
    def _everything(self) -> _Index:
        texts = (" ".join((item.name, item.title, *passages(item))) for item in self.items)
        return _Index(texts, len(self.items))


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
