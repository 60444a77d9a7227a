"""Running inspections on a worker thread, so that a window never waits for a server."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from inspector.client.inspection import Inspection
from inspector.client.stdio.start_gate import StartGate
from inspector.surface.run import Run


class Background:
    """Any thread may call its methods. Results are reported on the worker thread."""

    def __init__(self) -> None:
        # Made on the main thread, a Windows loop would take over the window's wake-up on signals.
        with ThreadPoolExecutor(1) as elsewhere:
            self._loop = elsewhere.submit(asyncio.new_event_loop).result()
        self._gate = StartGate()
        self._running: dict[asyncio.Task[None], Inspection] = {}
        self._closed = False
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._work, name="inspections", daemon=True)
        self._thread.start()

    def start(self, inspection: Inspection, on_result: Callable[[Run], None]) -> None:
        def begin() -> None:
            task = self._loop.create_task(inspection.run(on_result, self._gate))
            self._running[task] = inspection
            task.add_done_callback(self._running.pop)

        self._post(begin)

    def cancel(self, inspection: Inspection) -> None:
        self._post(inspection.cancel)

    def close(self) -> None:
        """Cancel everything, and return once no process is left. Later calls of any method do nothing."""
        with self._lock:
            if not self._closed:
                self._closed = True
                self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _post(self, action: Callable[[], None]) -> None:
        with self._lock:
            if not self._closed:
                self._loop.call_soon_threadsafe(action)

    def _work(self) -> None:
        self._loop.run_forever()
        for inspection in self._running.values():
            inspection.cancel()
        if self._running:
            self._loop.run_until_complete(asyncio.wait(self._running))
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()
