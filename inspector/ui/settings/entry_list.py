"""The left of the Settings page: the entries, what can be done to them, and where the file is."""

from collections.abc import Callable, Container
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeySequence, QPainter
from PySide6.QtWidgets import QBoxLayout

from inspector.render import parts
from inspector.render.document import Span, Style
from inspector.servers.entry import Entry
from inspector.servers.secrets import masked_address
from inspector.ui.kit import theme, widgets
from inspector.ui.kit.drawing import draw_text, draw_trailing, halves
from inspector.ui.kit.notices import Wrapped
from inspector.ui.lists.rows import RowList


class EntryList(RowList[Entry]):
    def __init__(self, unsaved: Container[str]) -> None:
        super().__init__("Servers in the file", "list")
        self._unsaved = unsaved

    def on_keys(self, keys: str | QKeySequence.StandardKey, act: Callable[[], object]) -> None:
        action = self.addAction("", QKeySequence(keys))
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: act())

    def row_height(self) -> int:
        return theme.px(46)

    def paint_row(self, painter: QPainter, row: Entry, area: QRectF) -> None:
        first, second = halves(area)
        name = Span(row.name, Style.MUTED if row.disabled else Style.PLAIN)
        draw_text(painter, draw_trailing(painter, first, self._badge(row)), name)
        draw_text(painter, second, parts.detail(_summary(row)))

    def words(self, row: Entry) -> str:
        return ", ".join(filter(None, (row.name, _summary(row), self._badge(row).text)))

    def tip(self, row: Entry, point: QPointF, area: QRectF) -> str:
        return f"{row.name}\n{row.fault or _summary(row)}"

    def _badge(self, row: Entry) -> Span:
        if row.name in self._unsaved:
            return parts.pill("not saved", Style.WARNING)
        if row.fault:
            return parts.pill("faulty", Style.ERROR)
        return parts.pill("disabled") if row.disabled else Span("")


def file_place(path: Path) -> QBoxLayout:
    def open_folder() -> None:
        # Until the first server is saved, our folder does not exist.
        folder = next((each for each in path.absolute().parents if each.exists()), path)
        QDesktopServices.openUrl(QUrl.fromLocalFile(folder))

    row = widgets.row(
        Wrapped(str(path), parts.DETAIL), widgets.IconButton("folder", "Open its folder", open_folder)
    )
    row.setStretch(0, 1)
    return row


def _summary(entry: Entry) -> str:
    if entry.transport == "stdio":
        return masked_address(entry) if entry.command else "No command yet"
    return masked_address(entry) or "No URL yet"
