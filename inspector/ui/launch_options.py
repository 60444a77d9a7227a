"""What the command line asked the window to start and to show."""

from argparse import Namespace

from inspector import targets
from inspector.base.errors import InputError
from inspector.ui.model.runs import Fleet
from inspector.ui.model.server import Server


class Request:
    """Starts the servers that the options name."""

    def __init__(self, fleet: Fleet, options: Namespace) -> None:
        self.options = options
        source = fleet.source
        if fleet.error and (options.names or not source.writable):
            raise InputError(fleet.error)
        if options.page == "settings" and source.path is None:
            raise InputError("Settings shows a file of servers, and this window would have none.")
        wants_result = options.tool or options.page not in (None, "settings")
        # A list of the user's own starts nothing unasked, but a screenshot shows a fresh run.
        implied = source.ad_hoc or source.snapshot or options.demo or (options.screenshot and wants_result)
        entries = [server.entry for server in fleet.servers]
        named = targets.chosen(entries, options.names) if options.names or implied else []
        self.servers = [server for entry in named if (server := fleet.named(entry.name))]
        if wants_result and options.page != "audit" and not self.servers:
            raise InputError("Name the server whose page should open.")
        for server in () if source.snapshot else self.servers:
            fleet.refresh(server, sign_in=options.login)

    def holder_of_tool(self) -> Server | None:
        """The first of the servers that lists the tool asked for."""
        for server in self.servers:
            if server.search and any(item.name == self.options.tool for item in server.search.items):
                return server
        return None
