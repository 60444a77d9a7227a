"""The window's side of the history: it recalls, records and compares on a thread of its own."""

import time
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from inspector.base.errors import InputError
from inspector.base.folders import RESOURCES
from inspector.surface.records import Kind, Status, Surface
from inspector.surface.run import Run
from inspector.ui.model.runs import Fleet
from inspector.ui.model.server import Past, Server
from inspector.ui.runtime.workers import Worker

if TYPE_CHECKING:
    from inspector.diff.changes import Difference
    from inspector.history.store import History, Summary


_HEAD_START_SECONDS = 0.15
_TOOLS_LOADED_UNASKED = 1_000


class Keeper(QObject):
    def __init__(self, fleet: Fleet) -> None:
        super().__init__(fleet)
        self._fleet = fleet
        self.worker = Worker(self)
        self._asked: set[Server] = set()
        self._loading: set[Server] = set()
        if not fleet.source.snapshot:
            fleet.listed.connect(self._study)
            fleet.reloaded.connect(self._recall)
            fleet.renamed.connect(lambda old, new: self.worker.submit(lambda: self.history.rename(old, new)))
            if fleet.busy:  # A window that was opened on a run shows that first.
                self.worker.submit(lambda: time.sleep(_HEAD_START_SECONDS))
            self._recall()

    @cached_property
    def history(self) -> "History":
        from inspector.history.store import History

        return History(self._fleet.source.scope)

    def load(self, server: Server) -> None:
        """Shows the server's last stored surface, unless it has a result by then."""
        if server.run or server.stored is None or server in self._loading:
            return
        self._loading.add(server)
        version = server.stored.latest._replace(server=server.name)  # It may have been renamed since.

        def show(surface: Surface) -> None:
            if server.run is None:
                self._fleet.show_run(server, Run(surface, version.last_seen), recalled=True)
                self._fleet.changed.emit(server)

        self.worker.submit(lambda: self.history.load(version), show)

    def review(self, server: Server) -> None:
        name = server.name
        if (past := server.past) and (version := past.shown):
            self.worker.submit(
                lambda: self.history.mark_reviewed(name, version), lambda _: self._study(server)
            )

    def clear(self, server: Server | None) -> None:
        """Of one server, or all that is stored. The next run starts the new history."""
        from inspector.history.store import clear_all

        # Only afterwards, or the jobs before it would bring back what they had read.
        def forget(_: None) -> None:
            for each in [server] if server else self._fleet.servers:
                each.stored = each.past = None
                if each.is_recalled:
                    each.run = each.search = each.audited = None
            self._fleet.reloaded.emit()

        self.worker.submit(partial(self.history.clear, server.name) if server else clear_all, forget)

    def _recall(self) -> None:
        servers = [server for server in self._fleet.servers if server not in self._asked]
        self._asked = set(self._fleet.servers)
        self._loading &= self._asked
        names = [server.name for server in servers]

        def show(summaries: "list[Summary | None]") -> None:
            for server, summary in zip(servers, summaries, strict=True):
                server.stored = summary
            # So few cost next to nothing. More are loaded as they come into view.
            if sum(summary.latest.tools for summary in summaries if summary) <= _TOOLS_LOADED_UNASKED:
                for server in servers:
                    self.load(server)
            if any(summaries):
                self._fleet.reloaded.emit()

        if servers:
            self.worker.submit(lambda: [self._summary(name) for name in names], show)

    def _summary(self, name: str) -> "Summary | None":
        with suppress(InputError):  # The Changes page tells of it, once the server has run.
            return self.history.summary(name)
        return None

    def _study(self, server: Server) -> None:
        run, is_fresh = server.run, not server.is_recalled

        def show(past: Past) -> None:
            if server.run is run:
                server.past, server.stored = past, past.summary
                self._fleet.changed.emit(server)

        if run:
            self.worker.submit(lambda: self._past(run, is_fresh), show, in_turn=True)

    def _past(self, run: Run, is_fresh: bool) -> Past:
        history, surface = self.history, run.surface
        try:
            self._give_the_demo_a_past(surface.name, run.started)
            shown = history.record(surface, run.started) if is_fresh else history.latest(surface.name)
            past = Past(surface, history.versions(surface.name), shown, history.summary(surface.name))
            if past.reviewed and surface.status is Status.OK:
                is_same = shown is not None and shown.id == past.reviewed.id
                reviewed = surface if is_same else history.load(past.reviewed)
                return past._replace(difference=compared(reviewed, surface))
        except InputError as error:
            return Past(surface, error=str(error))
        return past

    def _give_the_demo_a_past(self, name: str, now: float) -> None:
        from inspector.history import snapshot

        if self._fleet.source.is_demo and self.history.latest(name) is None:
            for earlier in snapshot.read(RESOURCES / "demo" / "earlier.json"):
                if earlier.name == name:
                    self.history.record(earlier, now - 12 * 24 * 3600)


def compared(old: Surface, new: Surface) -> "Difference":
    from inspector.diff.compare import compare

    difference = compare(old, new)
    # Fills its caches, which would otherwise be done on the window's thread.
    _ = difference.counts, difference.breaking, difference.status(Kind.TOOL, 0)
    return difference
