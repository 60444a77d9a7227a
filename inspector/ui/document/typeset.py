"""One line or table row, set in a width and ready to paint."""

import re
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter

from inspector.render.document import Action, Bar, Line, Role, Row, Span, Style, Verb
from inspector.ui.document.textbox import TextBox, row_height
from inspector.ui.kit import theme
from inspector.ui.kit.drawing import outline, rounded

_GAPS = (0, 6, 10, 18)
_INDENT = 17
_READING_WIDTH = 780
_CELL_SPACING = 12
_SHORT_COLUMN = 13
# The space above, below and to either side of the text.
_PADDING = {
    Role.TITLE: (0, 2, 0),
    Role.SECTION: (0, 13, 0),
    Role.BANNER: (6, 6, 12),
    Role.CODE: (0, 0, 10),
    Role.QUOTE: (0, 0, 12),
}
_ROW_PADDING = 5


def texts_of(block: Line | Row) -> list[Sequence[Span]]:
    """The spans of each of the block's boxes."""
    if isinstance(block, Row):
        return [cell for cell in block.cells if not isinstance(cell, Bar)]
    return [block.spans, block.aside] if block.aside else [block.spans]


def controls_of(block: Line | Row) -> list[Span]:
    """What the keyboard can reach in the block, in order."""
    controls = [span for spans in texts_of(block) for span in spans if span.action]
    if isinstance(block, Line) and block.fold:
        heading = "".join(span.text for span in block.spans if Style.ICON not in span.style)
        controls.insert(0, Span(heading, action=Action(Verb.FOLD, block.fold[0])))
    return list({id(span.action): span for span in controls}.values())


def estimated_height(block: Line | Row, width: float) -> int:
    """Good enough for the scroll bar until the block is first seen."""
    if isinstance(block, Row):
        return theme.px(_GAPS[block.gap]) + row_height() + 2 * theme.px(_ROW_PADDING) + 1
    length = sum(len(span.text) for span in block.spans) if block.wrap else 0
    return theme.px(_GAPS[block.gap]) + row_height() * (1 + int(length * theme.px(6.5) / width))


