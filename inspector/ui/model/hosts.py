"""Works out what the hosts do to a result, and what it costs in each, when a page asks."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from inspector.hosts import table
from inspector.surface.records import Surface
from inspector.ui.model.result import Result
from inspector.ui.model.server import Server
from inspector.ui.model.server_list import ServerList
from inspector.ui.runtime.workers import Priority

if TYPE_CHECKING:
    from inspector.audit.tokens.in_hosts import HostCost
    from inspector.hosts.summary import HostSummary


class HostJobs(QObject):
    def __init__(self, server_list: ServerList) -> None:
        super().__init__(server_list)
        self._server_list = server_list
        self._begun: set[tuple[Result, str]] = set()

    def want_summaries(self, server: Server) -> None:
        result = server.listed
        if result is None or result.hosts or (key := (result, "summaries")) in self._begun:
            return

        def show(summaries: "dict[str, HostSummary]") -> None:
            self._begun.discard(key)
            result.hosts = summaries
            self._server_list.changed.emit(server)

        self._begun.add(key)
        self._server_list.worker.submit(partial(_summaries, result.surface), show, Priority.SOON)

    def want_costs(self, server: Server, hosts: Sequence[str]) -> None:
        for host in hosts:
            result = server.listed
            if result and host not in result.host_costs and (result, host) not in self._begun:
                self._begun.add((result, host))
                show = partial(self._show_cost, server, result, host)
                self._server_list.worker.submit(partial(_cost, host, result.surface), show, Priority.SOON)

    def _show_cost(self, server: Server, result: Result, host: str, cost: "HostCost") -> None:
        self._begun.discard((result, host))
        result.host_costs = {**result.host_costs, host: cost}
        self._server_list.changed.emit(server)


def _summaries(surface: Surface) -> "dict[str, HostSummary]":
    from inspector.hosts.summary import summarised

    return {host: summarised(table.view(host, surface)) for host in table.HOSTS}


def _cost(host: str, surface: Surface) -> "HostCost":
    from inspector.audit.tokens.in_hosts import host_cost

    return host_cost(table.view(host, surface))
