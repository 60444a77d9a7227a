"""Audits each result after it is on screen, one server at a time and the one in view first."""

from PySide6.QtCore import QObject

from inspector.audit.findings import Audited
from inspector.surface.records import Item, Kind, Surface
from inspector.ui.model.runs import Fleet
from inspector.ui.model.server import Server
from inspector.ui.runtime.workers import Worker


class Auditor(QObject):
    def __init__(self, fleet: Fleet) -> None:
        super().__init__(fleet)
        self.in_view: Server | None = None
        self.worker = Worker(self, may_save=False)
        self._fleet = fleet
        self._alone: dict[Server, Audited] = {}
        """What each server shows by itself, without the others."""
        self._begun: dict[Server, Surface] = {}
        self._company: object = []
        self._has_told = False
        fleet.listed.connect(self._go_on)
        fleet.reloaded.connect(self._go_on)
        self.worker.failed.connect(self._go_on)
        self._go_on()

    def ignore(self, server: Server, check: str, ignored: bool) -> None:
        """For good in the user's own list, and otherwise until the window closes."""
        if (source := self._fleet.source).writable and (path := source.path):
            from inspector.servers.file.editor import set_ignored

            name = server.name
            self._fleet.worker.submit(
                lambda: set_ignored(path, name, check, ignored), lambda _: self._fleet.reload()
            )
        else:
            server.ignoring[check] = ignored
            self._go_on()

    def _go_on(self) -> None:
        if self.worker.pending:
            return
        surfaces = {server: server.run.surface for server in self._fleet.servers if server.run}
        self._begun = {server: each for server, each in self._begun.items() if surfaces.get(server) is each}
        self._alone = {server: each for server, each in self._alone.items() if server in self._begun}
        if due := [server for server in surfaces if server not in self._begun]:
            server = self.in_view if self.in_view in due else due[0]
            self._audit(server, surfaces[server])
            return
        company = [
            (server, each, server.ignored, server.entry.disabled) for server, each in self._alone.items()
        ]
        if company != self._company:
            self._company = company
            self._audit_together()

    def _audit(self, server: Server, surface: Surface) -> None:
        self._begun[server], ignored = surface, server.ignored

        def audit() -> Audited:
            from inspector.audit.whole import audit_each, completed

            return _primed(completed(audit_each([surface], self._tell_once)[0], (), ignored))

        def show(audited: Audited) -> None:
            self._alone[server] = audited
            self._show({server: audited})

        self.worker.submit(audit, show, in_turn=True)

    def _audit_together(self) -> None:
        alone = [(server, each, server.ignored, server.audited) for server, each in self._alone.items()]
        enabled = [each.surface for server, each in self._alone.items() if not server.entry.disabled]

        def audit() -> dict[Server, Audited]:
            from inspector.audit.run import check_across
            from inspector.audit.whole import completed

            across, changed = check_across(enabled), {}
            for server, each, ignored, shown in alone:
                whole = completed(each, across.get(each.surface.name, ()), ignored)
                if shown is None or (whole.findings, ignored) != (shown.findings, shown.ignored):
                    changed[server] = _primed(whole)
            return changed

        self.worker.submit(audit, self._show, in_turn=True)

    def _tell_once(self, message: str) -> None:
        if not self._has_told:
            self._has_told = True
            self.worker.deliver(lambda: self.worker.failed.emit(message))

    def _show(self, results: dict[Server, Audited]) -> None:
        for server, audited in results.items():
            if server.run and server.run.surface is audited.surface:
                server.audited = audited
                self._fleet.changed.emit(server)
        self._go_on()


def _primed(audited: Audited) -> Audited:
    """Fills its caches, which would otherwise be done on the window's thread."""
    _ = audited.counts, audited.of_item(Item(Kind.TOOL, 0, None))
    return audited
