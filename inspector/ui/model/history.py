"""The window's side of the history: it stores each result, compares it, and brings stored ones back.

All that changes the history, or reads what a server has there, goes through the queue for writes, and so
happens in the order in which it was asked for.
"""

from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from inspector.base.errors import InputError
from inspector.surface.records import Status, Surface
from inspector.surface.run import Run
from inspector.ui.model.result import Comparison, Result
from inspector.ui.model.server import Server
from inspector.ui.model.server_list import ServerList
from inspector.ui.runtime.workers import Priority

if TYPE_CHECKING:
    from inspector.history.store import History, Summary, Version

_TOOLS_LOADED_UNASKED = 1_000


class HistoryJobs(QObject):
    def __init__(self, server_list: ServerList) -> None:
        super().__init__(server_list)
        self._server_list, self._worker = server_list, server_list.worker
        self._looked_up: set[Server] = set()
        self._loading: set[Server] = set()
        if not server_list.source.snapshot:
            server_list.listed.connect(self._store)
            server_list.reloaded.connect(self._look_up_new_servers)
            server_list.renamed.connect(
                lambda old, new: self._worker.write(lambda: self.store.rename(old, new))
            )
            self._look_up_new_servers()

    @cached_property
    def store(self) -> "History":
        from inspector.history.store import History

        return History(self._server_list.source.scope, self._server_list.source.first_versions)

    def load(self, server: Server) -> None:
        """Shows the server's last stored list, unless it has one of its own by then."""
        if server.listed or server.stored is None or server in self._loading:
            return
        self._loading.add(server)
        name, version = server.name, server.stored.latest

        def show(surface: Surface) -> None:
            self._loading.discard(server)
            if server.name != name:
                self.load(server)
            elif server.listed is None:
                self._server_list.show_result(server, Result(Run(surface, version.last_seen), None, version))
                self._server_list.changed.emit(server)

        self._worker.write(lambda: self.store.load(name, version), show)

    def review(self, server: Server, version: "Version") -> None:
        name = server.name

        def mark() -> "Summary | None":
            self.store.mark_reviewed(name, version)
            return self.store.summary(name)

        def show(summary: "Summary | None") -> None:
            self._server_list.show_stored(server, summary)
            if server.listed:
                self._compare(server, server.listed)

        self._worker.write(mark, show)

    def clear(self, server: Server | None) -> None:
        """Of one server, or all that is stored. The next run starts the new history."""
        from inspector.history.store import clear_all

        def show(_: None) -> None:
            for each in [server] if server else self._server_list.servers:
                self._server_list.show_stored(each, None)
            self._server_list.reloaded.emit()

        self._worker.write(partial(self.store.clear, server.name) if server else clear_all, show)

    def _look_up_new_servers(self) -> None:
        servers = [server for server in self._server_list.servers if server not in self._looked_up]
        self._looked_up = set(self._server_list.servers)
        names = [server.name for server in servers]

        def show(summaries: "list[Summary | None]") -> None:
            found = {server: summary for server, summary in zip(servers, summaries, strict=True) if summary}
            # So few cost next to nothing. More are loaded as they come into view.
            are_few = sum(summary.latest.tools for summary in found.values()) <= _TOOLS_LOADED_UNASKED
            for server, summary in found.items():
                self._server_list.show_stored(server, summary)
                if are_few:
                    self.load(server)
            if found:
                self._server_list.reloaded.emit()

        if servers:
            self._worker.write(lambda: [self._summary(name) for name in names], show)

    def _summary(self, name: str) -> "Summary | None":
        with suppress(InputError):  # The Changes page tells of it, once the server has run.
            return self.store.summary(name)
        return None

    def _store(self, server: Server, result: Result) -> None:
        def record() -> "tuple[Version | None, Summary | None, str]":
            """One that has its version still comes this way, to wait for a write such as a rename."""
            try:
                version = result.version or self.store.record(result.surface, result.run.started)
                return version, self.store.summary(result.surface.name), ""
            except InputError as error:
                return None, None, str(error)

        def show(outcome: "tuple[Version | None, Summary | None, str]") -> None:
            result.version, summary, error = outcome
            if summary:
                self._server_list.show_stored(server, summary)
            if error:
                self._show_comparison(server, result, Comparison(error=error))
            else:
                self._compare(server, result)

        if result.surface.status is not Status.FAILED:
            self._worker.write(record, show)

    def _compare(self, server: Server, result: Result) -> None:
        job = partial(self._comparison, result.surface, result.version)
        self._worker.submit(job, partial(self._show_comparison, server, result), Priority.SOON)

    def _comparison(self, surface: Surface, version: "Version | None") -> Comparison:
        from inspector.diff.compare import compare

        try:
            comparison = Comparison(self.store.versions(surface.name))
            if (reviewed := comparison.reviewed) and version:
                old = surface if version.id == reviewed.id else self.store.load(surface.name, reviewed)
                return comparison._replace(difference=compare(old, surface).prepared())
        except InputError as error:
            return Comparison(error=str(error))
        return comparison

    def _show_comparison(self, server: Server, result: Result, comparison: Comparison) -> None:
        result.comparison = comparison
        self._server_list.changed.emit(server)
