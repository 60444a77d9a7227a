"""A document as GitHub's Markdown, in which no text can become markup, a link or a mention."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from inspector.render.document import Bar, Cell, Document, Line, Role, Row, Span, Style
from inspector.render.flatten import grouped, printed

_PREFIXES = {Role.TITLE: "## ", Role.SECTION: "### ", Role.BANNER: "> ", Role.QUOTE: "> "}
_BAR_BLOCKS = 12
_MARKUP = re.compile(r"[\\`*_\[\]<>&~$|#]")
_STARTS_A_BLOCK = re.compile(r"^(\d*)([-+=.)])")
_WORDS = re.compile(r"(\s+)")
# GitHub makes links and emoji of these even when they are escaped. Only code is left alone.
_LINKED = re.compile(r"://|www\.|@|(?:#|\bGH-)\d|:[a-z+][\w+-]{0,60}:", re.IGNORECASE)


def markdown_lines(document: Document) -> Iterator[str]:
    for number, block in enumerate(grouped(printed(document))):
        if number:
            yield ""
        if isinstance(block, Line):
            text = _inline([*block.spans, Span("  "), *block.aside])
            yield _PREFIXES.get(block.role, "") + _STARTS_A_BLOCK.sub(r"\1\\\2", text)
        else:
            yield from _table(block)


def _table(rows: Sequence[Row]) -> Iterator[str]:
    columns = len(rows[0].weights)
    table = [[*map(_cell, row.cells), *[""] * (columns - len(row.cells))] for row in rows]
    heading = table.pop(0) if rows[0].header else [""] * columns
    return (f"| {' | '.join(cells)} |" for cells in (heading, ["---"] * columns, *table))


def _cell(cell: Cell) -> str:
    if isinstance(cell, Bar):
        return "█" * max(round((cell.end - cell.start) * _BAR_BLOCKS), 1)
    return _inline(cell, in_table=True)


def _inline(spans: Sequence[Span], in_table: bool = False) -> str:
    written = []
    # Neighbouring code is joined, as two fences side by side would read as one.
    for is_code, pieces in groupby(_pieces(spans), lambda piece: piece[0]):
        text = "".join(text for _, text in pieces)
        if is_code:
            written.append(_code(text.replace("|", "\\|") if in_table else text))
        else:
            written.append(_MARKUP.sub(r"\\\g<0>", text))
    return "".join(written).strip()


def _pieces(spans: Sequence[Span]) -> Iterator[tuple[bool, str]]:
    """Each piece of text, after whether it must be code."""
    for is_code, run in groupby((span for span in spans if span.text), lambda span: Style.CODE in span.style):
        text = "".join(span.text for span in run)
        if is_code or not _LINKED.search(text):
            yield is_code, text
        else:
            yield from ((bool(_LINKED.search(word)), word) for word in _WORDS.split(text) if word)


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if text.strip(" ") and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{fence}{padding}{text}{padding}{fence}"
