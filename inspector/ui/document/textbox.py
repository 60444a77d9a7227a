"""A run of spans laid out in a width: its rows, its shapes, and what lies under a point."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPen, QTextCharFormat, QTextLayout, QTextLine, QTextOption

from inspector.render.document import Span, Style
from inspector.ui.kit import theme
from inspector.ui.kit.drawing import outline, rounded

_NO_BREAK = "\u00a0"
_UNBOUNDED = 1e6
BUTTON = Style.LINK | Style.PILL
_SHAPES = Style.SHADED | Style.PILL | Style.OUTLINE | Style.MARK | Style.ICON | Style.SEGMENT
_MEASURED_CHARACTERS = 60
_PATH_START = re.compile(r"""(?<=[\s"'(=])[~.]{0,2}/$""")


def row_height(style: Style = Style.PLAIN) -> int:
    return theme.px(28 if Style.TITLE in style else 24 if Style.LARGE in style else 21)


class TextBox:
    """Positions count UTF-16 units, as Qt's do."""

    def __init__(
        self, spans: Sequence[Span], width: float | None, hang: str = "", continued: bool = False
    ) -> None:
        self.origin = QPointF()
        self.spans = spans
        pieces = [_drawn(span, width) for span in spans]
        self._text = "".join(pieces)
        self._edges = [0]
        """Where each span starts in the text, and last where the text ends."""
        formats, styles = [], 0
        for span, piece in zip(spans, pieces, strict=True):
            formats.append(_range(self._edges[-1], _units(piece), char_format(span.style)))
            self._edges.append(self._edges[-1] + _units(piece))
            styles |= span.style.value
        self._has_shapes = bool(styles & _SHAPES.value)
        self._row = row_height(Style(styles))
        # Buttons and switches are taller than their text, so their rows stand further apart.
        has_controls = styles & Style.SEGMENT.value or any(BUTTON in span.style for span in spans)
        self._pitch = self._row + (theme.px(12) if has_controls else 0)
        self._layout = QTextLayout(self._text, theme.font(Style.PLAIN))
        self._layout.setCacheEnabled(True)
        self._layout.setTextOption(_options())
        self._layout.setFormats(formats)
        hanging = theme.metrics(spans[-1].style & Style.CODE).horizontalAdvance(hang) if hang and spans else 0
        self.width, self.height = self._break_rows(width or _UNBOUNDED, hanging, continued)

    def _break_rows(self, width: float, hanging: float, continued: bool) -> tuple[float, int]:
        widest, top = 0.0, 0
        self._layout.beginLayout()
        while (row := self._layout.createLine()).isValid():
            left = min(hanging, width / 2) if top or continued else 0
            row.setLineWidth(width - left)
            if row.textStart() + row.textLength() < self._edges[-1]:
                self._keep_path_together(row, width - left)
            # One baseline for every row, however tall a fallback font is.
            row.setPosition(QPointF(left, top + round(self._row * 0.73) - row.ascent()))
            widest = max(widest, left + row.naturalTextWidth())
            top += self._pitch
        self._layout.endLayout()
        return widest, top - self._pitch + self._row

    def _keep_path_together(self, row: QTextLine, width: float) -> None:
        """Qt would break after a path's first slash. This ends the row before that slash."""
        if path := _PATH_START.search(self._between(row.textStart(), row.textStart() + row.textLength())):
            row.setNumColumns(row.textLength() - len(path[0]) - 1, width)

    def _between(self, start: int, end: int) -> str:
        return self._text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le", errors="ignore")

    def row_texts(self) -> list[str]:
        rows = map(self._layout.lineAt, range(self._layout.lineCount()))
        return [self._between(row.textStart(), row.textStart() + row.textLength()) for row in rows]

    @property
    def area(self) -> QRectF:
        return QRectF(self.origin.x(), self.origin.y(), self.width, self.height)

    def position_at(self, point: QPointF) -> int:
        local = point - self.origin
        row = self._layout.lineAt(max(0, min(int(local.y() // self._pitch), self._layout.lineCount() - 1)))
        return row.xToCursor(local.x())

    def span_at(self, point: QPointF) -> Span | None:
        for index, span in enumerate(self.spans):
            if (span.tip or span.action) and any(area.contains(point) for area in self.span_areas(index)):
                return span
        return None

    def word_at(self, position: int) -> tuple[int, int]:
        words = (self._bounds(word) for word in re.finditer(r"[\w-]+", self._text))
        return next((word for word in words if word[0] <= position <= word[1]), (position, position))

    def span_areas(self, index: int) -> Iterator[QRectF]:
        return self._areas(self._edges[index], self._edges[index + 1])

    def _bounds(self, match: re.Match[str]) -> tuple[int, int]:
        return _units(self._text[: match.start()]), _units(self._text[: match.end()])

    def _areas(self, start: int, end: int) -> Iterator[QRectF]:
        first = self._layout.lineForTextPosition(min(start, self._edges[-1])).lineNumber()
        for number in range(first, self._layout.lineCount()):
            row = self._layout.lineAt(number)
            low, high = max(start, row.textStart()), min(end, row.textStart() + row.textLength())
            if low >= high:
                return
            left, right = sorted(row.cursorToX(position)[0] for position in (low, high))  # type: ignore[index]
            yield QRectF(left, number * self._pitch, right - left, self._row).translated(self.origin)

    def paint(
        self, painter: QPainter, selected: tuple[int, int] | None, sought: re.Pattern[str] | None
    ) -> None:
        if self._has_shapes:
            self._paint_shapes(painter)
        for match in sought.finditer(self._text) if sought else ():
            for area in self._areas(*self._bounds(match)):
                rounded(painter, area.adjusted(0, 2, 0, -1), theme.color("match"), 2)
        for area in self._areas(*selected) if selected else ():
            painter.fillRect(area, theme.color("selection"))
        self._layout.draw(painter, self.origin)

    def _paint_shapes(self, painter: QPainter) -> None:
        segments = [at for at, span in enumerate(self.spans) if Style.SEGMENT in span.style]
        for track in self._areas(self._edges[segments[0]], self._edges[segments[-1] + 1]) if segments else ():
            rounded(painter, track.adjusted(-2, -2, 2, 3), theme.tint(Style.MUTED), 6)
        for index, span in enumerate(self.spans):
            for area in self.span_areas(index) if span.style & _SHAPES else ():
                _paint_shape(painter, span, area)


def _paint_shape(painter: QPainter, span: Span, area: QRectF) -> None:
    style, snug = span.style, area.adjusted(0, 1.5, 0, -0.5)
    if Style.ICON in style:
        theme.draw_icon(painter, span.text, area)
    elif Style.SEGMENT in style:
        if Style.STRONG in style:
            rounded(painter, area.adjusted(0, 0, 0, 1), theme.color("page"), 4)
        if Style.WARNING in style:
            side = theme.px(6)
            dot = QRectF(area.right() - theme.px(13), area.center().y() - side / 2 + 1, side, side)
            rounded(painter, dot, theme.ink(Style.WARNING), side / 2)
    elif Style.LINK in style:
        rounded(painter, area.adjusted(0, -3, 0, 4), theme.tint(style), 6)
    elif Style.OUTLINE in style:
        outline(painter, snug, QPen(theme.color("muted"), 1, Qt.PenStyle.DashLine), snug.height() / 2)
    elif Style.MARK in style:
        rounded(painter, snug.adjusted(1, 1, -1, 0), theme.tint(Style.ERROR), 3)
    else:
        rounded(painter, snug, theme.tint(style), snug.height() / 2 if Style.PILL in style else 3)


def natural_width(spans: Sequence[Span]) -> float:
    """In one row. Only the start of a long text is measured."""
    return sum(_measured(_drawn(span)[:_MEASURED_CHARACTERS], span.style)[0] for span in spans) + 2


def widest_word(spans: Sequence[Span]) -> float:
    """A pill or a button counts as one word."""
    return max(_measured(_drawn(span)[:_MEASURED_CHARACTERS], span.style)[1] for span in spans) + 2


@theme.until_changed
def _measured(text: str, style: Style) -> tuple[float, float]:
    """The width of the text, and of its longest word."""
    advance = QFontMetricsF(char_format(style).font()).horizontalAdvance
    return advance(text), advance(max(text.split(" "), key=len))


def copied(spans: Sequence[Span], start: int, end: int) -> str:
    """The text between two positions, with a mark giving the characters that it stands for."""
    parts, at = [], 0
    for span in spans:
        length = _units(_drawn(span))
        if at < end and at + length > start and not span.style & (Style.ICON | Style.SEGMENT):
            first = at + len(_padding(span.style))
            units = span.text.encode("utf-16-le")[2 * max(0, start - first) : 2 * max(0, end - first)]
            parts.append(units.decode("utf-16-le", errors="ignore") if span.source is None else span.source)
        at += length
    return "".join(parts)


def _drawn(span: Span, width: float | None = None) -> str:
    """The span's text as it is laid out, with spaces that make room for its shape."""
    padding = _padding(span.style)
    if not padding and Style.LINK not in span.style:
        return span.text
    if Style.ICON in span.style:
        return padding * 2
    padded = padding + span.text + padding
    if Style.SEGMENT | Style.WARNING in span.style:
        padded += _NO_BREAK * 2  # Room for its dot.
    # A shape or a control stays in one row if a row can hold it.
    if " " in padded and not (width and theme.metrics(span.style).horizontalAdvance(padded) > width):
        padded = padded.replace(" ", _NO_BREAK)
    # A switch that does not fit breaks between its choices.
    return padded + "\u200b" if Style.SEGMENT in span.style else padded


@cache
def _padding(style: Style) -> str:
    if style & (Style.SEGMENT | Style.ICON) or BUTTON in style:
        return _NO_BREAK * 3
    if style & (Style.PILL | Style.OUTLINE):
        return _NO_BREAK * (1 if Style.CODE in style else 2)
    return "\u202f" if Style.MARK in style else ""


def _units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _range(start: int, length: int, form: QTextCharFormat) -> QTextLayout.FormatRange:
    made = QTextLayout.FormatRange()
    made.start, made.length, made.format = start, length, form
    return made


@theme.until_changed
def char_format(style: Style) -> QTextCharFormat:
    if Style.MARK in style:
        style = Style.SMALL | Style.ERROR
    if Style.SEGMENT in style:
        style &= ~(Style.STRONG | Style.WARNING)  # A bolder choice would shift its neighbours.
    form = QTextCharFormat()
    form.setFont(theme.font(style))
    form.setForeground(theme.ink(style))
    return form


@theme.until_changed
def _options() -> QTextOption:
    options = QTextOption()
    options.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    options.setTextDirection(Qt.LayoutDirection.LeftToRight)
    options.setTabStopDistance(theme.metrics(Style.CODE).horizontalAdvance("    "))
    return options
