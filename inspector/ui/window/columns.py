"""The window's three columns, at the widths that the user chose as far as they leave room to read."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QWidget

from inspector.ui.kit import theme, widgets
from inspector.ui.model.preferences import Preferences
from inspector.ui.window.item_column import ItemColumn
from inspector.ui.window.server_column import ServerColumn

# Before zoom. The page is given its easy width before the lists get more than their least.
_LEAST_LEFT, _LEAST_MIDDLE, _LEAST_PAGE = 176, 220, 330
_EASY_PAGE = 500
_LARGEST_SHARE = 0.4


class Columns(QSplitter):
    """Where three do not fit, the servers take turns with the items, or with the list in Settings."""

    def __init__(
        self, preferences: Preferences, left: ServerColumn, middle: ItemColumn, page: QWidget
    ) -> None:
        super().__init__(handleWidth=1, childrenCollapsible=False)
        self._preferences = preferences
        self._left, self._middle = left, middle
        self._has_middle = True
        self._is_servers_turn = False
        self._is_settings = False
        self.servers_button = widgets.button("‹ Servers", left.take_focus)
        self.servers_button.setProperty("quiet", True)
        right = widgets.Panel("list")
        right.setLayout(
            widgets.column(widgets.row(self.servers_button, None, margins=(9, 0, 0, 0)), page, spacing=0)
        )
        right.setMinimumWidth(1)  # Otherwise the widest page that was ever shown would set its least width.
        page.setMinimumWidth(1)
        for column in (left, middle, right):
            self.addWidget(column)
        self.setStretchFactor(2, 1)
        self.splitterMoved.connect(self._remember)
        middle.servers_button.clicked.connect(left.take_focus)
        left.page_shown.connect(self._note_page)
        left.page_chosen.connect(lambda _: self._take_turn(servers=False))
        left.wanted.connect(lambda: self._take_turn(servers=True))
        left.servers.passed.connect(lambda _: self._take_turn(servers=True))
        left.servers.chosen.connect(lambda _: self._take_turn(servers=False))

    def show_middle(self, shown: bool) -> None:
        if shown != self._has_middle:
            self._has_middle = shown
            self._arrange()

    def _note_page(self, page: str) -> None:
        if (page == "settings") != self._is_settings:
            self._is_settings = page == "settings"
            self._is_servers_turn &= not self._is_settings
            self._arrange()

    def _take_turn(self, *, servers: bool) -> None:
        if servers != self._is_servers_turn:
            self._is_servers_turn = servers
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self._arrange()

    def _arrange(self) -> None:
        is_narrow = self.width() < theme.px(_LEAST_LEFT + _LEAST_MIDDLE + _LEAST_PAGE)
        has_middle = self._has_middle and not (is_narrow and self._is_servers_turn)
        has_left = not is_narrow or self._is_servers_turn or not (has_middle or self._is_settings)
        self.servers_button.setVisible(not (has_left or has_middle))
        self._middle.servers_button.setVisible(not has_left)
        self._middle.setVisible(has_middle)
        if has_middle and not has_left and self._left.servers.hasFocus():
            self._middle.take_focus()
        self._left.setVisible(has_left)

        wanted = [theme.px(width) for width in self._preferences.columns]
        scale = min(1, (self.width() - theme.px(_EASY_PAGE)) / sum(wanted))
        widths = []
        for column, width, least in zip(
            (self._left, self._middle), wanted, (_LEAST_LEFT, _LEAST_MIDDLE), strict=True
        ):
            column.setMinimumWidth(min(theme.px(least), round(self.width() * _LARGEST_SHARE)))
            widths.append(0 if column.isHidden() else max(round(width * scale), column.minimumWidth()))
        self.setSizes([*widths, self.width() - sum(widths)])

    def _remember(self) -> None:
        left, middle, _ = (round(width / self._preferences.zoom) for width in self.sizes())
        self._preferences.columns = [
            left or self._preferences.columns[0],
            middle or self._preferences.columns[1],
        ]
