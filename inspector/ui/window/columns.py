"""The window's three columns, at the widths that the user chose as far as they leave room to read."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from inspector.ui.kit import theme
from inspector.ui.model.preferences import Preferences

_PAGE_WIDTH = 500


class Columns(QSplitter):
    def __init__(self, preferences: Preferences, left: QWidget, middle: QWidget, page: QWidget) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._preferences = preferences
        self._middle = middle
        for column in (left, middle, page):
            self.addWidget(column)
        self.setStretchFactor(2, 1)
        self.splitterMoved.connect(self._remember)

    def show_middle(self, shown: bool) -> None:
        if shown == self._middle.isHidden():
            self._middle.setVisible(shown)
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self._arrange()

    def _arrange(self) -> None:
        wanted = [theme.px(width) for width in self._preferences.columns]
        scale = min(1, max(self.width() - _PAGE_WIDTH, self.width() * 0.45) / sum(wanted))
        left, middle = (round(width * scale) for width in wanted)
        middle = 0 if self._middle.isHidden() else middle
        self.setSizes([left, middle, self.width() - left - middle])

    def _remember(self) -> None:
        left, middle, _ = (round(width / self._preferences.zoom) for width in self.sizes())
        self._preferences.columns = [left, middle or self._preferences.columns[1]]
