"""Works our window from inside its process, and times its paints.

Each line of stdin names a step of `Driver` and its arguments; each line of stdout is what that returned.
"""

import json
import sys
from itertools import pairwise
from time import monotonic

from PySide6.QtCore import QCoreApplication, QEvent, QEventLoop, QObject, QPoint, Qt, QTimer

from inspector.ui.document.feed import SCREENFUL
from inspector.ui.window.main_window import MainWindow

_PAUSE_SECONDS = 0.1
"""Between one input and the next."""


def obey():
    driver = Driver(MainWindow.open_windows[0])
    for line in sys.stdin:
        step, *arguments = json.loads(line)
        print(json.dumps(getattr(driver, step)(*arguments)), flush=True)
    return 0


class Driver(QObject):
    def __init__(self, window):
        super().__init__()
        self.window, self.items, self.page = window, window.item_column.items, window.page_column.view
        self.painted_rows = self.painted_item = self.painted_blocks = None
        self.items.viewport().installEventFilter(self)
        self.page.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            if watched is self.items.viewport():
                self.painted_rows = len(self.items.rows)
            elif self.page.settled or len(self.page.blocks) >= SCREENFUL:
                self.painted_item, self.painted_blocks = self.window.item, self.page.blocks
        return False

    # Steps

    def await_tools(self, count):
        """When the whole list and a tool's page had been painted."""
        return self._until(lambda: self._shows(count))

    def await_audit(self, count):
        """When every tool had been checked, counted and stored."""
        server = self.window.server
        ended = self._until(lambda: server.listed and server.listed.audited and server.listed.comparison)
        result = server.listed
        assert len(result.cost.tools) == result.version.tools == count, "Tools are missing."
        return ended

    def rest(self, seconds):
        ticker = QTimer(interval=20)
        ticker.start()
        self._until(lambda: self.window.settled)
        ticker.stop()
        self._pause(seconds)

    def filter(self, texts):
        field, whole = self.window.item_column.filter, len(self.items.rows)
        self._activate()
        self._click(field, field.rect().center())
        self._pause()
        times, counts = [], []
        for text in texts:
            key = text[-1] if len(text) > len(field.text()) else Qt.Key.Key_Backspace
            self.painted_rows, began = None, monotonic()
            self._input.keyClick(self.window.windowHandle(), key)
            times.append(self._until(lambda: self.painted_rows is not None) - began)
            counts.append(self.painted_rows)
            self._pause()
            assert (field.text(), len(self.items.rows)) == (text, counts[-1]), "A stale list was timed."
        assert 0 < min(counts) < counts[-1] == whole, f"The filter found {counts}."
        return times

    def select(self, number, name):
        self.items.scrollTo(self.items.model().index(number))
        self._pause()
        began = monotonic()
        self._click_row(self.items, number)
        ended = self._until(lambda: self.painted_item and self.painted_item.name == name)
        assert name in self.page.text(), f"The page is not that of {name}."
        return ended - began

    def switch_hosts(self):
        """Through every host and back to As sent: the time from each key until the new page is painted."""
        self._activate()
        times = []
        while not times or self.window.host:
            old_text, old_blocks = self.page.text(), self.page.blocks
            self.painted_blocks, began = old_blocks, monotonic()
            self._input.keyClick(self.window.windowHandle(), "j", Qt.KeyboardModifier.ControlModifier)
            # The old page is still painted until the new one has arrived.
            times.append(self._until(lambda old=old_blocks: self.painted_blocks is not old) - began)
            assert self.page.text() != old_text, "A stale page was timed."
            self.rest(_PAUSE_SECONDS)
        assert len(times) > 1, "No host was shown."
        return times

    def stall(self, count, seconds_after):
        """The longest gap in a 1 ms heartbeat, from asking for a listing until a while after its work."""
        self._activate()
        beats = [monotonic()]
        heart = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        heart.timeout.connect(lambda: beats.append(monotonic()))
        heart.start()
        if self.window.server:
            self._input.keyClick(self.window.windowHandle(), "r", Qt.KeyboardModifier.ControlModifier)
        else:
            self._click_row(self.window.server_column.servers, 0)
        assert self.window.server_list.busy, "The listing did not start."
        self._until(lambda: self._shows(count) and not self.window.server_list.busy)
        self._pause(seconds_after)
        heart.stop()
        return max(later - earlier for earlier, later in pairwise(beats))

    # Waiting

    def _shows(self, count):
        server = self.window.server
        if server and server.latest and not server.running:
            assert len(self.items.rows) == count, f"Tools are missing. {server.latest.surface.error}"
        return self.painted_rows == count and self.painted_item is not None

    def _until(self, holds):
        """The time at the end of the event loop's turn, so with any paint flushed to the display."""
        while not holds():
            QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        return monotonic()

    def _pause(self, seconds=_PAUSE_SECONDS):
        loop = QEventLoop()
        QTimer.singleShot(round(seconds * 1000), loop.quit)
        loop.exec()

    # Input goes to the native window, and from there the same way as the window system's.

    @property
    def _input(self):
        from PySide6.QtTest import QTest  # Late, to keep it out of the launch and the resting memory.

        return QTest

    def _activate(self):
        self.window.activateWindow()
        assert self._input.qWaitForWindowActive(self.window), "The window cannot take the keyboard."
        self._pause()

    def _click(self, widget, point):
        self._input.mouseClick(
            self.window.windowHandle(), Qt.MouseButton.LeftButton, pos=widget.mapTo(self.window, point)
        )

    def _click_row(self, rows, number):
        middle = rows.rowViewportPosition(number) + rows.rowHeight(number) // 2
        self._click(rows.viewport(), QPoint(rows.width() // 3, middle))
