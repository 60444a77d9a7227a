"""The first column: the audit, the servers and Settings."""

from collections.abc import Callable

from PySide6.QtCore import Signal

from inspector.base.words import counted
from inspector.render import parts
from inspector.ui.kit import widgets
from inspector.ui.lists.items import HEADING
from inspector.ui.lists.links import PageLink, PageList
from inspector.ui.lists.rows import chain
from inspector.ui.lists.servers import ServerRows
from inspector.ui.model.server import Server
from inspector.ui.model.server_list import ServerList


class ServerColumn(widgets.Panel):
    page_chosen = Signal(str)

    def __init__(self, server_list: ServerList, command: Callable[[str], None]) -> None:
        super().__init__("sidebar")
        self._server_list = server_list
        self._audit = PageList("Audit", "sidebar")
        self._heading = widgets.Label("SERVERS", HEADING)
        self.refresh_button = widgets.IconButton(
            "refresh", "", lambda: command("cancel_all" if server_list.progress[1] else "refresh_all")
        )
        add = widgets.IconButton("plus", "Add servers from JSON", lambda: command("add"))
        self.servers = ServerRows()
        self._settings = PageList("Settings", "sidebar")
        chain(self._audit, self.servers, self._settings)
        for pages in (self._audit, self._settings):
            pages.chosen.connect(lambda link: self.page_chosen.emit(link.page))
        heading = widgets.row(
            self._heading, None, self.refresh_button, add, spacing=0, margins=(18, 8, 14, 1)
        )
        self.setLayout(
            widgets.column(
                self._audit, heading, self.servers, self._settings, spacing=0, margins=(0, 9, 0, 9)
            )
        )
        self.setMinimumWidth(176)
        add.setVisible(server_list.source.writable)
        self._settings.setVisible(server_list.source.path is not None)

    def take_focus(self) -> None:
        self.servers.setFocus()

    def show_place(self, server: Server | None, page: str) -> None:
        servers = self._server_list.servers
        if self.servers.rows is not servers:
            self.servers.set_rows(servers)
        number = servers.index(server) if server else -1
        self.servers.mark(number, reveal=number != self.servers.current)
        self._audit.show_links([PageLink("audit", parts.detail(counted(len(servers), "server")))], page)
        self._settings.show_links([PageLink("settings")], page)

    def show_progress(self) -> None:
        ended, total = self._server_list.progress
        self._heading.setText(f"SERVERS · {ended}/{total}" if total > 1 else "SERVERS")
        if total:
            self.refresh_button.show_icon("close", widgets.with_keys("Cancel all", "Ctrl+Shift+."))
        else:
            self.refresh_button.show_icon("refresh", widgets.with_keys("Refresh all", "Ctrl+Shift+R"))
        self.servers.viewport().update()
