"""Measuring and wrapping spans in a terminal's character cells."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from inspector.render.document import Span

_WORD = re.compile(r" +|[^ \u2e80-\u9fff]+|.[、。，）」]?", re.DOTALL)


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_character_cells, text))


def span_cells(spans: Sequence[Span]) -> int:
    return sum(cells(span.text) for span in spans)


def wrapped(spans: Sequence[Span], width: int, hang: int = 0) -> list[list[Span]]:
    """Rows of at most `width` cells; those after the first leave room for `hang`."""
    if span_cells(spans) <= width:
        return [list(spans)]
    rows: list[list[Span]] = [[]]
    space: list[Span] = []
    room = width
    for word in _words(spans):
        if word[0].text[0] == " ":
            space = word
            continue
        whole = span_cells(word) <= width - hang
        for piece in [word] if whole else ([each] for each in _characters(word)):
            needed = span_cells(space) + span_cells(piece)
            if needed > room and rows[-1]:
                rows.append([])
                room = width - hang
            if needed > room or (len(rows) > 1 and not rows[-1]):
                space = []
            rows[-1] += space + piece
            room, space = room - span_cells(space) - span_cells(piece), []
    return rows


def _words(spans: Sequence[Span]) -> Iterator[list[Span]]:
    """Runs of spaces and of other characters, which can reach across spans. An ideograph is a word."""
    word: list[Span] = []
    for span in spans:
        for number, text in enumerate(_WORD.findall(span.text)):
            if word and (number or (text[0] == " ") != (word[0].text[0] == " ")):
                yield word
                word = []
            word.append(Span(text, span.style))
    if word:
        yield word


def _characters(word: list[Span]) -> Iterator[Span]:
    return (Span(character, span.style) for span in word for character in span.text)


def _character_cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
