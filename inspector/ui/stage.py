"""The third column: the page that is being read."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QLineEdit, QStackedWidget

from inspector.pages.item import item_page
from inspector.pages.notices import banner
from inspector.pages.overview import overview_page, waiting_page
from inspector.pages.welcome import welcome_page
from inspector.render import parts
from inspector.render.displays import Display
from inspector.render.document import Action, Block, Document, Style, Verb
from inspector.surface.records import Item, Status
from inspector.ui.document.view import DocumentView
from inspector.ui.fleet import Fleet
from inspector.ui.preferences import Preferences
from inspector.ui.server import Server

if TYPE_CHECKING:
    from inspector.ui.settings.page import SettingsPage
    from inspector.ui.traffic_page import TrafficPage


class Stage(QStackedWidget):
    """Pages that are more than a document are built when first shown."""

    def __init__(self, fleet: Fleet, preferences: Preferences, perform: Callable[[Action], None]) -> None:
        super().__init__()
        self._fleet, self._preferences, self._perform = fleet, preferences, perform
        self.view = DocumentView("Page")
        self.view.activated.connect(perform)
        self.addWidget(self.view)

    @cached_property
    def traffic(self) -> "TrafficPage":
        from inspector.ui.traffic_page import TrafficPage

        page = TrafficPage(self._perform)
        page.worker.failed.connect(self._fleet.worker.failed)
        self.addWidget(page)
        return page

    @cached_property
    def settings(self) -> "SettingsPage":
        from inspector.ui.settings.page import SettingsPage

        page = SettingsPage(self._fleet.source)
        page.saved.connect(self._fleet.reload)
        self._fleet.reloaded.connect(page.reload)
        self.addWidget(page)
        return page

    @property
    def filter(self) -> QLineEdit | None:
        """The page's own filter, if it has one."""
        return getattr(self.currentWidget(), "filter", None)

    def take_focus(self) -> None:
        if page := self.currentWidget():
            (page.focusWidget() or self.filter or page).setFocus()

    def show_place(self, server: Server | None, page: str, item: Item | None) -> None:
        if page == "settings":
            self.setCurrentWidget(self.settings)
        elif server and page == "traffic":
            self.setCurrentWidget(self.traffic)
            self.traffic.show_server(server)
        else:
            key = (server, page, item and (item.kind, item.name))
            self.view.show_page(self._document(server, item), key)
            self.setCurrentWidget(self.view)

    def _document(self, server: Server | None, item: Item | None) -> Callable[[], Document]:
        """The page is made on another thread, so it is given values and never a `Server`."""
        fleet, display = self._fleet, Display(self._preferences.display)
        if server is None:
            return partial(welcome_page, fleet.source.path, fleet.error, bool(fleet.servers))
        notices = self._notices(server)
        if server.run is None:
            return partial(waiting_page, server.name, server.running, server.address, notices)
        if item is None:
            return partial(overview_page, server.run, display, notices)
        if server.run.surface.status is Status.PARTIAL:
            notices.append(banner(f"The list is partial. {server.run.surface.error}", Style.WARNING))
        return partial(item_page, item, display, notices)

    def _notices(self, server: Server) -> list[Block]:
        notices: list[Block] = [banner(self._fleet.error, Style.ERROR)] if self._fleet.error else []
        if server.out_of_date and not server.running:
            refresh = parts.link("Refresh", Verb.COMMAND, "refresh")
            notices.append(banner("The entry was edited after this was listed.", Style.ACCENT, refresh))
        return notices
