"""The list's commands write on a thread. Each waits its turn, as it acts on what the last one left."""

from collections import deque
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from inspector.ui.runtime.workers import Worker

_Result = TypeVar("_Result")


class Turns(Worker):
    written = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: deque[Callable[[], object]] = deque()
        self.failed.connect(self._give_up)
        parent.destroyed.connect(self.close)

    def take(self, command: Callable[[], object]) -> None:
        self._waiting.append(command)
        self._go_on()

    def write(self, job: Callable[[], _Result], then: Callable[[_Result], object]) -> None:
        def done(result: _Result) -> None:
            then(result)
            self.written.emit()
            self._go_on()

        self.submit(job, done)

    def _go_on(self) -> None:
        while self._waiting and not self.pending:
            self._waiting.popleft()()

    def _give_up(self) -> None:
        self._waiting.clear()
