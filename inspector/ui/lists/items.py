"""A server's tools, prompts, resources and templates as one list."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from inspector.pages.hints import DECLARED_TONES
from inspector.render import parts
from inspector.render.description.displays import first_line
from inspector.render.document import Span, Style
from inspector.surface.hints import DESTRUCTIVE, READ_ONLY, Hint, declared
from inspector.surface.records import Item, Kind, Surface
from inspector.ui.kit import theme
from inspector.ui.kit.drawing import compact, draw_text, draw_trailing, halves, width_of
from inspector.ui.lists.rows import RowList
from inspector.ui.model.result import Result

HEADING = Style.SMALL | Style.STRONG | Style.MUTED

_ORDER = {kind: at for at, kind in enumerate(Kind)}
_TOKENS_WIDTH = 36


class Heading(NamedTuple):
    text: str


_ICONS = {READ_ONLY: "glasses", DESTRUCTIVE: "flame"}


def _meaning(hint: Hint) -> str:
    return f"The server declares this tool {hint.if_true.label}."


class ItemList(RowList[Item | Heading]):
    """The first heading is not a row: it stays above the list, as `heading_at_top` words it."""

    def __init__(self) -> None:
        super().__init__("Tools, prompts and resources", "list")
        self.with_descriptions = True
        self.sought: re.Pattern[str] | None = None
        self.result: Result | None = None
        self._headings: dict[int, str] = {}

    def show_items(self, surface: Surface | None, items: Sequence[Item], filtered: bool) -> None:
        """The items come grouped by kind."""
        rows: list[Item | Heading] = []
        self._headings = {}
        edges = [bisect_left(items, at, key=lambda item: _ORDER[item.kind]) for at in range(len(Kind) + 1)]
        for kind, start, end in zip(Kind, edges, edges[1:], strict=False):
            total = surface.count(kind) if surface else 0
            heading = f"{kind.noun.upper()}S"
            if surface and surface.lists.get(kind) is not None:
                heading += f" · {end - start:,} of {total:,}" if filtered else f" · {total:,}"
                heading += "" if kind in surface.whole_lists else " · partial"
            if kind is Kind.TOOL:
                self._headings[-1] = heading
            elif total:
                self._headings[len(rows)] = heading
                rows.append(Heading(heading))
            rows += items[start:end]
        self.set_rows(rows)

    def heading_at_top(self) -> str:
        top = max(self.rowAt(0), 0)
        return self._headings[max(number for number in self._headings if number < top)]

    def number_of(self, item: Item) -> int:
        """-1 if the filter hides it."""
        likely = item.position
        if likely < len(self.rows) and self.rows[likely] is item:
            return likely
        return next((at for at, row in enumerate(self.rows) if row is item), -1)

    def row_height(self) -> int:
        return theme.px(46 if self.with_descriptions else 28)

    def odd_heights(self) -> Iterable[tuple[int, int]]:
        return ((number, theme.px(38)) for number in self._headings if number >= 0)

    def selectable(self, row: Item | Heading) -> bool:
        return isinstance(row, Item)

    def paint_row(self, painter: QPainter, row: Item | Heading, area: QRectF) -> None:
        if isinstance(row, Heading):
            draw_text(painter, area.adjusted(0, theme.px(12), 0, 0), Span(row.text, HEADING))
            return
        if self.with_descriptions:
            summary = parts.detail(first_line(row.description))
            missing = Span("No description", parts.DETAIL | Style.EMPHASIS)
            draw_text(
                painter, halves(area)[1], *((summary, self.sought) if summary.text else (missing, None))
            )
        line = self._name_line(area)
        if (tokens := self._tokens(row)) is not None:
            draw_trailing(painter, line, parts.detail(f"{tokens:,}"))
            line.setRight(line.right() - self._tokens_width(row))
        for hint, place in self._emblem_places(row, area):
            theme.draw_icon(painter, _ICONS[hint], place, DECLARED_TONES[hint])
            line.setRight(place.left() - 2)
        name, badge = Span(row.name, Style.CODE), self._badge(row)
        if badge.text:
            line = draw_trailing(
                painter, line, badge if width_of(name, badge) <= line.width() else compact(badge)
            )
        # Names and addresses often share a start and differ at the end.
        draw_text(painter, line, name, self.sought, Qt.TextElideMode.ElideMiddle)

    def _tokens(self, item: Item) -> int | None:
        return self.result.tokens_of(item) if self.result else None

    def _tokens_width(self, item: Item) -> float:
        if (tokens := self._tokens(item)) is None:
            return 0
        return max(theme.px(_TOKENS_WIDTH), width_of(parts.detail(f"{tokens:,}")) + theme.px(4))

    def _badge(self, item: Item) -> Span:
        difference = self.result.difference if self.result else None
        edit = difference.status(item.kind, item.position) if difference else None
        return parts.pill(edit or "", Style.GOOD if edit == "added" else Style.ACCENT)

    def _name_line(self, area: QRectF) -> QRectF:
        return halves(area)[0] if self.with_descriptions else QRectF(area)

    def _emblem_places(self, item: Item, area: QRectF) -> Iterable[tuple[Hint, QRectF]]:
        line, side = self._name_line(area), theme.px(20)
        right = line.right() - self._tokens_width(item)
        for at, hint in enumerate(reversed(declared(item)), start=1):
            yield hint, QRectF(right - at * side, line.top(), side, line.height())

    def tip(self, row: Item | Heading, point: QPointF, area: QRectF) -> str:
        if isinstance(row, Heading):
            return ""
        pointed = (_meaning(hint) for hint, place in self._emblem_places(row, area) if place.contains(point))
        return next(pointed, row.description.strip() or "No description")

    def words(self, row: Item | Heading) -> str:
        if isinstance(row, Heading):
            return row.text
        return " ".join((f"{row.name}.", first_line(row.description), *map(_meaning, declared(row))))
