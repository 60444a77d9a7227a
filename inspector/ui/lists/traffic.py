"""A run's traffic, an entry to a row."""

import re

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from inspector.base.words import duration
from inspector.pages.traffic import MESSAGES, arrow
from inspector.render import parts
from inspector.render.document import Span, Style
from inspector.surface.traffic import TrafficEntry
from inspector.ui.kit import theme
from inspector.ui.kit.drawing import draw_text, draw_trailing
from inspector.ui.lists.rows import RowList


class TrafficList(RowList[TrafficEntry]):
    def __init__(self) -> None:
        super().__init__("Traffic entries", "page")
        self.sought: re.Pattern[str] | None = None

    def row_height(self) -> int:
        return theme.px(25)

    def paint_row(self, painter: QPainter, row: TrafficEntry, area: QRectF) -> None:
        def starting(left: int) -> QRectF:
            return area.adjusted(theme.px(left), 0, 0, 0)

        draw_trailing(
            painter,
            QRectF(area.left(), area.top(), theme.px(58), area.height()),
            parts.detail(duration(row.time)),
        )
        draw_text(painter, starting(72), Span(arrow(row), Style.ACCENT if row.outgoing else Style.MUTED))
        draw_text(painter, starting(94), parts.detail(row.channel))
        took = parts.detail("" if row.seconds is None else f"took {duration(row.seconds)}")
        tone = Style.ERROR if row.failed else Style.PLAIN if row.channel in MESSAGES else Style.MUTED
        draw_text(
            painter,
            draw_trailing(painter, starting(174), took),
            Span(row.summary, Style.CODE | tone),
            self.sought,
        )

    def words(self, row: TrafficEntry) -> str:
        return (
            f"{row.channel} {'sent' if row.outgoing else 'received'} at {duration(row.time)}: {row.summary}"
        )
