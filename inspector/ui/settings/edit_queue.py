"""The commands of the Settings list, one after another, as each acts on what the last one left."""

from collections import deque
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from inspector.ui.runtime.workers import Worker

_Result = TypeVar("_Result")


class EditQueue(Worker):
    written = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: deque[Callable[[], object]] = deque()
        self.failed.connect(self._give_up)

    def take(self, command: Callable[[], object]) -> None:
        self._waiting.append(command)
        self._go_on()

    def edit(self, job: Callable[[], _Result], then: Callable[[_Result], object]) -> None:
        def done(result: _Result) -> None:
            then(result)
            self.written.emit()
            self._go_on()

        self.write(job, done)

    def _go_on(self) -> None:
        while self._waiting and not self.pending:
            self._waiting.popleft()()

    def _give_up(self) -> None:
        self._waiting.clear()
