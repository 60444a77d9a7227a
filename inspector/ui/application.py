"""Opens the first window as the command line asked, and runs until the last one closes."""

from PySide6.QtCore import QBuffer, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from inspector.base import exits
from inspector.base.errors import InputError
from inspector.base.files import explained
from inspector.base.folders import RESOURCES
from inspector.surface.records import Kind, Status
from inspector.ui.kit import theme
from inspector.ui.launch_options import Request
from inspector.ui.model.bookmarks import ITEM, Bookmark
from inspector.ui.model.preferences import Preferences
from inspector.ui.model.runs import Fleet
from inspector.ui.runtime import gc_policy
from inspector.ui.window.main_window import Window

_FIRST_PAINT_MS = 100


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
    gc_policy.take_over(app)

    window = Window(fleet, preferences)
    if options.size:
        window.resize(*options.size)
    _open_place(window, request)
    if options.filter:
        window.navigator.filter.setText(options.filter)
        window.stage.view.highlight(window.navigator.items.sought)
        if field := window.stage.filter:
            field.setText(options.filter)
    window.show()
    if not request.servers:
        QTimer.singleShot(_FIRST_PAINT_MS, fleet.warm_up)
    try:
        return _screenshot(app, window, request) if options.screenshot else app.exec()
    finally:
        for each in list(Window.open_windows):
            each.shut_down()


def _open_place(window: Window, request: Request) -> None:
    page, tool = request.options.page, request.options.tool
    if page in ("audit", "settings"):
        window.go(None, page)
    elif request.servers:
        mark = Bookmark(Kind.TOOL, tool) if tool else None
        window.go(request.holder_of_tool() or request.servers[0], page or ITEM, mark)
        if tool and not page and not request.holder_of_tool():

            def look_again() -> None:
                if holder := request.holder_of_tool():
                    window.fleet.changed.disconnect(look_again)
                    window.go(holder, ITEM, mark)

            window.fleet.changed.connect(look_again)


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
    failed = any(
        each.latest and each.latest.surface.status is not Status.OK for each in window.servers_in_view
    )
    if options.tool and not failed and not request.holder_of_tool():
        raise InputError(f'There is no tool named "{options.tool}".')
    picture = QBuffer()
    window.grab().save(picture, "PNG")
    with explained("write", options.screenshot):
        options.screenshot.write_bytes(picture.data().data())
    return exits.SERVER_FAILED if failed else 0
