"""The window's servers and their runs. Everything here happens on the window's thread."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from inspector.audit.search import Search
from inspector.base.errors import InputError
from inspector.servers.entry import Entry
from inspector.servers.variables import inputs_needed, resolve
from inspector.surface.records import Status
from inspector.surface.run import Run
from inspector.targets import Source
from inspector.ui.collector import free_gently
from inspector.ui.server import Server, same_launch
from inspector.ui.work import Courier, Worker, expect_paint

if TYPE_CHECKING:
    from inspector.client.background import Background
    from inspector.client.inspection import Inspection

_STARTS_AT_ONCE = 8
"""Each takes a millisecond or two of the window's thread."""
_NEEDED_SOON = ("inspector.client.background", "psutil", "inspector.audit.run", "inspector.pages.annotated")


class Fleet(QObject):
    reloaded = Signal()
    """The list itself changed."""
    changed = Signal(object)
    """This server's state or result changed."""
    listed = Signal(object)
    """This server has a new result."""
    renamed = Signal(str, str)
    ticked = Signal()
    """Progress or traffic may have moved on."""
    inputs_wanted = Signal(object, object)
    """A server, and the ids of the `${input:…}` that it waits for."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source = source
        self.servers: list[Server] = []
        self.error = ""
        self.worker = Worker(self)
        self._indexer = Worker(self)
        self._courier = Courier(self)
        self._batch: list[Server] = []
        self._queued: list[Server] = []
        self._seen: object = None
        self._closed = False
        self._ticker = QTimer(self, interval=150)
        self._ticker.timeout.connect(self._tick)
        # Polled: editors replace the file or a symlink's target, and a watcher then loses it.
        self._file_watch = QTimer(self, interval=700)
        self._file_watch.timeout.connect(self._reload_if_edited)
        self._file_watch.start()
        self.reload()

    def warm_up(self) -> None:
        """Loads what the first click would otherwise wait for."""
        for module in _NEEDED_SOON:
            self._indexer.submit(partial(import_module, module), in_turn=True)

    def named(self, name: str) -> Server | None:
        return next((server for server in self.servers if server.name == name), None)

    @property
    def progress(self) -> tuple[int, int]:
        """How many of the runs that were going on together have ended, and how many there were."""
        return sum(not server.running for server in self._batch), len(self._batch)

    @property
    def busy(self) -> bool:
        return bool(self._batch or self._queued) or any(
            worker.pending for worker in self.findChildren(Worker)
        )

    # The list

    def reload(self) -> None:
        self._seen = self._file_state()
        try:
            if self.source.snapshot and self.servers:
                self.worker.submit(self._read_snapshot, self._show_snapshot)
            elif self.source.snapshot:
                self._show_snapshot(self._read_snapshot())
            else:
                self._adopt(self.source.entries())
            self.error = ""
        except InputError as error:
            self.error = str(error)  # The last good list stays: the file may be half edited.
        self.reloaded.emit()

    def _adopt(self, entries: Iterable[Entry]) -> None:
        entries = list(entries)
        names = {entry.name for entry in entries}
        known = {server.name: server for server in self.servers}
        gone = [server for server in self.servers if server.name not in names]
        self.servers = []
        for entry in entries:
            renamed = (server for server in gone if same_launch(server.entry, entry))
            server = known.get(entry.name) or next(renamed, None) or Server(entry)
            if server in gone:
                gone.remove(server)
                self._rename(server, entry.name)
            server.entry = entry
            self.servers.append(server)
        for server in gone:
            self.cancel(server)
            server.stop_watching()

    def rename(self, old: str, new: str) -> None:
        if server := self.named(old):
            self._rename(server, new)

    def _rename(self, server: Server, name: str) -> None:
        self.renamed.emit(server.name, name)
        server.entry = replace(server.entry, name=name)
        if server.failed:
            server.failed = _named(server.failed, name)
        if server.run:
            self.show_run(server, server.run, recalled=server.is_recalled)

    def _file_state(self) -> object:
        if path := self.source.snapshot or self.source.path:
            with suppress(OSError):
                status = path.stat()
                return status.st_mtime_ns, status.st_size, status.st_ino
        return None

    def _reload_if_edited(self) -> None:
        if self._file_state() != self._seen:
            self.reload()

    def _read_snapshot(self) -> list[Run]:
        from inspector.history import snapshot

        assert self.source.snapshot
        surfaces = snapshot.read(self.source.snapshot)
        return [Run(surface, self.source.snapshot.stat().st_mtime) for surface in surfaces]

    def _show_snapshot(self, runs: list[Run]) -> None:
        self.servers = [self.named(run.surface.name) or Server(Entry(run.surface.name)) for run in runs]
        for server, run in zip(self.servers, runs, strict=True):
            self._take(server, run, server.entry)
        self.reloaded.emit()

    # Runs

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
            if server in self.servers and not server.running:
                self.refresh(server)
        if self._queued:
            QTimer.singleShot(1, self, self._start_queued)

    def refresh(self, server: Server, *, sign_in: bool = False) -> None:
        from inspector.client.inspection import Inspection

        if self.source.snapshot:
            self.reload()
            return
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
        self._background.start(
            inspection,
            lambda run: self._courier.deliver(lambda: self._finish(server, inspection, entry, run)),
        )
        self._ticker.start()
        self.changed.emit(server)

    def cancel(self, server: Server) -> None:
        if server.running and server.inspection:
            self._background.cancel(server.inspection)

    def cancel_all(self) -> None:
        self._queued = []
        for server in self.servers:
            self.cancel(server)

    def watch(self, server: Server, folder: Path) -> None:
        from inspector.history.watch import Watch

        def on_change() -> None:
            self._courier.deliver(lambda: self.refresh(server) if server.watch else None)

        def started(watch: Watch) -> None:
            server.stop_watching()
            server.watch, server.watched = watch, folder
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
        if "_background" in vars(self):
            self._background.close()

    @cached_property
    def _background(self) -> "Background":
        from inspector.client.background import Background

        return Background()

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

    def _take(self, server: Server, run: Run, entry: Entry) -> None:
        """A failure leaves the last list in place: an author's typo should not cost the page being read."""
        server.ran_with = entry
        server.failed = _named(run, server.name) if run.surface.status is Status.FAILED else None
        if not server.failed:
            self.show_run(server, run, recalled=False)

    def show_run(self, server: Server, run: Run, *, recalled: bool) -> None:
        run = _named(run, server.name)
        free_gently(run.surface)
        server.run, server.is_recalled, server.search = run, recalled, Search(run.surface)
        expect_paint()
        self._indexer.submit(server.search.prepare, in_turn=True)
        self.listed.emit(server)

    def _tick(self) -> None:
        if not self._batch:
            self._ticker.stop()
        self.ticked.emit()


def _named(run: Run, name: str) -> Run:
    return run if run.surface.name == name else replace(run, surface=replace(run.surface, name=name))
