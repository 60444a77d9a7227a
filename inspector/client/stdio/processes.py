"""A server's process and everything that it starts."""

import asyncio
import os
import signal
import sys
from contextlib import suppress

from inspector.client.stdio.command import Command

if sys.platform == "win32":
    from inspector.client.stdio import win32


# A daemon leaves the group and loses its parent, but it keeps its environment.
_MARK_VARIABLE = "M2H_RUN"


async def start(
    command: Command, protocol: asyncio.SubprocessProtocol
) -> tuple[asyncio.SubprocessTransport, "Family"]:
    loop, (words, env, cwd), mark = asyncio.get_running_loop(), command, os.urandom(8).hex()
    env = env | {_MARK_VARIABLE: mark}
    if sys.platform != "win32":
        starting = loop.subprocess_exec(lambda: protocol, *words, env=env, cwd=cwd, start_new_session=True)
    elif win32.is_batch_file(words[0]):
        line, flags = win32.batch_line(words), win32.CREATION_FLAGS
        starting = loop.subprocess_shell(lambda: protocol, line, env=env, cwd=cwd, creationflags=flags)
    else:
        flags = win32.CREATION_FLAGS
        starting = loop.subprocess_exec(lambda: protocol, *words, env=env, cwd=cwd, creationflags=flags)
    process, _ = await starting
    return process, Family(process.get_pid(), mark)


class Family:
    """The process group or job, and the descendants that have left it."""

    def __init__(self, pid: int, mark: str) -> None:
        import psutil  # Only now, so that it loads while the server does.

        self._pid, self._mark = pid, mark
        # Older processes cannot be of the family. Later ones may have any id, as ids wrap around.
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
        for member in self._members:
            with suppress(psutil.Error, OSError):
                if force:
                    member.kill()
                elif sys.platform == "win32" or os.getpgid(member.pid) != self._pid:
                    member.terminate()
