"""The third column: the page that is being read."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtWidgets import QLineEdit, QStackedWidget

from inspector.render.description.displays import Display
from inspector.render.document import Action
from inspector.surface.records import Item
from inspector.ui.document.view import DocumentView
from inspector.ui.model.history import Keeper
from inspector.ui.model.preferences import Preferences
from inspector.ui.model.runs import Fleet
from inspector.ui.model.server import Server
from inspector.ui.pages.server_documents import document_for
from inspector.ui.pages.with_toolbar import HeadedPage

if TYPE_CHECKING:
    from inspector.ui.pages.audit import AuditPage
    from inspector.ui.pages.changes import ChangesPage
    from inspector.ui.pages.traffic import TrafficPage
    from inspector.ui.settings.page import SettingsPage


_Page = TypeVar("_Page", bound=HeadedPage)


class Stage(QStackedWidget):
    """Pages that are more than a document are built when first shown."""

    def __init__(
        self, fleet: Fleet, keeper: Keeper, preferences: Preferences, perform: Callable[[Action], None]
    ) -> None:
        super().__init__()
        self._fleet, self._keeper, self._preferences, self._perform = fleet, keeper, preferences, perform
        self.options: dict[str, object] = {}
        """What pages have set through `Verb.SET`."""
        self._shown: object = None
        self.view = DocumentView("Page")
        self.view.activated.connect(perform)
        self.addWidget(self.view)

    @cached_property
    def traffic(self) -> "TrafficPage":
        from inspector.ui.pages.traffic import TrafficPage

        return self._added(TrafficPage(self._perform))

    @cached_property
    def audit(self) -> "AuditPage":
        from inspector.ui.pages.audit import AuditPage

        return self._added(AuditPage(self._fleet, self._perform))

    @cached_property
    def changes(self) -> "ChangesPage":
        from inspector.ui.pages.changes import ChangesPage

        return self._added(ChangesPage(self._fleet, self._keeper, self._perform))

    @cached_property
    def settings(self) -> "SettingsPage":
        from inspector.ui.settings.page import SettingsPage

        page = SettingsPage(self._fleet.source)
        page.renamed.connect(self._fleet.rename)
        page.saved.connect(self._fleet.reload)
        self._fleet.reloaded.connect(page.reload)
        self.addWidget(page)
        return page

    def _added(self, page: _Page) -> _Page:
        page.worker.failed.connect(self._fleet.worker.failed)
        self.addWidget(page)
        return page

    @property
    def filter(self) -> QLineEdit | None:
        """The page's own filter, if it has one."""
        return getattr(self.currentWidget(), "filter", None)

    def take_focus(self) -> None:
        if page := self.currentWidget():
            (page.view if isinstance(page, HeadedPage) else page).setFocus()

    def show_place(self, server: Server | None, page: str, item: Item | None) -> None:
        if page == "settings":
            self.setCurrentWidget(self.settings)
        elif page == "audit":
            self.audit.show_fleet(self.options)
            self.setCurrentWidget(self.audit)
        elif server and page == "traffic":
            self.setCurrentWidget(self.traffic)
            self.traffic.show_server(server)
        elif server and page == "changes":
            self.changes.show_server(server)
            self.setCurrentWidget(self.changes)
        else:
            display, everything = Display(self._preferences.display), bool(self.options.get("everything"))
            document = document_for(self._fleet, server, page, item, display, everything)
            # Showing the same page again would cost the user's selection.
            if (shown := (server, document.func, document.args)) != self._shown:
                self._shown = shown
                self.view.show_page(document, key=(server, page, item and (item.kind, item.name)))
            self.setCurrentWidget(self.view)
