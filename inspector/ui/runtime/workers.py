"""Slow work is done on other threads, and its result comes back on the window's.

There are three queues. One computes, the most urgent job first. One touches stored files, strictly in order.
One calls the keyring, which may wait for its password. A closing window finishes the last two. All are kept
on the window's thread, and start a job only once the event loop has nothing else to do, so that a new result
is painted before the work on it begins.
"""

import heapq
import itertools
import sys
from collections.abc import Callable
from enum import IntEnum
from functools import cache, partial
from threading import Thread
from typing import Literal, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from inspector.base.errors import InputError

_LAST_WRITE_SECONDS = 30

_Value = TypeVar("_Value")


class Priority(IntEnum):
    NOW = 0
    """The user is waiting for it."""
    SOON = 1
    LATER = 2


class _Job(NamedTuple):
    priority: Priority
    serial: int
    work: Callable[[], None]


class _Queue(QObject):
    """One job runs at a time, as busy threads only slow the window. But a more urgent one does not wait."""

    called = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._waiting: list[_Job] = []
        self._running: dict[_Job, Thread] = {}
        self._serials = itertools.count()
        self._when_idle = QTimer(self, singleShot=True, interval=0)
        self._when_idle.timeout.connect(self._start_next)
        self.called.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def put(self, priority: Priority, work: Callable[[], None]) -> None:
        heapq.heappush(self._waiting, _Job(priority, next(self._serials), work))
        self._when_idle.start()

    def finish(self) -> None:
        """Does every job without the event loop's help."""
        while self._running or self._waiting:
            self._start_next()
            self._running.popitem()[1].join(_LAST_WRITE_SECONDS)

    def _start_next(self) -> None:
        if self._waiting and all(self._waiting[0].priority < job.priority for job in self._running):
            job = heapq.heappop(self._waiting)
            self._running[job] = Thread(target=self._work, args=[job], name="worker", daemon=True)
            self._running[job].start()

    def _work(self, job: _Job) -> None:
        job.work()
        self.called.emit(partial(self._ended, job))

    def _ended(self, job: _Job) -> None:
        self._running.pop(job, None)
        self._when_idle.start()

    def _call(self, call: Callable[[], object]) -> None:
        call()


@cache
def _queue(purpose: Literal["computing", "writes", "keyring"]) -> _Queue:
    return _Queue()


def finish_writes() -> None:
    _queue("writes").finish()


def finish_keyring_calls() -> None:
    _queue("keyring").finish()


class Worker(QObject):
    """One owner's jobs. A job is given values, and only its `then` touches widgets or the model."""

    failed = Signal(str)
    """A job raised `InputError`, with this message."""
    job_ended = Signal()

    def __init__(self, owner: QObject) -> None:
        super().__init__(owner)
        self.pending = 0
        self._open = True
        self._computing = _queue("computing")
        owner.destroyed.connect(self.close)

    def submit(
        self,
        job: Callable[[], _Value],
        then: Callable[[_Value], object] = lambda _: None,
        priority: Priority = Priority.NOW,
    ) -> None:
        def unless_closed() -> None:
            if self._open:
                self._attempt(job, then)

        self.pending += 1
        self._computing.put(priority, unless_closed)

    def write(self, job: Callable[[], _Value], then: Callable[[_Value], object] = lambda _: None) -> None:
        """For a job that saves, or reads what earlier ones saved. It is done even after `close`."""
        self.pending += 1
        _queue("writes").put(Priority.NOW, partial(self._attempt, job, then))

    def call_keyring(
        self, job: Callable[[], _Value], then: Callable[[_Value], object] = lambda _: None
    ) -> None:
        """However long it blocks, it holds up no save. It is done even after `close`."""
        self.pending += 1
        _queue("keyring").put(Priority.NOW, partial(self._attempt, job, then))

    def deliver(self, call: Callable[[], object]) -> None:
        """Any thread may have a call made on the window's."""
        self._computing.called.emit(lambda: self._open and call())

    def later(self, call: Callable[[], object]) -> None:
        """Has the call made once the window's thread is back in its event loop."""
        self.pending += 1
        self.deliver(partial(self._end, lambda _: call(), None))

    def close(self) -> None:
        """Nothing is delivered from now on."""
        self._open = False

    def _attempt(self, job: Callable[[], _Value], then: Callable[[_Value], object]) -> None:
        try:
            self.deliver(partial(self._end, then, job()))
        except InputError as error:
            self.deliver(partial(self._end, lambda message: self.failed.emit(message), str(error)))
        except Exception as error:
            self.deliver(
                partial(
                    self._end, lambda fault: sys.excepthook(type(fault), fault, fault.__traceback__), error
                )
            )

    def _end(self, then: Callable[[_Value], object], value: _Value) -> None:
        self.pending -= 1
        try:
            then(value)
        finally:
            if self._open:
                self.job_ended.emit()