class Typeset:
    """Coordinates count from the top of the block's gap and the left of the page's text."""

    def __init__(self, block: Line | Row, width: float) -> None:
        self.block = block
        self.boxes: list[TextBox] = []
        self._bars: list[QRectF] = []
        self.width = width
        self._top = theme.px(_GAPS[block.gap])
        self._left = min(block.indent * theme.px(_INDENT), width / 2)
        self.height = self._set_row(block) if isinstance(block, Row) else self._set_line(block)

    def _set_line(self, line: Line) -> int:
        above, below, side = map(theme.px, _PADDING.get(line.role, (0, 0, 0)))
        left = (self._left or (theme.px(_INDENT) if line.fold else 0)) + side
        top, room = self._top + above, self.width - side - left
        aside = TextBox(line.aside, room) if line.aside else None
        # A narrow aside always stays beside the text, and a wide one only if the text need not wrap for it.
        beside = aside is not None and (
            aside.width < room * 0.4
            or aside.width + theme.px(_CELL_SPACING) + TextBox(line.spans, None).width < room
        )
        if aside and beside:
            room -= aside.width + theme.px(_CELL_SPACING)
        elif line.role is Role.TEXT:
            room = min(room, theme.px(_READING_WIDTH))
        text = self._place(
            TextBox(line.spans, room if line.wrap else None, line.hang, line.continued), left, top
        )
        bottom = top + text.height
        if aside:
            lowered = theme.px(5) if line.role is Role.TITLE else 0
            self._place(aside, self.width - side - aside.width, top + lowered if beside else bottom + 4)
            bottom = max(bottom, round(aside.area.bottom()))
        return bottom + below

    def _set_row(self, row: Row) -> int:
        left, top, tallest = self._left, self._top + theme.px(_ROW_PADDING), row_height()
        widths = _column_widths(row.weights, self.width - self._left)
        for column, (cell, width) in enumerate(zip(row.cells, widths, strict=False), start=1):
            share = self.width - left if column == len(row.cells) else width
            room = max(share - theme.px(_CELL_SPACING), 10)
            if isinstance(cell, Bar):
                length = max((cell.end - cell.start) * room, theme.px(4))
                self._bars.append(QRectF(left + cell.start * room, top + theme.px(7), length, theme.px(8)))
            else:
                if len(cell) == 1 and Style.PILL in cell[0].style:
                    room += theme.px(_CELL_SPACING) - 2  # Its own padding sets it apart.
                tallest = max(tallest, self._place(TextBox(cell, room), left, top).height)
            left += share
        return top + tallest + theme.px(_ROW_PADDING) + 1

    def _place(self, box: TextBox, left: float, top: float) -> TextBox:
        box.origin = QPointF(left, top)
        self.boxes.append(box)
        return box

    @property
    def overflow(self) -> float:
        """How far a line that does not wrap runs past the page."""
        if isinstance(self.block, Row) or self.block.wrap:
            return 0
        return self.boxes[0].area.right() + theme.px(12) - self.width

    def box_at(self, point: QPointF) -> int:
        """The last box that starts before the point: beside the first, or beneath it."""
        below = self.boxes[0].area.bottom() if self.boxes else 0
        return max((at for at, box in enumerate(self.boxes) if _starts_before(box, point, below)), default=0)

    def span_at(self, point: QPointF) -> Span | None:
        """The span with a tip or an action at the point. Anywhere on a fold's head opens the fold."""
        found = next(filter(None, (box.span_at(point) for box in self.boxes)), None)
        if isinstance(self.block, Line) and self.block.fold and point.y() >= self._top:
            if found is None:
                return controls_of(self.block)[0]
            if not found.action:
                return controls_of(self.block)[0]._replace(tip=found.tip)
        return found

    def paint(
        self,
        painter: QPainter,
        selected: Sequence[tuple[int, int] | None],
        sought: re.Pattern[str] | None,
        sideways: int,
    ) -> None:
        area = QRectF(self._left, self._top, self.width - self._left, self.height - self._top)
        if isinstance(self.block, Line):
            self._paint_background(painter, self.block, area)
        else:
            _rule(painter, area, area.bottom() - 1)
        for bar in self._bars:
            rounded(painter, bar, theme.color("accent"), min(bar.height(), bar.width()) / 2)
        painter.save()
        if isinstance(self.block, Line) and not self.block.wrap:
            painter.setClipRect(area.adjusted(0, -2, 0, 2))
            painter.translate(-sideways, 0)
        for box, part in zip(self.boxes, selected, strict=True):
            box.paint(painter, part, sought)
        painter.restore()

    def _paint_background(self, painter: QPainter, line: Line, area: QRectF) -> None:
        match line.role:
            case Role.SECTION:
                _rule(painter, area, area.bottom() - theme.px(7))
            case Role.RULE:
                _rule(painter, area, round(area.center().y()))
            case Role.BANNER:
                rounded(painter, area, theme.tint(line.spans[0].style), 6)
            case Role.CODE:
                painter.fillRect(area, theme.color("code"))
            case Role.QUOTE:
                painter.fillRect(QRectF(area.left(), area.top(), 3, area.height()), theme.color("border"))
        if line.fold:
            corner, side = self.boxes[0].origin, theme.px(_INDENT)
            gutter = QRectF(corner.x() - side - theme.px(4), corner.y(), side, row_height())
            theme.draw_icon(painter, "unfolded" if line.fold[1] else "folded", gutter)

    def paint_focus(self, painter: QPainter, control: Span) -> None:
        for area in self._control_areas(control):
            outline(painter, area.adjusted(-1.5, -0.5, 1.5, 1.5), theme.color("accent"), 4)

    def _control_areas(self, control: Span) -> Iterator[QRectF]:
        if control.action and control.action.verb is Verb.FOLD:
            yield self.boxes[0].area.adjusted(-theme.px(_INDENT), 0, 2, 0)
        for box in self.boxes:
            for index, span in enumerate(box.spans):
                if span.action is control.action:
                    yield from box.span_areas(index)


def _starts_before(box: TextBox, point: QPointF, below: float) -> bool:
    return box.origin.y() <= point.y() if box.origin.y() >= below else box.origin.x() <= point.x()


def _column_widths(weights: Sequence[int], width: float) -> list[float]:
    """By weight, but on a narrow page the wide columns give way, so that short words stay whole."""
    minimums = [theme.px(min(weight, _SHORT_COLUMN) * 7.4) for weight in weights]
    extras = [
        max(0, width * weight / sum(weights) - minimum)
        for weight, minimum in zip(weights, minimums, strict=True)
    ]
    spare = width - sum(minimums)
    if spare <= 0:
        return [minimum * width / sum(minimums) for minimum in minimums]
    return [minimum + spare * extra / sum(extras) for minimum, extra in zip(minimums, extras, strict=True)]


def _rule(painter: QPainter, area: QRectF, top: float) -> None:
    painter.fillRect(QRectF(area.left(), top, area.width(), 1), theme.color("rule"))
