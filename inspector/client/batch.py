"""Running many inspections at once: to their end for the command line, in the background for the window."""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import anyio
from anyio.from_thread import start_blocking_portal

from inspector.base.exits import ending_signals
from inspector.client.inspection import Inspection
from inspector.client.stdio.start_gate import StartGate
from inspector.surface.run import Run

Cancel = Callable[[], object]
Start = Callable[[Inspection, Callable[[Run], None]], Cancel]


def inspect_all(inspections: Sequence[Inspection], on_result: Callable[[Inspection, Run], None]) -> None:
    """Return once no process is left. A signal to end, or an error in `on_result`, is raised only then."""
    stopped_by: list[BaseException] = []

    async def run_all() -> None:
        gate, runs = StartGate(), anyio.create_task_group()

        def stop(reason: BaseException) -> None:
            stopped_by.append(reason)
            runs.cancel_scope.cancel()

        def report(inspection: Inspection, run: Run) -> None:
            try:
                if not stopped_by:
                    on_result(inspection, run)
            except Exception as error:
                stop(error)

        with _on_ending_signal(partial(stop, KeyboardInterrupt())):
            async with runs:
                for inspection in inspections:
                    runs.start_soon(inspection.run, partial(report, inspection), gate)

    anyio.run(run_all)
    if stopped_by:
        raise stopped_by[0]


@contextmanager
def _on_ending_signal(react: Callable[[], None]) -> Iterator[None]:
    """anyio's own receiver of signals does not work on Windows, so this goes to the loop beneath it."""
    loop = asyncio.get_running_loop()
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in ending_signals():
                handlers.callback(signal.signal, number, signal.getsignal(number))
                if sys.platform == "win32":
                    signal.signal(number, lambda *_: loop.call_soon_threadsafe(react))
                else:
                    # A plain handler would miss a signal that comes just as the loop goes to sleep.
                    loop.add_signal_handler(number, react)
                    handlers.callback(loop.remove_signal_handler, number)
        yield


@contextmanager
def in_background() -> Iterator[Start]:
    """Gives a function that starts a run on another thread, where its result is reported too.

    Leaving the block cancels every run, and returns once no process is left. Later calls do nothing.
    """
    gate = StartGate()
    # A call through the portal waits for the loop, which may be busy reading a large message. So a
    # messenger thread makes those calls, in order, and our caller never waits.
    with start_blocking_portal(name="inspections") as portal, ThreadPoolExecutor(1) as messenger:

        def start(inspection: Inspection, on_result: Callable[[Run], None]) -> Cancel:
            task: Future[None]

            def begin() -> None:
                nonlocal task
                task = portal.start_task_soon(inspection.run, on_result, gate)
                task.add_done_callback(_log_fault)

            post(begin)
            return partial(post, lambda: task.cancel())

        def post(action: Callable[[], object]) -> None:
            with suppress(RuntimeError):  # The block has been left.
                messenger.submit(action)

        try:
            yield start
        finally:
            post(partial(portal.call, portal.stop, True))


def _log_fault(task: Future[None]) -> None:
    """Nobody waits for the task. An error that is raised in its callback goes to the log."""
    if not task.cancelled():
        task.result()
