"""Every server at once: the audit, the search across servers, and Export."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu

from inspector.base.words import ago
from inspector.pages import changes
from inspector.pages.audit import AuditRow, audit_page, audit_summary, search_page
from inspector.render.document import Document, Style
from inspector.render.parts import banner
from inspector.surface.search import Search, highlighter
from inspector.ui.kit import file_dialogs, theme, widgets
from inspector.ui.model.audit import audit_inputs, audit_together
from inspector.ui.model.result import Comparison
from inspector.ui.model.server import Server
from inspector.ui.pages.context import PageContext, PageWithToolbar

_FORMATS = {"html": "HTML Page", "markdown": "Markdown", "json": "JSON", "text": "Text"}


class AuditPage(PageWithToolbar):
    def __init__(self, context: PageContext) -> None:
        super().__init__("Audit", context)
        server_list = self._server_list = context.server_list
        self.filter: QLineEdit = widgets.search_field("Search every server", lambda _: self.show_server(None))
        self.filter.setMinimumWidth(theme.px(190))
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

    def export(self, form: str) -> None:
        """What `m2h audit` would write for the same runs, however far the window's own audit has come."""
        from inspector.pages.report import SUFFIXES, report

        servers = self._server_list.enabled
        rows, inputs = list(map(_row, servers)), audit_inputs(servers)
        everything = bool(self.context.options.get("everything"))

        def contents() -> bytes:
            audits = {each.surface.name: each for each in audit_together(inputs)}
            whole = [row._replace(audited=audits.get(row.name), changes=()) for row in rows]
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
            whole = partial(_whole, self._server_list.error, rows, changed, dict(self.context.options))
            self.view.show_page(whole, key=None)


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
) -> Document:
    if error:
        yield banner(error, Style.ERROR)
    yield from audit_page(
        rows, sort=str(options.get("sort", "context")), everything=bool(options.get("everything"))
    )
    for name, comparison, version in changed:
        assert comparison and comparison.difference and comparison.reviewed
        yield from changes.changes_section(
            name, comparison.difference, comparison.reviewed.first_seen, version
        )
