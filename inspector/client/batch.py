"""Running many inspections at once and waiting for them all, as a command line does."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from inspector.base.exits import ending_signals
from inspector.client.inspection import Inspection
from inspector.client.stdio.start_gate import StartGate
from inspector.surface.run import Run


def inspect_all(inspections: Sequence[Inspection], on_result: Callable[[Inspection, Run], None]) -> None:
    """Return once no process is left. A signal to end, or an error in `on_result`, is raised only then."""
    stopped_by: list[BaseException] = []

    def stop(reason: BaseException) -> None:
        stopped_by.append(reason)
        for inspection in inspections:
            inspection.cancel()

    def report(inspection: Inspection, run: Run) -> None:
        try:
            if not stopped_by:
                on_result(inspection, run)
        except Exception as error:
            stop(error)

    async def run_all() -> None:
        loop, gate = asyncio.get_running_loop(), StartGate()
        with _on_ending_signal(lambda: loop.call_soon_threadsafe(stop, KeyboardInterrupt())):
            await asyncio.gather(*(each.run(partial(report, each), gate) for each in inspections))

    asyncio.run(run_all())
    if stopped_by:
        raise stopped_by[0]


@contextmanager
def _on_ending_signal(react: Callable[[], object]) -> Iterator[None]:
    replaced = {}
    if threading.current_thread() is threading.main_thread():
        replaced = {number: signal.signal(number, lambda *_: react()) for number in ending_signals()}
    try:
        yield
    finally:
        for number, handler in replaced.items():
            signal.signal(number, handler)


Cancel = Callable[[], object]
Start = Callable[[Inspection, Callable[[Run], None]], Cancel]


@contextmanager
def in_background() -> Iterator[Start]:
    """Gives a function that starts a run on another thread, where its result is reported too.

    Leaving the block cancels every run, and returns once no process is left.
    """
    from inspector.client.background import Background

    background = Background()

    def start(inspection: Inspection, on_result: Callable[[Run], None]) -> Cancel:
        background.start(inspection, on_result)
        return partial(background.cancel, inspection)

    try:
        yield start
    finally:
        background.close()
