"""A table's columns: how much room each needs for its words to stay whole, and how much it gets."""

import re
from collections.abc import Sequence

from inspector.render.document import Bar, Cell, Row, Span, Style
from inspector.ui.document.textbox import natural_width, widest_word
from inspector.ui.kit import theme

CELL_SPACING = 12

_BAR_WIDTH = 14
_SHORT_TEXT = 72
"""A cell up to this wide never wraps."""
_LONG_WORD = 190
"""A word wider than this may break. Where there is room, a cell up to this wide does not wrap."""
_PROSE = 130
"""The least for a cell that is wider than that."""
_NUMBER = re.compile(r"[\d,.]+( of [\d,]+| m?s)?")


class Table:
    def __init__(self, rows: Sequence[Row], width: float) -> None:
        """Measured on some of its rows, which all have the same weights."""
        weights = rows[0].weights
        self.headings = rows[0].cells if rows[0].header else ()
        # The last cell of a short row spans several columns, and so says nothing about its own.
        own_cells = [row.cells if len(row.cells) >= len(weights) else row.cells[:-1] for row in rows]
        columns = [[cells[at] for cells in own_cells if at < len(cells)] for at in range(len(weights))]
        least = [max(map(_least_width, column), default=0) for column in columns]
        easy = [max(map(_easy_width, column), default=0) for column in columns]
        self.stacked = sum(least) > width and len(weights) > 1
        """Too narrow for columns, so each row lists its cells beneath the first."""
        if sum(easy) > width:
            self.widths = _grown(least, easy, width)
        else:
            self.widths = _grown(easy, [width * weight / sum(weights) for weight in weights], width)
        body = [cells for row, cells in zip(rows, own_cells, strict=True) if not row.header]
        self.numeric = [
            _are_numbers([cells[at] for cells in body if at < len(cells)]) for at in range(len(weights))
        ]

    def holds(self, row: Row) -> bool:
        """Whether the row can be set in columns. One that was not measured may have a longer number."""
        cells = zip(row.cells, self.widths, strict=False)
        return not self.stacked and all(
            _least_width(cell) <= width + 1 for cell, width in cells if _is_number(cell)
        )


def _grown(widths: Sequence[float], wanted: Sequence[float], total: float) -> list[float]:
    """Shares what is left of the total among the columns that want more."""
    lacks = [max(0, want - width) for width, want in zip(widths, wanted, strict=True)]
    share = (total - sum(widths)) / (sum(lacks) or 1)
    return [width + share * lack for width, lack in zip(widths, lacks, strict=True)]


def _least_width(cell: Cell) -> float:
    if isinstance(cell, Bar):
        return theme.px(_BAR_WIDTH + CELL_SPACING)
    if not cell:
        return 0
    word, whole = min(widest_word(cell), theme.px(_LONG_WORD)), natural_width(cell)
    row = theme.px(_PROSE) if whole > theme.px(_LONG_WORD) else min(whole, theme.px(_SHORT_TEXT))
    return max(word, row) + theme.px(CELL_SPACING)


def _easy_width(cell: Cell) -> float:
    if isinstance(cell, Bar) or not cell:
        return _least_width(cell)
    return min(natural_width(cell), theme.px(_LONG_WORD)) + theme.px(CELL_SPACING)


def _are_numbers(cells: Sequence[Cell]) -> bool:
    """Most of them, as a column of numbers may have a dash or a word where one is unknown."""
    filled = [cell for cell in cells if cell]
    return 2 * sum(map(_is_number, filled)) > len(filled)


def _is_number(cell: Cell) -> bool:
    match cell:
        case [Span(text, style)]:
            return Style.PILL not in style and bool(_NUMBER.fullmatch(text))
    return False
