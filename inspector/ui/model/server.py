"""One server in the window: its entry, its last result and the run in progress."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from inspector.audit.findings import Audited, Cost
from inspector.base.words import ago, counted
from inspector.pages.overview import TRANSPORTS
from inspector.render import parts
from inspector.render.document import Span, Style
from inspector.servers.entry import Entry
from inspector.servers.secrets import Masker
from inspector.servers.variables import resolve
from inspector.surface.records import Item, Kind, Status, Surface
from inspector.surface.run import Run
from inspector.surface.search import Search

if TYPE_CHECKING:
    from inspector.base.folder_watch import Watch
    from inspector.client.inspection import Inspection
    from inspector.diff.changes import Difference
    from inspector.history.store import Summary, Version


class State(Enum):
    IDLE = auto()
    RUNNING = auto()
    LISTED = auto()
    PARTIAL = auto()
    SIGN_IN = auto()
    FAILED = auto()


class Past(NamedTuple):
    """What the history says of one result."""

    surface: Surface
    versions: "Sequence[Version]" = ()
    shown: "Version | None" = None
    """The version that stands for the surface."""
    summary: "Summary | None" = None
    difference: "Difference | None" = None
    """From the reviewed version."""
    error: str = ""

    @property
    def reviewed(self) -> "Version | None":
        return next((version for version in self.versions if version.reviewed), None)


@dataclass(eq=False)
class Server:
    entry: Entry
    run: Run | None = None
    """The last result that had a tool list."""
    is_recalled: bool = False
    """Whether `run` is from the history."""
    failed: Run | None = None
    """The latest result, if it had none."""
    search: Search | None = None
    """Holds the items of `run`."""
    ran_with: Entry | None = None
    """The entry that gave the latest result, unless that is from the history."""
    inspection: "Inspection | None" = None
    """The latest, kept after its end for its traffic."""
    running: bool = False
    sign_in_address: str = ""
    answers: dict[str, str] = field(default_factory=dict, repr=False)
    """To `${input:…}`. They are never stored."""
    audited: Audited | None = None
    past: Past | None = None
    """Like `audited`, it is of the run before until that of the new one is ready."""
    stored: "Summary | None" = None
    ignoring: dict[str, bool] = field(default_factory=dict)
    """Choices about checks that cannot be saved in the entry."""
    watch: "Watch | None" = None
    watched: Path = Path()

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def address(self) -> str:
        entry, masker = self.entry, Masker()
        return masker.url(entry.url) if entry.url else masker.command_line(entry.command, entry.args)

    @property
    def latest(self) -> Run | None:
        return self.failed or self.run

    @property
    def ignored(self) -> frozenset[str]:
        choices = dict.fromkeys(self.entry.ignored_checks, True) | self.ignoring
        return frozenset(check for check, ignored in choices.items() if ignored)

    @property
    def out_of_date(self) -> bool:
        ran_with = self.ran_with or self.entry
        return ran_with != self.entry and launch_of(ran_with) != launch_of(self.entry)

    @property
    def state(self) -> State:
        if self.running:
            return State.RUNNING
        if self.entry.fault:
            return State.FAILED
        if self.latest is None or self.ran_with is None or self.out_of_date:
            return State.IDLE
        failure, status = self.latest.failure, self.latest.surface.status
        if failure and failure.needs_sign_in:
            return State.SIGN_IN
        if failure and failure.cancelled and status is Status.FAILED:
            return State.IDLE
        return {Status.OK: State.LISTED, Status.PARTIAL: State.PARTIAL, Status.FAILED: State.FAILED}[status]

    @property
    def summary(self) -> str:
        if self.running and self.inspection:
            return f"{self.inspection.progress}…"
        if self.entry.fault:
            return "Cannot be read"
        if self.out_of_date:
            return "Edited · out of date"
        if self.failed:
            return self.failed.failure.headline if self.failed.failure else "Failed"
        if self.run and not self.is_recalled:
            surface = self.run.surface
            kind = (
                "Partial"
                if surface.status is Status.PARTIAL
                else TRANSPORTS.get(surface.transport, surface.transport)
            )
            return f"{kind} · {counted(surface.count(Kind.TOOL), 'tool')}"
        if self.stored and not self.entry.disabled:
            return f"{counted(self.stored.latest.tools, 'tool')} · stored {ago(self.stored.latest.last_seen)}"
        return f"{TRANSPORTS[self.entry.transport]} · {self.idle_words.lower()}"

    @property
    def idle_words(self) -> str:
        return "Disabled" if self.entry.disabled else "Not listed yet"

    @property
    def folder(self) -> Path | None:
        """A guess at where its source is."""
        entry = resolve(self.entry).entry
        places = (
            Path(entry.cwd, word)
            for word in (*entry.args, "" if entry.cwd else entry.command)
            if word or entry.cwd
        )
        found = next(filter(os.path.exists, places), None)
        return found and (found if found.is_dir() else found.parent)

    @property
    def badges(self) -> list[Span]:
        is_changed = self.stored and self.stored.changed
        changed = parts.pill("changed", Style.ACCENT, "Changed since it was last reviewed")
        return [*filter(None, [self.findings_badge]), *([changed] if is_changed else [])]

    @property
    def findings_badge(self) -> Span | None:
        if self.audited is None:
            return None
        from inspector.pages.findings import badge

        return badge(self.audited)

    @property
    def cost(self) -> Cost | None:
        """Of `run`, once it has been counted."""
        is_current = self.audited and self.run and self.audited.surface is self.run.surface
        return self.audited.cost if self.audited and is_current else None

    def audit_of(self, item: Item) -> Audited | None:
        """The audit, if what it says at the item's position is about this very item."""
        audited = self.audited
        before = (audited.surface.lists.get(item.kind) or []) if audited else []
        return audited if before[item.position : item.position + 1] == [item.sent] else None

    def tokens_of(self, item: Item) -> int | None:
        audited = self.audit_of(item) if item.kind is Kind.TOOL else None
        return audited.cost.tools[item.position].total if audited and audited.cost else None

    def change_badge(self, item: Item) -> Span:
        past = self.past if self.past and self.run and self.past.surface is self.run.surface else None
        edit = past.difference.status(item.kind, item.position) if past and past.difference else None
        return parts.pill(edit or "", Style.GOOD if edit == "added" else Style.ACCENT)

    def stop_watching(self) -> None:
        watch, self.watch = self.watch, None
        if watch:
            watch.stop()


def launch_of(entry: Entry) -> Entry:
    """The entry without what makes no difference to a run."""
    return replace(entry, name="", disabled=False, ignored_checks=())
