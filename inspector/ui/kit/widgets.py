"""Labels, tooltips, buttons and messages. Qt takes text for HTML if it looks like it, and then loads
local images, so every one of them is made here with its format set."""

import html
from collections.abc import Callable

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QCursor, QGuiApplication, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QToolTip,
    QWidget,
)

from inspector.base.words import shortened
from inspector.render.document import Style
from inspector.render.visible import visible, visible_lines
from inspector.ui.kit import theme

_LABEL_LENGTH = 4_000
_SHORT_TIP = 70
_TONE_NAMES = {Style.MUTED: "muted", Style.WARNING: "warning", Style.ERROR: "error"}


class Label(QLabel):
    """Plain text, whatever it looks like, with hidden characters shown."""

    def __init__(self, text: str = "", style: Style = Style.PLAIN, *, wrap: bool = False) -> None:
        super().__init__()
        self._style = style
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setProperty("tone", next((name for tone, name in _TONE_NAMES.items() if tone in style), ""))
        self.setFont(theme.font(style))
        self.setText(text)

    def setText(self, text: str) -> None:
        super().setText(visible_lines(shortened(text, _LABEL_LENGTH)))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.setFont(theme.font(self._style))
        super().changeEvent(event)


class Shrinking(Label):
    """Takes the room that is left in its row, and ends in an ellipsis where that is too little."""

    def __init__(self, style: Style) -> None:
        super().__init__(style=style)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.setPen(theme.ink(self._style))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class IconButton(QAbstractButton):
    """Shows one of `resources/icons/`. The tip is also its accessible name."""

    def __init__(self, icon: str, tip: str, on_click: Callable[[], object]) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda: on_click())
        self.icon_name = ""
        self.show_icon(icon, tip)

    def show_icon(self, icon: str, tip: str) -> None:
        if (icon, tip) != (self.icon_name, self.accessibleName()):
            self.icon_name = icon
            self.setAccessibleName(tip)
            self.setToolTip(tooltip(tip))
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(theme.px(24), theme.px(24))

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1.0 if self.isEnabled() else 0.4)
            painter.setPen(theme.color("accent") if self.hasFocus() else Qt.GlobalColor.transparent)
            painter.setBrush(theme.color("rule") if self.underMouse() else Qt.GlobalColor.transparent)
            painter.drawRoundedRect(area, 5, 5)
            theme.draw_icon(painter, self.icon_name, area)


class Panel(QWidget):
    """Fills itself with one of the theme's colours."""

    def __init__(self, color: str) -> None:
        super().__init__()
        self._color = color

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.color(self._color))


class Toast(Label):
    """A few words at the foot of the window, for a moment."""

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        self.setParent(window)
        self.setObjectName("toast")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        self._timer = QTimer(self, interval=1_600, singleShot=True)
        self._timer.timeout.connect(self.hide)

    def flash(self, text: str) -> None:
        self.setText(text)
        self.adjustSize()
        whole = self.window().size()
        self.move(whole.width() - self.width() - 30, whole.height() - self.height() - 24)
        self.show()
        self.raise_()
        self._timer.start()


def button(text: str, on_click: Callable[[], object], *, primary: bool = False) -> QPushButton:
    made = QPushButton(menu_text(text))
    made.setProperty("primary", primary)
    made.setAutoDefault(False)
    made.clicked.connect(lambda: on_click())
    return made


def search_field(placeholder: str, on_change: Callable[[str], object]) -> QLineEdit:
    """Escape clears it."""
    field = QLineEdit()
    field.setPlaceholderText(placeholder)
    field.setAccessibleName(placeholder)
    field.textChanged.connect(on_change)
    clear = field.addAction("Clear", QKeySequence(Qt.Key.Key_Escape))
    clear.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    clear.triggered.connect(field.clear)
    return field


Margins = tuple[int, int, int, int]
Part = QWidget | QLayout | None
"""None is a stretch."""


def row(*parts: Part, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing, margins)


def column(*parts: Part, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing, margins)


def _box(
    direction: QBoxLayout.Direction, parts: tuple[Part, ...], spacing: int, margins: Margins
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    for part in parts:
        if part is None:
            box.addStretch()
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box


def tooltip(text: str) -> str:
    """What to pass to `setToolTip` or a tooltip role, which have no plain-text mode."""
    if not text:
        return ""
    spacing = "pre" if len(text) < _SHORT_TIP else "pre-wrap"
    escaped = html.escape(visible_lines(shortened(text, _LABEL_LENGTH)))
    return f'<div style="white-space: {spacing}">{escaped}</div>'


def show_tip(text: str, widget: QWidget) -> None:
    QToolTip.showText(QCursor.pos(), tooltip(text), widget)


def menu_text(text: str) -> str:
    """For buttons, menus and check boxes, where `&` would mark a shortcut."""
    return visible(text).replace("&", "&&")


def with_keys(text: str, keys: str) -> str:
    return f"{text} ({QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)})"


def copy(text: str) -> None:
    """A lone surrogate, which a clipboard cannot hold, is copied as its JSON escape."""
    text = text.encode(errors="backslashreplace").decode()
    # PySide takes either of these for a byte order mark, and drops it or swaps the bytes after it.
    mark = "\ufeff" if text.startswith(("\ufeff", "\ufffe")) else ""
    QGuiApplication.clipboard().setText(mark + text)


def tell(parent: QWidget, text: str) -> QMessageBox:
    """Shows a message without waiting for it to be closed."""
    box = _message(parent, text)
    box.open()
    return box


def confirm(parent: QWidget, question: str, verb: str, on_yes: Callable[[], object]) -> QMessageBox:
    box = _message(parent, question)
    box.addButton(menu_text(verb), QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: on_yes())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()
    return box


def _message(parent: QWidget, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle("M2H Inspector")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(visible_lines(shortened(text, _LABEL_LENGTH)))
    return box
