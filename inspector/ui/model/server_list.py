"""The window's servers and their results, kept in step with the file that lists them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module

from PySide6.QtCore import QObject, QTimer, Signal

from inspector.base.errors import InputError
from inspector.servers.entry import Entry
from inspector.surface.records import Status
from inspector.surface.run import Run
from inspector.surface.search import Search
from inspector.targets import Source
from inspector.ui.model.server import Server, launch_of
from inspector.ui.runtime.gc_policy import free_gently
from inspector.ui.runtime.workers import Worker, expect_paint

_NEEDED_SOON = ("inspector.client.batch", "psutil", "inspector.audit.run", "inspector.pages.annotated")


class Roster(QObject):
    reloaded = Signal()
    """The list itself changed."""
    changed = Signal(object)
    """This server's state or result changed."""
    listed = Signal(object)
    """This server has a new result."""
    renamed = Signal(str, str)
    removed = Signal(object)

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.source = source
        self.servers: list[Server] = []
        self.error = ""
        self.worker = Worker(self)
        self._indexer = Worker(self, may_save=False)
        self._seen: object = None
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

    def reload(self) -> None:
        self._seen = self._file_state()
        try:
            if self.source.snapshot and self.servers:
                self.worker.submit(self._read_snapshot, self._show_snapshot)
            elif self.source.snapshot:
                self._show_snapshot(self._read_snapshot())
            else:
                self._adopt(list(self.source.entries()))
            self.error = ""
        except InputError as error:
            self.error = str(error)  # The last good list stays: the file may be half edited.
        self.reloaded.emit()

    def _adopt(self, entries: Sequence[Entry]) -> None:
        """A new name with the launch of one that has gone is a rename."""
        known = {server.name: server for server in self.servers}
        kept = [known.pop(entry.name, None) for entry in entries]
        gone = list(known.values())
        launches = [launch_of(server.entry) for server in gone]
        servers = []
        for entry, server in zip(entries, kept, strict=True):
            if server is None and (launch := launch_of(entry)) in launches:
                at = launches.index(launch)
                server = gone.pop(at)
                del launches[at]
                self._rename(server, entry.name)
            servers.append(server or Server(entry))
            servers[-1].entry = entry
        self.servers = servers
        for server in gone:
            self.removed.emit(server)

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
        self._indexer.submit(server.search.prepare, lambda _: self.changed.emit(server), in_turn=True)
        self.listed.emit(server)


def _named(run: Run, name: str) -> Run:
    return run if run.surface.name == name else replace(run, surface=replace(run.surface, name=name))
