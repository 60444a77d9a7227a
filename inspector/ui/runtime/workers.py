"""Slow work goes to a thread, and its result comes back on the window's."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from inspector.base.errors import InputError

_RESULT_SECONDS = 0.08
_LONG_JOB_SECONDS = 0.1

# Busy threads gain nothing from each other, and the window waits for each one whenever it calls into Qt.
_TURN = threading.Lock()
_paint_due = 0.0

_Result = TypeVar("_Result")


def expect_paint() -> None:
    """Holds back the work that is submitted next, so that a new result is on screen first."""
    global _paint_due
    _paint_due = time.monotonic() + _RESULT_SECONDS


class Courier(QObject):
    """Any thread may `deliver` a call, which is made on the thread that made the courier."""

    _arrived = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._open = True
        self._lock = threading.Lock()
        self._arrived.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def deliver(self, call: Callable[[], object]) -> None:
        with self._lock:
            if self._open:
                self._arrived.emit(call)

    def close(self) -> None:
        with self._lock:
            self._open = False

    def _call(self, call: Callable[[], object]) -> None:
        if self._open:
            call()


class Worker(Courier):
    """Does its jobs one after another. The thread lives only while there are jobs."""

    failed = Signal(str)

    def __init__(self, parent: QObject, *, may_save: bool = True) -> None:
        """A window that closes waits for every worker that `may_save`."""
        super().__init__(parent)
        self.may_save = may_save
        self.pending = 0
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._thread: threading.Thread | None = None

    def submit(
        self,
        job: Callable[[], _Result],
        then: Callable[[_Result], object] = lambda _: None,
        *,
        in_turn: bool = False,
    ) -> None:
        """Work that nobody waits for is done `in_turn`: after the paint that is due, one job at a time."""
        start = _paint_due

        def in_its_turn() -> None:
            time.sleep(max(0, start - time.monotonic()))
            with self._turn():
                began = time.monotonic()
                attempt()
                if time.monotonic() - began > _LONG_JOB_SECONDS:
                    time.sleep(_RESULT_SECONDS)  # Its result is painted before the next job begins.

        def attempt() -> None:
            try:
                result = job()
            except Exception as error:
                # Our own faults are told too: the user would otherwise wait for nothing.
                message = str(error) if isinstance(error, InputError) else f"M2H Inspector failed: {error!r}"
                self.deliver(lambda: self._finish(lambda: self.failed.emit(message)))
            else:
                self.deliver(lambda: self._finish(lambda: then(result)))

        self.pending += 1
        with self._lock:
            self._jobs.put(in_its_turn if in_turn else attempt)
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="worker", daemon=True)
                self._thread.start()

    def wait(self, seconds: float) -> None:
        if thread := self._thread:
            thread.join(seconds)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """A window that is closing waits for its last saves, so they jump the queue."""
        while not _TURN.acquire(timeout=0.1):
            if self.may_save and not self._open:
                yield
                return
        try:
            yield
        finally:
            _TURN.release()

    def _finish(self, call: Callable[[], object]) -> None:
        self.pending -= 1
        call()

    def _work(self) -> None:
        while True:
            with self._lock:
                if self._jobs.empty():
                    self._thread = None
                    return
            self._jobs.get()()
