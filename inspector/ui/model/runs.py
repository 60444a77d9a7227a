"""The runs of the window's servers. Everything here happens on the window's thread."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal

from inspector.servers.entry import Entry
from inspector.servers.variables import inputs_needed, resolve
from inspector.surface.records import Status
from inspector.surface.run import Run
from inspector.targets import Source
from inspector.ui.model.server import Server
from inspector.ui.model.server_list import Roster
from inspector.ui.runtime.workers import Courier, Worker

if TYPE_CHECKING:
    from inspector.client.batch import Cancel, Start
    from inspector.client.inspection import Inspection

_STARTS_AT_ONCE = 8
"""Each takes a millisecond or two of the window's thread."""


class Fleet(Roster):
    ticked = Signal()
    """Progress or traffic may have moved on."""
    inputs_wanted = Signal(object, object)
    """A server, and the ids of the `${input:…}` that it waits for."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._courier = Courier(self)
        self._batch: list[Server] = []
        self._queued: list[Server] = []
        self._closed = False
        self._thread = ExitStack()
        self._cancels: dict[Server, Cancel] = {}
        self._ticker = QTimer(self, interval=150)
        self._ticker.timeout.connect(self._tick)
        self.removed.connect(self._stop)

    @property
    def progress(self) -> tuple[int, int]:
        """How many of the runs that were going on together have ended, and how many there were."""
        return sum(not server.running for server in self._batch), len(self._batch)

    @property
    def busy(self) -> bool:
        return bool(self._batch or self._queued) or any(
            worker.pending for worker in self.findChildren(Worker)
        )

    def refresh_if_new(self, server: Server) -> None:
        is_new = server.inspection is None or server.out_of_date
        if is_new and not (server.running or server.entry.disabled or self.source.snapshot):
            self.refresh(server)

    def refresh_all(self) -> None:
        if self.source.snapshot:
            self.reload()
            return
        self._queued = [server for server in self.servers if not server.entry.disabled]
        self._start_queued()

    def _start_queued(self) -> None:
        now, self._queued = self._queued[:_STARTS_AT_ONCE], self._queued[_STARTS_AT_ONCE:]
        for server in now:
            if not server.running:
                self.refresh(server)
        if self._queued:
            QTimer.singleShot(1, self, self._start_queued)

    def refresh(self, server: Server, *, sign_in: bool = False) -> None:
        from inspector.client.inspection import Inspection

        if self.source.snapshot:
            self.reload()
            return
        if server not in self.servers:
            return  # It was removed while it waited for its turn or its inputs.
        entry = server.entry
        if unanswered := [each for each in inputs_needed(entry) if each not in server.answers]:
            self.inputs_wanted.emit(server, unanswered)
            return
        self.cancel(server)
        inspection = Inspection(
            resolve(entry, server.answers), sign_in=partial(self._announce, server) if sign_in else None
        )
        server.inspection, server.running, server.sign_in_address = inspection, True, ""
        if server not in self._batch:
            self._batch.append(server)

        def on_result(run: Run) -> None:
            _ = run.surface.all_items  # Made here, off the window's thread.
            self._courier.deliver(lambda: self._finish(server, inspection, entry, run))

        self._cancels[server] = self._start(inspection, on_result)
        self._ticker.start()
        self.changed.emit(server)

    def cancel(self, server: Server) -> None:
        if server.running and server.inspection:
            self._cancels[server]()

    def cancel_all(self) -> None:
        self._queued = []
        for server in self.servers:
            self.cancel(server)

    def watch(self, server: Server, folder: Path) -> None:
        from inspector.base.folder_watch import Watch

        def on_change() -> None:
            self._courier.deliver(lambda: self.refresh(server) if server.watch else None)

        def started(watch: Watch) -> None:
            server.stop_watching()
            server.watch, server.watched = watch, folder
            if server not in self.servers:
                server.stop_watching()
            self.changed.emit(server)

        self.worker.submit(lambda: Watch(folder, on_change), started)

    def unwatch(self, server: Server) -> None:
        server.stop_watching()
        self.changed.emit(server)

    def sign_out(self, server: Server, then: Callable[[bool], object]) -> None:
        from inspector.client.oauth.store import sign_out

        launch = resolve(server.entry, server.answers)
        self.worker.submit(lambda: sign_out(launch), then)

    def close(self) -> None:
        """Returns once no server's process is left."""
        if self._closed:
            return
        self._closed, self._queued = True, []
        self.deleteLater()  # Its signals hold it, and every result with it.
        self._ticker.stop()
        self._file_watch.stop()
        for server in self.servers:
            server.stop_watching()
        for courier in self.findChildren(Courier):
            courier.close()
        self._thread.close()

    @cached_property
    def _start(self) -> "Start":
        from inspector.client.batch import in_background

        return self._thread.enter_context(in_background())

    def _stop(self, server: Server) -> None:
        self.cancel(server)
        server.stop_watching()

    def _announce(self, server: Server, address: str) -> None:
        def show() -> None:
            server.sign_in_address = address
            self.changed.emit(server)

        self._courier.deliver(show)

    def _finish(self, server: Server, inspection: "Inspection", entry: Entry, run: Run) -> None:
        if server.inspection is not inspection:
            return  # A newer run has taken over.
        server.running = False
        if server.watch:
            server.watch.run_ended()
        if not any(each.running for each in self._batch):
            self._batch = []
        cancelled = run.failure is not None and run.failure.cancelled
        if not (cancelled and (server.run or server.stored)):
            self._take(server, run, entry)
        if run.surface.status is Status.FAILED and not cancelled:
            server.answers.clear()  # One may have been mistyped.
        self.changed.emit(server)

    def _tick(self) -> None:
        if not self._batch:
            self._ticker.stop()
        self.ticked.emit()
