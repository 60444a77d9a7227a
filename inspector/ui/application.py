"""Opens the first window as the command line asked, and runs until the last one closes."""

import signal
import socket
from contextlib import ExitStack

from PySide6.QtCore import QSocketNotifier, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from inspector.base.errors import InputError
from inspector.base.folders import RESOURCES
from inspector.surface.records import Kind, Status
from inspector.ui import collector, theme
from inspector.ui.fleet import Fleet
from inspector.ui.preferences import Preferences
from inspector.ui.preflight import ENDING_SIGNALS
from inspector.ui.request import Request
from inspector.ui.window import ITEM, Window

_SERVER_FAILED = 3
_INTERRUPTED = 130


def run_window(app: QApplication, fleet: Fleet, request: Request) -> int:
    options = request.options
    # A screenshot looks the same on every machine, and leaves the user's choices alone.
    preferences = Preferences(remembered=False) if options.screenshot else Preferences.load()
    preferences.theme = options.theme or preferences.theme
    preferences.display = options.display or preferences.display
    app.setApplicationName("M2H Inspector")
    app.setDesktopFileName("m2h")
    app.setWindowIcon(QIcon(str(RESOURCES / "icons" / "app.svg")))
    theme.apply(preferences.theme, preferences.zoom)
    app.styleHints().colorSchemeChanged.connect(lambda: theme.apply(preferences.theme, preferences.zoom))
    collector.take_over(app)

    window = Window(fleet, preferences)
    if options.size:
        window.resize(*options.size)
    _open_place(window, request)
    window.navigator.filter.setText(options.filter or "")
    window.show()
    with ExitStack() as cleanup:
        cleanup.callback(app.closeAllWindows)
        _quit_on_signals(app, cleanup)
        return _screenshot(app, window, request) if options.screenshot else app.exec()


def _open_place(window: Window, request: Request) -> None:
    page, tool = request.options.page, request.options.tool
    if page in ("audit", "settings"):
        window.go(None, page)
    elif request.servers:
        wanted = (Kind.TOOL, tool, 0) if tool else None
        window.go(request.holder_of_tool() or request.servers[0], page or ITEM, wanted)
        if tool and not page and not request.holder_of_tool():

            def look_again() -> None:
                if holder := request.holder_of_tool():
                    window.fleet.changed.disconnect(look_again)
                    window.go(holder, ITEM, wanted)

            window.fleet.changed.connect(look_again)


def _quit_on_signals(app: QApplication, cleanup: ExitStack) -> None:
    """Python runs a signal's handler only when it runs at all, so a socket wakes it from Qt's loop."""
    reader, writer = (cleanup.enter_context(end) for end in socket.socketpair())
    writer.setblocking(False)
    cleanup.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writer.fileno()))
    notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read, app)
    notifier.activated.connect(lambda: reader.recv(64))
    cleanup.callback(notifier.setEnabled, False)
    for name in ENDING_SIGNALS:
        signal.signal(name, lambda *_: QTimer.singleShot(0, lambda: app.exit(_INTERRUPTED)))


def _screenshot(app: QApplication, window: Window, request: Request) -> int:
    def quit_once_settled() -> None:
        if window.settled:
            app.exit(0)

    timer = QTimer(window, interval=5)
    timer.timeout.connect(quit_once_settled)
    timer.start()
    if code := app.exec():
        return code
    options = request.options
    failed = any(each.run and each.run.surface.status is not Status.OK for each in window.servers_in_view)
    if options.tool and not failed and not request.holder_of_tool():
        raise InputError(f'There is no tool named "{options.tool}".')
    if not window.grab().save(str(options.screenshot), "PNG"):
        raise InputError(f"Cannot write {options.screenshot}.")
    return _SERVER_FAILED if failed else 0
