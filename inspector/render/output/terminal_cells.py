"""Measuring and wrapping spans in a terminal's character cells."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from inspector.render.document import Span, Style

_NEVER_FIRST = "、。，．：；！？）」』"


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_character_cells, text))


def span_cells(spans: Sequence[Span]) -> int:
    return sum(cells(span.text) for span in spans)


def wrapped(spans: Sequence[Span], width: int, hang: int = 0) -> Iterator[list[Span]]:
    """At least one row, each of at most `width` cells; those after the first leave room for `hang`."""
    text = "".join(span.text for span in spans)
    if len(text) <= width and cells(text) <= width:
        yield list(spans)
        return
    offsets = [0, *accumulate(len(span.text) for span in spans)]
    for start, end in _rows("".join(_unbroken(span, width - hang) for span in spans), width, hang):
        touched = range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1))
        yield [
            Span(text[max(start, offsets[at]) : min(end, offsets[at + 1])], spans[at].style) for at in touched
        ]


def _unbroken(span: Span, room: int) -> str:
    """Its text as the line breaker sees it: a pill that can fit on a row counts as one word."""
    is_pill = span.style & (Style.PILL | Style.OUTLINE) and len(span.text) <= room
    return span.text.replace(" ", "_") if is_pill else span.text


def _rows(text: str, width: int, hang: int) -> Iterator[tuple[int, int]]:
    start, room = 0, width
    while start < len(text):
        end = start + max(_fitting(text[start : start + room], room), 1)
        if end < len(text):
            end = next((at for at in range(end, start, -1) if _may_break(text, at)), end)
        yield start, end
        start, room = end, width - hang
        while text.startswith(" ", start):
            start += 1


def _fitting(text: str, room: int) -> int:
    return len(text) if text.isascii() else bisect_right(list(accumulate(map(_character_cells, text))), room)


def _may_break(text: str, at: int) -> bool:
    """After a word, or between two wide characters, whose scripts set no spaces."""
    before, after = text[at - 1], text[at]
    if after == " ":
        return before != " "
    return _character_cells(before) == _character_cells(after) == 2 and after not in _NEVER_FIRST


@cache
def _character_cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
