"""A short list of pages."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from inspector.render.document import Span
from inspector.ui.kit import theme
from inspector.ui.kit.drawing import draw_text, draw_trailing, width_of
from inspector.ui.lists.rows import RowList


class PageLink(NamedTuple):
    page: str
    note: Span = Span("")


class PageList(RowList[PageLink]):
    def __init__(self, name: str, ground: str) -> None:
        super().__init__(name, ground)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_links(self, links: Sequence[PageLink], page: str | None) -> None:
        current = next((at for at, link in enumerate(links) if link.page == page), -1)
        if len(links) == len(self.rows):
            self.show_notes(links)
            self.mark(current)
        else:
            self.set_rows(links, current)

    def show_notes(self, links: Sequence[PageLink]) -> None:
        if links != self.rows:
            self.rows = links
            self.viewport().update()

    def set_rows(self, rows: Sequence[PageLink], current: int = -1) -> None:
        self.setFixedHeight(len(rows) * self.row_height())
        super().set_rows(rows, current)

    def row_height(self) -> int:
        return theme.px(30)

    def paint_row(self, painter: QPainter, row: PageLink, area: QRectF) -> None:
        name = Span(row.page.capitalize())
        if width_of(name, row.note) <= area.width():
            area = draw_trailing(painter, area, row.note)
        draw_text(painter, area, name)

    def words(self, row: PageLink) -> str:
        return f"{row.page.capitalize()}, {row.note.tip or row.note.text}"
