"""The main window: three columns, and the one place that knows where the user is."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMainWindow

from inspector.render.document import Action, Place, Verb
from inspector.render.visible import visible
from inspector.surface.records import Item, Kind
from inspector.targets import Source
from inspector.ui.document.view import DocumentView
from inspector.ui.kit import theme, widgets
from inspector.ui.model.audit import Auditor
from inspector.ui.model.bookmarks import ITEM, Bookmark, linked, marked_item
from inspector.ui.model.history import Keeper
from inspector.ui.model.preferences import Preferences
from inspector.ui.model.runs import Fleet
from inspector.ui.model.server import Server
from inspector.ui.runtime.workers import Worker
from inspector.ui.window.columns import Columns
from inspector.ui.window.handlers import handlers
from inspector.ui.window.item_column import Navigator
from inspector.ui.window.menus import MenuBar
from inspector.ui.window.page_column import Stage
from inspector.ui.window.server_column import Sidebar

if TYPE_CHECKING:
    from inspector.ui.add_servers.sheet import PasteSheet

_LAST_SAVE_SECONDS = 30
_BURST_MS = 150


class Window(QMainWindow):
    open_windows: ClassVar[list["Window"]] = []

    def __init__(self, fleet: Fleet, preferences: Preferences) -> None:
        super().__init__()
        self.fleet, self.preferences = fleet, preferences
        self.server: Server | None = None
        self.page = ""
        self.item: Item | None = None
        self._places: dict[Server | None, tuple[str, Bookmark | None]] = {}

        self.keeper, self.auditor = Keeper(fleet), Auditor(fleet)
        self.sidebar = Sidebar(fleet, self.command)
        self.navigator = Navigator(preferences, self.command)
        self.stage = Stage(fleet, self.keeper, preferences, self.perform)
        self.columns = Columns(preferences, self.sidebar, self.navigator, self.stage)
        self.setCentralWidget(self.columns)
        self.toast = widgets.Toast(self)
        self.menus = MenuBar(self, handlers(self), self.toast.flash)
        # Servers finish in bursts, and one repaint serves a whole burst.
        self._catch_up = QTimer(self, singleShot=True, interval=_BURST_MS)
        self._catch_up.timeout.connect(self._show_others)
        self._connect()
        self.setAcceptDrops(fleet.source.writable)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumSize(QSize(760, 480).boundedTo(self.screen().availableSize()))
        if not self.restoreGeometry(QByteArray.fromBase64(preferences.geometry.encode())):
            self.resize(QSize(1360, 840).boundedTo(self.screen().availableSize() * 0.94))
        self.open_windows.append(self)
        self.sidebar.take_focus()
        self.sidebar.show_progress()
        self._show()

    def _connect(self) -> None:
        fleet = self.fleet
        fleet.reloaded.connect(self._reloaded)
        fleet.changed.connect(self._changed)
        fleet.ticked.connect(self.sidebar.show_progress)
        fleet.ticked.connect(self.navigator.show_progress)
        fleet.inputs_wanted.connect(self._ask)
        for worker in fleet.findChildren(Worker):
            worker.failed.connect(self._tell)
        self.sidebar.servers.chosen.connect(self.select)
        self.sidebar.page_chosen.connect(lambda page: self.go(None, page))
        self.navigator.pages.chosen.connect(lambda link: self.go(self.server, link.page))
        self.navigator.items.chosen.connect(lambda item: self.go(self.server, ITEM, Bookmark.of(item)))
        self.navigator.filtered.connect(self.stage.view.highlight)
        paste = self.sidebar.addAction("Paste", QKeySequence(QKeySequence.StandardKey.Paste))
        paste.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        paste.setEnabled(fleet.source.writable)
        paste.triggered.connect(lambda: self.paste_sheet(QGuiApplication.clipboard().text()))

    # Where the user is

    def select(self, server: Server) -> None:
        self.go(server, *self._places.get(server, (ITEM, None)))
        self.fleet.refresh_if_new(server)

    def go(self, server: Server | None, page: str, mark: Bookmark | None = None) -> None:
        self.server = server
        self._places[server] = page, mark
        self._show()

    @property
    def servers_in_view(self) -> list[Server]:
        return [self.server] if self.server else self.fleet.servers

    @property
    def settled(self) -> bool:
        """Whether nothing is running, being worked out or still arriving on a page."""
        working = self.fleet.busy or any(worker.pending for worker in self.findChildren(Worker))
        arriving = self._catch_up.isActive()
        return not (working or arriving) and all(view.settled for view in self.findChildren(DocumentView))

    def _show(self) -> None:
        server = self.auditor.in_view = self.server
        page, mark = self._places.get(server, ("", None))
        if page not in ("", "settings"):
            for each in self.servers_in_view:
                self.keeper.load(each)
        self.item = (
            marked_item(server, mark, self.preferences.heaviest_first) if server and page == ITEM else None
        )
        self.page = "overview" if page == ITEM and self.item is None else page
        if self.item and mark is None:
            self._places[server] = page, Bookmark.of(self.item)
        self.columns.show_middle(server is not None)
        self.sidebar.show_place(server, self.page)
        if server:
            self.navigator.show_place(server, self.page, self.item)
        self.stage.show_place(server, self.page, self.item)
        self.setWindowTitle(_title(self.fleet.source, server))

    def _reloaded(self) -> None:
        servers = self.fleet.servers
        self._places = {
            server: place for server, place in self._places.items() if server is None or server in servers
        }
        if self.server and self.server not in servers:
            self.go(None, "")
        elif not self._places and (stored := [server for server in servers if server.stored]):
            last = [server for server in stored if server.name == self.preferences.last_server]
            self.go((last or stored)[0], ITEM)
        else:
            self._show()
        self.sidebar.show_progress()

    def _changed(self, server: Server) -> None:
        if server is self.server:
            self._show()
            self.sidebar.show_progress()
        elif not self._catch_up.isActive():
            self._catch_up.start()

    def _show_others(self) -> None:
        if self.page in ("audit", "changes"):
            self._show()
        self.sidebar.show_progress()

    # What the user does

    def command(self, name: str) -> None:
        self.menus.run(name)

    def perform(self, action: Action) -> None:
        match action:
            case Action(Verb.COPY, text):
                self.copy(text)
            case Action(Verb.DISPLAY, display):
                self.prefer("display", str(display))
            case Action(Verb.COMMAND, name):
                self.command(name)
            case Action(Verb.GO, place) if server := self.fleet.named(place.server):
                self._follow(server, place)
            case Action(Verb.SIGN_IN, name) if server := self.fleet.named(name):
                self.go(server, ITEM)
                self.fleet.refresh(server, sign_in=True)
            case Action(Verb.SET, (option, value)):
                self.stage.options[option] = value
                self._show()
            case Action(Verb.IGNORE, (name, check, ignored)) if server := self.fleet.named(name):
                self.auditor.ignore(server, check, ignored)
            case Action(Verb.REVIEW, name) if server := self.fleet.named(name):
                self.keeper.review(server)

    def _follow(self, server: Server, place: Place) -> None:
        if place.kind is None:
            self.go(server, place.page)
        elif mark := linked(server, Kind(place.kind), place.position):
            self.go(server, ITEM, mark)
        else:
            self.toast.flash("The list has just changed. Try again in a moment")

    def copy(self, text: str | Callable[[], str]) -> None:
        if isinstance(text, str):
            widgets.copy(text)
            self.toast.flash("Copied")
        else:
            self.fleet.worker.submit(text, self.copy)

    def prefer(self, name: str, value: object) -> None:
        setattr(self.preferences, name, value)
        self.preferences.save(name)
        if name in ("theme", "zoom"):
            theme.apply(self.preferences.theme, self.preferences.zoom)
            return
        for window in self.open_windows:
            if name == "display":
                window._show()
            else:
                window.navigator.refilter()

    def paste_sheet(self, text: str = "") -> "PasteSheet":
        from inspector.ui.add_servers.sheet import PasteSheet

        assert self.fleet.source.path
        sheet = PasteSheet(self, self.fleet.source.path, text)
        sheet.added.connect(lambda _: self.fleet.reload())
        sheet.open()
        return sheet

    def open_another(self, source: Source) -> None:
        fleet = Fleet(source)
        if fleet.error:
            fleet.close()
            self._tell(fleet.error)
            return
        window = Window(fleet, self.preferences)
        if fleet.servers:
            window.select(fleet.servers[0])
        window.move(self.x() + 32, self.y() + 32)
        window.show()

    def _ask(self, server: Server, ids: list[str]) -> None:
        from inspector.ui.settings.inputs_dialog import InputsDialog

        def answered() -> None:
            server.answers.update(dialog.answers())
            self.fleet.refresh(server)

        dialog = InputsDialog(self, server.name, ids)
        dialog.accepted.connect(answered)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _tell(self, message: str) -> None:
        widgets.tell(self, message)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        dropped = event.mimeData()
        if paths := [url.toLocalFile() for url in dropped.urls() if url.isLocalFile()]:
            self.paste_sheet().load_file(Path(paths[0]))
        else:
            self.paste_sheet(dropped.text())

    def closeEvent(self, event: QCloseEvent) -> None:
        self.shut_down()

    def shut_down(self) -> None:
        if self in self.open_windows:
            self.open_windows.remove(self)
            self.preferences.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
            self.preferences.last_server = self.server.name if self.server else ""
            self.preferences.save("geometry", "columns", *["last_server"] * self.fleet.source.writable)
            self.hide()
            self._catch_up.stop()
            workers = [*self.findChildren(Worker), *self.fleet.findChildren(Worker)]
            for worker in workers:
                worker.close()
            self.fleet.close()
            for worker in workers:
                if worker.may_save:
                    worker.wait(_LAST_SAVE_SECONDS)


def _title(source: Source, server: Server | None) -> str:
    file = source.snapshot or (None if source.writable else source.path)
    context = "Demo" if source.is_demo else file.name if file else ""
    names = (server.name if server else "", context, "M2H Inspector")
    # `[*]` is Qt's placeholder for an unsaved mark.
    return visible(" – ".join(name[:80] for name in names if name)).replace("[*]", "[*][*]")
