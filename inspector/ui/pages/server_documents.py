"""The document for a place in the window. It is made on another thread, from values taken now."""

import sys
from collections.abc import Sequence
from functools import partial

from inspector.audit.findings import Audited
from inspector.base.words import moment
from inspector.pages.item import item_page
from inspector.pages.overview import overview_page, waiting_page
from inspector.pages.welcome import welcome_page
from inspector.render import parts
from inspector.render.description.displays import Display
from inspector.render.document import Block, Document, Line, Place, Span, Style, Verb
from inspector.surface.records import Item, Status, Surface
from inspector.surface.run import Run
from inspector.ui.model.runs import Fleet
from inspector.ui.model.server import Server


def document_for(
    fleet: Fleet, server: Server | None, page: str, item: Item | None, display: Display, everything: bool
) -> partial[Document]:
    if server is None:
        return partial(welcome_page, fleet.source.path, fleet.error, bool(fleet.servers))
    notices, run = _notices(fleet, server), server.run
    if server.failed and (page == "overview" or run is None):
        return partial(overview_page, server.failed, display, notices)
    if run is None:
        return partial(waiting_page, server.name, server.running, server.idle_words, server.address, notices)
    if server.failed:
        notices.append(_failed_since(server.failed, run))
    if page == "findings":
        return partial(_findings, server.audited, everything)
    if item is None:
        return partial(_overview, run, display, notices, server.audited)
    if run.surface.status is Status.PARTIAL:
        notices.append(parts.banner(f"The list is partial. {run.surface.error}", Style.WARNING))
    return partial(_item, item, run.surface, display, notices, server.audit_of(item))


def _notices(fleet: Fleet, server: Server) -> list[Block]:
    notices: list[Block] = (
        [parts.banner(f"The server list cannot be read. {fleet.error}", Style.ERROR)] if fleet.error else []
    )
    refresh = "Refreshing…" if server.running else parts.link("Refresh", Verb.COMMAND, "refresh")
    if server.entry.fault:
        notices.append(
            parts.banner(server.entry.fault, Style.ERROR, parts.link("Edit", Verb.COMMAND, "edit"))
        )
    elif server.out_of_date:
        notices.append(parts.banner("The entry was edited after this was listed.", Style.ACCENT, refresh))
    elif server.run and server.is_recalled and not server.failed:
        notices.append(parts.banner(f"As stored on {moment(server.run.started)}.", Style.ACCENT, refresh))
    if server.running and server.sign_in_address:
        address = parts.link("Copy the address", Verb.COPY, server.sign_in_address)
        notices.append(parts.banner("Sign in with your browser.", Style.ACCENT, address))
    return notices


def _failed_since(failed: Run, shown: Run) -> Line:
    name, failure = failed.surface.name, failed.failure
    text = f"This list is from {moment(shown.started)}. {failure.cause if failure else failed.surface.error}"
    if failure and failure.needs_sign_in:
        return parts.banner(text, Style.WARNING, parts.link("Sign in…", Verb.SIGN_IN, name))
    return parts.banner(text, Style.ERROR, parts.link("Details", Verb.GO, Place(name)))


def _findings(audited: Audited | None, everything: bool) -> Document:
    from inspector.pages.findings import findings_page

    if audited is None:
        return [parts.title(Span("Findings")), Line([parts.absent("Checking…")])]
    return findings_page(audited, everything=everything)


def _overview(run: Run, display: Display, notices: Sequence[Block], audited: Audited | None) -> Document:
    from inspector.pages.cost import cost_section

    return overview_page(run, display, notices, cost_section(audited) if audited else ())


def _item(
    item: Item, surface: Surface, display: Display, notices: Sequence[Block], audited: Audited | None
) -> Document:
    if "inspector.audit.run" not in sys.modules:  # The first page of a launch does not wait for the checks.
        return item_page(item, display, notices)
    from inspector.pages.annotated import annotated_page

    return annotated_page(item, surface, display, audited, notices)
