"""The servers, each with its state."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from inspector.render import parts
from inspector.render.document import Span, Style
from inspector.ui.kit import theme
from inspector.ui.kit.drawing import draw_text, draw_trailing, halves, outline, rounded, width_of
from inspector.ui.lists.rows import RowList
from inspector.ui.model.server import Server, State
from inspector.ui.pages.notes import server_badges

_TONES = {
    State.RUNNING: Style.ACCENT,
    State.LISTED: Style.GOOD,
    State.PARTIAL: Style.WARNING,
    State.SIGN_IN: Style.WARNING,
    State.FAILED: Style.ERROR,
}


class ServerRows(RowList[Server]):
    def __init__(self) -> None:
        super().__init__("Servers", "sidebar")

    def row_height(self) -> int:
        return theme.px(47)

    def paint_row(self, painter: QPainter, row: Server, area: QRectF) -> None:
        side = theme.px(7)
        dot = QRectF(area.left() + 0.5, area.center().y() - side / 2, side, side)
        if tone := _TONES.get(row.state):
            rounded(painter, dot, theme.ink(tone), side / 2)
        else:
            outline(painter, dot.adjusted(0.5, 0.5, -0.5, -0.5), theme.color("muted"), side / 2)
        area = area.adjusted(theme.px(16), 0, 0, 0)
        first, second = halves(area)
        # The name comes first: in a narrow column, the badges take the summary's room alone.
        badges = server_badges(row)
        crowded = width_of(Span(row.name), *badges) > area.width()
        for badge in badges:
            second.setRight(draw_trailing(painter, second if crowded else area, badge).right())
            area.setRight(second.right())
        if not crowded:
            first.setRight(area.right())
        draw_text(painter, first, Span(row.name, Style.MUTED if row.entry.disabled else Style.PLAIN))
        draw_text(painter, second, parts.detail(row.summary))

    def words(self, row: Server) -> str:
        return ", ".join((row.name, row.summary, *(badge.tip for badge in server_badges(row))))

    def tip(self, row: Server, point: QPointF, area: QRectF) -> str:
        cause = row.latest.surface.error if row.latest else None
        return "\n".join((row.name, cause or row.summary, *(badge.tip for badge in server_badges(row))))
