"""One server in the window: its entry, its last result and the run in progress."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from inspector.audit.search import Search
from inspector.base.words import counted
from inspector.pages.overview import TRANSPORTS
from inspector.render.document import Span
from inspector.servers.entry import Entry
from inspector.servers.secrets import Masker
from inspector.surface.records import Kind, Status
from inspector.surface.run import Run

if TYPE_CHECKING:
    from inspector.client.inspection import Inspection


class State(Enum):
    IDLE = auto()
    RUNNING = auto()
    LISTED = auto()
    PARTIAL = auto()
    SIGN_IN = auto()
    FAILED = auto()


@dataclass(eq=False)
class Server:
    entry: Entry
    run: Run | None = None
    search: Search | None = None
    """Holds the items of `run`."""
    ran_with: Entry | None = None
    """The entry that gave `run`."""
    inspection: "Inspection | None" = None
    """The latest, kept after its end for its traffic."""
    running: bool = False
    answers: dict[str, str] = field(default_factory=dict, repr=False)
    """To `${input:…}`. They are never stored."""

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def address(self) -> str:
        entry, masker = self.entry, Masker()
        return masker.url(entry.url) if entry.url else masker.command_line(entry.command, entry.args)

    @property
    def out_of_date(self) -> bool:
        return self.ran_with is not None and not same_launch(self.ran_with, self.entry)

    @property
    def state(self) -> State:
        if self.running:
            return State.RUNNING
        if self.entry.fault:
            return State.FAILED
        if self.run is None or self.out_of_date:
            return State.IDLE
        failure, status = self.run.failure, self.run.surface.status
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
        if self.run is None:
            why = "disabled" if self.entry.disabled else "not listed yet"
            return f"{TRANSPORTS[self.entry.transport]} · {why}"
        surface = self.run.surface
        tools = counted(surface.count(Kind.TOOL), "tool")
        if self.out_of_date:
            return "Edited · out of date"
        if surface.status is Status.FAILED:
            return self.run.failure.headline if self.run.failure else "Failed"
        if surface.status is Status.PARTIAL:
            return f"Partial · {tools}"
        return f"{TRANSPORTS.get(surface.transport, surface.transport)} · {tools}"

    @property
    def badges(self) -> list[Span]:
        return []


def same_launch(one: Entry, other: Entry) -> bool:
    return (
        replace(one, name=other.name, disabled=other.disabled, ignored_checks=other.ignored_checks) == other
    )
