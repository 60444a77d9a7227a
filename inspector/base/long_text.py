"""Searching a long text a stretch at a time. One call over all of it would hold up the window's thread."""

import re
from collections.abc import Iterator

STRETCH = 200_000
_OVERLAP = 100


def stretches(text: str) -> Iterator[str]:
    return (text[start : start + STRETCH] for start in range(0, len(text), STRETCH))


def runs(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, int]]:
    """Each match's start and end. The pattern is one class of characters, repeated once or a few times."""
    start = 0
    while start < len(text):
        limit = start + STRETCH
        found = pattern.search(text, start, limit)
        if not found:
            start = limit - _OVERLAP if limit < len(text) else limit
            continue
        start = found.end()
        while start == limit and (
            more := pattern.match(text, max(found.start(), limit - _OVERLAP), limit + STRETCH)
        ):
            start, limit = more.end(), limit + STRETCH
        yield found.start(), start
