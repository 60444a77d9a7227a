"""Keeping many runs within the number of files that a process may have open. On macOS that is 256."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

_FOR_A_PROCESS = 4
"""Three pipes, and on some systems one to wait on."""
_FOR_A_REMOTE = 6
"""The lists that are asked for together, an event stream and a name lookup."""
_FOR_ALL_ELSE = 56


class Descriptors:
    def __init__(self) -> None:
        self._free = max(_FOR_A_REMOTE, _limit() - _FOR_ALL_ELSE)
        self._queue = anyio.Lock(fast_acquire=True)
        self._returned = anyio.Event()

    @asynccontextmanager
    async def reserved(self, transport: str) -> AsyncIterator[None]:
        needed = _FOR_A_PROCESS if transport == "stdio" else _FOR_A_REMOTE
        async with self._queue:
            while self._free < needed:
                self._returned = anyio.Event()
                await self._returned.wait()
            self._free -= needed
        try:
            yield
        finally:
            self._free += needed
            self._returned.set()


def _limit() -> int:
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return sys.maxsize if soft == resource.RLIM_INFINITY else soft
