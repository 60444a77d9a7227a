"""Every server at once: the audit, the search across servers, and Export."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu

from inspector.base.words import ago
from inspector.pages import changes
from inspector.pages.audit import AuditRow, audit_page, audit_summary, search_page
from inspector.render.document import Action, Document, Style
from inspector.render.parts import banner
from inspector.surface.search import Search, highlighter
from inspector.ui.kit import file_dialogs, theme, widgets
from inspector.ui.model.runs import Fleet
from inspector.ui.model.server import Past, Server
from inspector.ui.pages.with_toolbar import HeadedPage

_FORMATS = {"html": "HTML Page", "markdown": "Markdown", "json": "JSON", "text": "Text"}


class AuditPage(HeadedPage):
    def __init__(self, fleet: Fleet, perform: Callable[[Action], None]) -> None:
        super().__init__("Audit", perform)
        self._fleet = fleet
        self._options: dict[str, object] = {}
        self.filter = widgets.search_field("Search every server", lambda _: self._show())
        self.filter.setMinimumWidth(theme.px(190))
        self.export_button = widgets.button("Export…", lambda: None)
        menu = QMenu(self)
        for form, label in _FORMATS.items():
            menu.addAction(f"{label}…", partial(self.export, form))
        self.export_button.setMenu(menu)
        self.refresh_button = widgets.button(
            "", lambda: fleet.cancel_all() if fleet.progress[1] else fleet.refresh_all(), primary=True
        )
        self.lay_out([self.filter, self.export_button, self.refresh_button])

    def show_fleet(self, options: dict[str, object]) -> None:
        self._options = dict(options)
        self._show()

    def export(self, form: str) -> None:
        from inspector.pages.report import SUFFIXES, report

        everything = bool(self._options.get("everything"))
        contents = partial(report, self.rows(), form, everything=everything)
        file_dialogs.save(self, self.worker, f"audit{SUFFIXES[form]}", contents)

    def rows(self) -> list[AuditRow]:
        return [_row(server) for server in self._fleet.servers]

    def _show(self) -> None:
        rows, query, servers = self.rows(), self.filter.text().strip(), self._fleet.servers
        ended, total = self._fleet.progress
        self.subtitle.setText(f"Listing · {ended} of {total} done" if total else audit_summary(rows))
        self.refresh_button.setText("Cancel" if total else "Refresh All")
        self.view.highlight(highlighter(query))
        if query:
            searches = [(server.name, server.search) for server in servers if server.search]
            self.view.show_page(partial(_found, query, searches), key=query)
        else:
            pasts = [server.past for server in servers if server.past and server.past.difference]
            self.view.show_page(partial(_whole, self._fleet.error, rows, pasts, self._options), key=None)


def _row(server: Server) -> AuditRow:
    run, state = server.latest, ""
    if server.running:
        state = "Listing…" if run else server.summary
    elif run is None:
        state = server.idle_words
    elif server.ran_with is None:
        state = ago(run.started)
    difference = server.past.difference if server.past else None
    audited = None if server.failed else server.audited
    return AuditRow(server.name, run, audited, state, changes.summary(difference) if difference else ())


def _found(query: str, searches: Sequence[tuple[str, Search]]) -> Document:
    return search_page(query, [(name, search.find(query)) for name, search in searches])


def _whole(
    error: str, rows: Sequence[AuditRow], pasts: Sequence[Past], options: dict[str, object]
) -> Document:
    if error:
        yield banner(error, Style.ERROR)
    yield from audit_page(
        rows, sort=str(options.get("sort", "context")), everything=bool(options.get("everything"))
    )
    for past in pasts:
        assert past.difference and past.reviewed
        yield from changes.changes_section(past.surface.name, past.difference, past.reviewed.first_seen)
