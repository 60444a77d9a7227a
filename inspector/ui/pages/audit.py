"""Every server at once: the audit, the search across servers, and Export."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu

from inspector.audit.tokens.in_hosts import HostCost, costs_together
from inspector.base.words import ago
from inspector.hosts.table import HOSTS
from inspector.pages import changes
from inspector.pages.audit import AuditRow, audit_page, audit_summary, host_costs_section, search_page
from inspector.render.document import Action, Document, Span, Style, Verb
from inspector.render.parts import banner, segment
from inspector.surface.records import Surface
from inspector.surface.search import Search, highlighter
from inspector.ui.kit import file_dialogs, theme, widgets
from inspector.ui.model.audit import audit_together
from inspector.ui.model.result import Comparison
from inspector.ui.model.server import Server
from inspector.ui.pages.context import PageContext, PageWithToolbar
from inspector.ui.runtime.workers import Priority, Worker

_FORMATS = {"html": "HTML Page", "markdown": "Markdown", "json": "JSON", "text": "Text"}


class AuditPage(PageWithToolbar):
    def __init__(self, context: PageContext) -> None:
        super().__init__("Audit", context)
        server_list = self._server_list = context.server_list
        self._counting = Worker(self)
        self._counting.failed.connect(self.worker.failed)
        self._counted: object = None
        self._host_costs: dict[str, dict[str, HostCost]] = {}
        self.filter: QLineEdit = widgets.search_field("Search every server", lambda _: self.show_server(None))
        self.filter.setMinimumWidth(theme.px(190))
        widgets.on_keys(self.filter, "Down", self.view.focus_first_link)
        self.filter.returnPressed.connect(self._open_first_hit)
        self.export_button = widgets.button("Export…", lambda: None)
        menu = QMenu(self)
        for form, label in _FORMATS.items():
            menu.addAction(f"{label}…", partial(self.export, form))
        self.export_button.setMenu(menu)
        self.refresh_button = widgets.button(
            "",
            lambda: server_list.cancel_all() if server_list.progress[1] else server_list.refresh_all(),
            primary=True,
        )
        self.lay_out([self.filter, self.export_button, self.refresh_button])

    def _open_first_hit(self) -> None:
        if self.filter.text().strip():
            self.view.focus_first_link()
            self.view.press_focused()

    def export(self, form: str) -> None:
        """What `m2h audit` would write for the same runs, however far the window's own audit has come."""
        from inspector.pages.report import SUFFIXES, report

        servers = self._server_list.enabled
        rows, inputs = list(map(_row, servers)), self.context.audits.inputs(servers)
        everything = bool(self.context.options.get("everything"))
        hosts = self._chosen_hosts()

        def contents() -> bytes:
            audits = {each.surface.name: each for each in audit_together(inputs)}
            costs = _by_name(hosts, [each.surface for each in audits.values()])
            whole = [
                row._replace(audited=audits.get(row.name), changes=(), host_costs=costs.get(row.name, {}))
                for row in rows
            ]
            return report(whole, form, everything=everything)

        file_dialogs.save(self, self.worker, f"audit{SUFFIXES[form]}", contents)

    def show_server(self, server: Server | None) -> None:
        servers, query = self._server_list.enabled, self.filter.text().strip()
        rows = list(map(_row, servers))
        results = [each.current for each in servers if each.current]
        ended, total = self._server_list.progress
        self.subtitle.setText(f"Listing · {ended} of {total} done" if total else audit_summary(rows))
        self.refresh_button.setText("Cancel" if total else "Refresh All")
        self.view.highlight(highlighter(query))
        if query:
            searches = [(result.surface.name, result.search) for result in results]
            self.view.show_page(partial(_found, query, searches), key=query)
        else:
            rows += [
                AuditRow(each.name, state="Disabled")
                for each in self._server_list.servers
                if each.entry.disabled
            ]
            changed = [
                (each.surface.name, each.comparison, each.version) for each in results if each.difference
            ]
            self._count_in_host([each.surface for each in results])
            rows = [row._replace(host_costs=self._host_costs.get(row.name, {})) for row in rows]
            in_hosts = list(host_costs_section(rows, self._chosen_hosts(), self._host_switch()))
            whole = partial(
                _whole, self._server_list.error, rows, changed, dict(self.context.options), in_hosts
            )
            self.view.show_page(whole, key=None)

    def _chosen_hosts(self) -> list[str]:
        host = str(self.context.options.get("host", ""))
        return [host] if host else []

    def _host_switch(self) -> list[Span]:
        """Choosing the chosen one again closes its table."""
        chosen = self._chosen_hosts()
        return [
            segment(HOSTS[host].label, Action(Verb.HOST, "" if host in chosen else host), host in chosen)
            for host in self.context.preferences.hosts
        ]

    def _count_in_host(self, surfaces: list[Surface]) -> None:
        hosts = self._chosen_hosts()
        if (hosts, surfaces) == self._counted:
            return
        asked = self._counted = hosts, surfaces
        self._host_costs = {}

        def show(costs: dict[str, dict[str, HostCost]]) -> None:
            if asked is self._counted:
                self._host_costs = costs
                self.show_server(None)

        if hosts:
            self._counting.submit(partial(_by_name, hosts, surfaces), show, Priority.SOON)


def _by_name(hosts: list[str], surfaces: list[Surface]) -> dict[str, dict[str, HostCost]]:
    return {each.name: costs for each, costs in zip(surfaces, costs_together(hosts, surfaces), strict=True)}


def _row(server: Server) -> AuditRow:
    result = server.current
    if result is None:
        return AuditRow(server.name, state=server.summary if server.running else server.idle_words)
    state = ""
    if server.running:
        state = "Listing…"
    elif result.is_stored:
        state = f"stored {ago(result.run.started)}"
    summary = changes.summary(result.difference) if result.difference else ()
    return AuditRow(server.name, result.run, result.audited, state, summary, result.is_stored)


def _found(query: str, searches: Sequence[tuple[str, Search]]) -> Document:
    return search_page(query, [(name, search.find(query)) for name, search in searches])


def _whole(
    error: str,
    rows: Sequence[AuditRow],
    changed: Sequence[tuple[str, Comparison | None, object]],
    options: dict[str, object],
    in_hosts: Document,
) -> Document:
    if error:
        yield banner(error, Style.ERROR)
    yield from audit_page(
        rows,
        sort=str(options.get("sort", "context")),
        everything=bool(options.get("everything")),
        in_hosts=in_hosts,
    )
    for name, comparison, version in changed:
        assert comparison and comparison.difference and comparison.reviewed
        yield from changes.changes_section(
            name, comparison.difference, comparison.reviewed.first_seen, version
        )
