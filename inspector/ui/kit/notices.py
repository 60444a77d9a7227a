"""What the Settings page and the paste sheet share."""

import re
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QLabel, QScrollArea, QSizePolicy, QWidget

from inspector.render.document import Style
from inspector.render.visible import visible_lines
from inspector.ui.kit import theme, widgets

Choice = tuple[str, Callable[[], object]]
"""A button's text, and what it does."""

_LONGEST = 20_000
_PLACE_TO_BREAK = re.compile(r"[^\s/\\&,]{24}|[/\\&,](?=\S)")


class Wrapped(widgets.Label):
    """Wraps inside a long path or URL too, and says so if it cannot show all of its text."""

    def __init__(self, text: str = "", style: Style = Style.PLAIN) -> None:
        super().__init__(text, style, wrap=True)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def setText(self, text: str) -> None:
        more = f"… and {len(text) - _LONGEST:,} more characters" if len(text) > _LONGEST else ""
        shown = visible_lines(text[:_LONGEST]) + more
        self.setAccessibleName(shown)
        QLabel.setText(self, _PLACE_TO_BREAK.sub("\\g<0>\u200b", shown))


class Notice(QWidget):
    """A tinted message with up to a few buttons. It is hidden while it has nothing to say."""

    def __init__(self, tone: Style) -> None:
        super().__init__()
        self.text = ""
        self._tone = tone
        self._label = Wrapped(style=tone)
        self._row = widgets.row(self._label, margins=(12, 7, 8, 7))
        self._row.setStretch(0, 1)
        self._choices: tuple[Choice, ...] = ()
        self._buttons: list[QWidget] = []
        self.setLayout(self._row)
        self.hide()

    def say(self, text: str, *choices: Choice) -> None:
        self.text = text
        self._label.setText(text)
        if choices != self._choices:
            for button in self._buttons:
                discard(button)
            self._choices, self._buttons = choices, [widgets.button(*choice) for choice in choices]
            for button in self._buttons:
                self._row.addWidget(button)
        self.setVisible(bool(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.tint(self._tone))
            painter.drawRoundedRect(self.rect(), 6, 6)


def rule() -> QWidget:
    line = widgets.Panel("rule")
    line.setFixedHeight(1)
    return line


def check_box(text: str, checked: bool, on_click: Callable[[], object]) -> QCheckBox:
    box = QCheckBox(widgets.menu_text(text))
    box.setChecked(checked)
    box.toggled.connect(lambda: on_click())
    return box


def scroller() -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return area


def discard(widget: QWidget) -> None:
    """Safe from inside one of the widget's own signals."""
    widget.hide()
    widget.deleteLater()
