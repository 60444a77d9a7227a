"""A server's process and everything that it starts."""

import os
import signal
import sys
from contextlib import suppress

import anyio
from anyio.abc import Process

from inspector.client.failures import RunFailed
from inspector.client.stdio.command import Invocation

if sys.platform == "win32":
    from inspector.client.stdio import win32
else:
    from inspector.client.stdio.watchdog import WATCHDOG


# A daemon leaves the group and loses its parent, but it keeps its environment.
_MARK_VARIABLE = "M2H_RUN"


async def start(invocation: Invocation) -> tuple[Process, "ProcessTree"]:
    (words, env, cwd), mark = invocation, os.urandom(8).hex()
    env = env | {_MARK_VARIABLE: mark}
    if sys.platform == "win32":
        if win32.is_batch_file(words[0]):
            words, env = win32.through_cmd(words, env)
        process = await anyio.open_process(words, env=env, cwd=cwd, creationflags=win32.CREATION_FLAGS)
    else:
        process = await anyio.open_process(words, env=env, cwd=cwd, start_new_session=True)
        WATCHDOG.watch(process.pid)
    try:
        return process, ProcessTree(process.pid, mark)
    except OSError as error:  # Windows gave it no job. It is still suspended, so it has started nothing.
        process.kill()
        await process.aclose()
        raise RunFailed(
            "Cannot start",
            f"The system refused to track the server's processes: {error.strerror}",
            "It was not run, as it could not have been ended. Start M2H Inspector outside any sandbox.",
        ) from error


class ProcessTree:
    """The process group or job, and the descendants that have left it."""

    def __init__(self, pid: int, mark: str) -> None:
        import psutil  # Only now, so that it loads while the server does.

        self._pid, self._mark = pid, mark
        # A process that runs now with a lower id is older, so no descendant. One that starts later may
        # have any id, as ids wrap around.
        self._examined = {each for each in psutil.pids() if each < pid}
        self._members: set[psutil.Process] = set()
        if sys.platform == "win32":
            self._job = win32.Job(pid)
        with suppress(psutil.Error):
            self._members.add(leader := psutil.Process(pid))
            if sys.platform == "win32":
                leader.resume()

    def take_census(self) -> None:
        """A process can be traced to its parent only while that lives, so do this before ending any."""
        import psutil

        found: set[psutil.Process] = set()
        running = set(psutil.pids()) if sys.platform != "win32" else set()  # A job needs no such search.
        for pid in running - self._examined:
            with suppress(psutil.Error, OSError):
                if (process := psutil.Process(pid)).environ().get(_MARK_VARIABLE) == self._mark:
                    self._members.add(process)
        self._examined |= running
        for member in sorted(self._members, key=lambda each: each.pid != self._pid):
            if member not in found and member.is_running():
                with suppress(psutil.Error):
                    found.update(member.children(recursive=True))
        self._members |= found

    def is_alive(self) -> bool:
        import psutil

        for member in self._members:
            with suppress(psutil.Error):
                if member.is_running() and member.status() != psutil.STATUS_ZOMBIE:
                    return True
        return False

    def end(self, *, force: bool) -> None:
        import psutil

        if force:
            self.take_census()
        if sys.platform == "win32":
            self._job.close()
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL if force else signal.SIGTERM)
            if force:
                WATCHDOG.forget(self._pid)
        for member in self._members:
            with suppress(psutil.Error, OSError):
                if force:
                    member.kill()
                elif sys.platform == "win32" or os.getpgid(member.pid) != self._pid:
                    member.terminate()
