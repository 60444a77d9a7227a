"""What every page is given, and what the third column asks of it."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QLineEdit

from inspector.render.document import Action
from inspector.ui.kit import widgets
from inspector.ui.model.history import HistoryJobs
from inspector.ui.model.preferences import Preferences
from inspector.ui.model.server import Server
from inspector.ui.model.server_list import ServerList


class PageContext(NamedTuple):
    server_list: ServerList
    history: HistoryJobs
    preferences: Preferences
    perform: Callable[[Action], None]
    options: dict[str, object]
    """What pages have set through `Verb.SET`."""


class PageWidget(widgets.Panel):
    filter: QLineEdit | None = None
    """Where Ctrl+F leads, if the page has a filter of its own."""

    def __init__(self, context: PageContext) -> None:
        super().__init__("page")
        self.context = context

    def show_server(self, server: Server | None) -> None:
        """Called whenever what it shows may have changed. A page about every server is given None."""
