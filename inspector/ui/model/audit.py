"""Audits each result once it is on screen: first by itself, and then with the other enabled servers."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject

from inspector.audit.findings import Audited
from inspector.ui.model.result import Result
from inspector.ui.model.server import Server
from inspector.ui.model.server_list import ServerList
from inspector.ui.runtime.workers import Priority, Worker


class AuditInput(NamedTuple):
    server: Server
    result: Result
    ignored: frozenset[str]


_Together = tuple[AuditInput, ...]


class AuditJobs(QObject):
    def __init__(self, server_list: ServerList) -> None:
        super().__init__(server_list)
        self.in_view: Server | None = None
        self._server_list = server_list
        self._worker = Worker(self)
        self._begun: set[_Together] = set()
        self._has_told = False
        server_list.listed.connect(self._go_on)
        server_list.reloaded.connect(self._go_on)
        self._worker.job_ended.connect(self._go_on)
        self._go_on()

    def _go_on(self) -> None:
        """One job at a time, so that the next is chosen by what is in view by then."""
        if self._worker.pending:
            return
        wanted = self._wanted()
        self._begun.intersection_update(wanted)
        if inputs := next((each for each in wanted if each not in self._begun), None):
            self._begun.add(inputs)
            self._worker.submit(partial(_news, inputs), self._show, Priority.LATER)

    def _wanted(self) -> list[_Together]:
        """The most pressing first."""
        together = audit_inputs(self._server_list.enabled)
        every = [
            AuditInput(server, result, server.ignored)
            for server in self._server_list.servers
            for result in (server.listed, server.failed)
            if result
        ]
        unaudited = [each for each in every if each.result.audited is None]
        unaudited.sort(key=lambda each: each.server is not self.in_view)
        apart = set(every).difference(together)
        return [*((each,) for each in (*unaudited, *apart)), *([together] if together else [])]

    def _show(self, news: dict[AuditInput, Audited]) -> None:
        for (server, result, _), audited in news.items():
            result.audited = audited
            self._server_list.changed.emit(server)
            if audited.why_no_cost and not self._has_told:
                self._has_told = True
                self._worker.failed.emit(audited.why_no_cost)


def audit_inputs(servers: Sequence[Server]) -> _Together:
    return tuple(AuditInput(server, server.current, server.ignored) for server in servers if server.current)


def audit_together(inputs: Sequence[AuditInput]) -> list[Audited]:
    """Blocks, so it is for a job to call."""
    from inspector.audit.tokens.count import tokenizer_ready

    with tokenizer_ready():  # It loads while the checks do.
        from inspector.audit.run import audit

        return audit({each.result.surface: each.ignored for each in inputs})


def _news(inputs: _Together) -> dict[AuditInput, Audited]:
    """Only the audits that say something new: showing a page again costs the user's selection."""
    news = {}
    for each, audited in zip(inputs, audit_together(inputs), strict=True):
        shown = each.result.audited
        if shown is None or (audited.findings, audited.ignored) != (shown.findings, shown.ignored):
            news[each] = audited.prepared()
    return news
