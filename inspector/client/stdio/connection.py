"""The stdio transport: a child process, one message to a line."""

import asyncio
import signal
from codecs import BOM_UTF8
from collections import deque
from contextlib import suppress
from itertools import groupby
from typing import cast

from inspector.base.words import shortened
from inspector.client.connection import Connection, Outgoing
from inspector.client.failures import Ended, RunFailed, TimedOut, as_run_failure
from inspector.client.framing import Lines
from inspector.client.run_context import Journal
from inspector.client.stdio import processes
from inspector.client.stdio.command import Command, prepare
from inspector.surface.traffic import Channel

_STDIN, _STDOUT, _STDERR = range(3)
_LONGEST_STDERR_LINE = 1024 * 1024
_LONGEST_SECRET = 64 * 1024
_LAST_LINES, _LAST_CHARACTERS = 20, 2_000

_EXIT_SECONDS = 0.2
"""How long a server has to leave by itself once its stdin is closed."""
_TERMINATE_SECONDS = 0.25
_KILL_SECONDS = 2.0
_DRAIN_SECONDS = 0.2
"""How long after an exit we read on, if a descendant holds the pipes open."""
_MUTE_SECONDS = 1.0
"""How long after its stdout closes we wait to learn a server's exit code."""


class StdioConnection(Connection, asyncio.SubprocessProtocol):
    transport = "stdio"

    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self._lines = {_STDOUT: Lines(), _STDERR: Lines()}
        self._last = {channel: deque[str](maxlen=_LAST_LINES) for channel in (Channel.STDERR, Channel.STDOUT)}
        self._garbled = b""
        """The last line that looked like a message and could not be read."""
        self._starting: asyncio.Task[RunFailed | None] | None = None
        self._process: asyncio.SubprocessTransport | None = None
        self._family: processes.Family | None = None
        self._exited = asyncio.Event()
        self._finished = asyncio.Event()

    async def open(self) -> None:
        # Cancelled halfway, asyncio would kill the child alone and lose track of its group.
        self._starting = asyncio.create_task(self._start(prepare(self.journal.entry)))
        if failure := await asyncio.shield(self._starting):
            raise failure

    async def _start(self, command: Command) -> RunFailed | None:
        try:
            self._process, self._family = await processes.start(command, self)
        except RunFailed as failure:
            return failure
        except (OSError, ValueError) as error:
            return _cannot_start(command.words[0], error)
        return None

    async def close(self, *, hurry: bool = False) -> None:
        if self._starting:
            await asyncio.wait([self._starting])
        process, family, self._family = self._process, self._family, None
        if not process or not family:
            return
        try:
            await super().close()
            family.take_census()
            self._stdin().close()
            if not hurry:
                await _wait(self._exited, _EXIT_SECONDS)
                family.take_census()
            family.end(force=False)
            await self._wait_for(family, _TERMINATE_SECONDS)
        finally:
            family.end(force=True)
            try:
                await self._wait_for(family, _KILL_SECONDS)
            finally:
                process.close()
        await _wait(self._finished, _DRAIN_SECONDS)

    async def _wait_for(self, family: processes.Family, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._exited.wait()
                while family.is_alive():  # noqa: ASYNC110 (only a parent is told of an exit)
                    await asyncio.sleep(0.005)

    def last_words(self) -> str:
        unfinished = self.journal.masker.text(self._lines[_STDERR].peek().decode(errors="replace"))
        stderr = "\n".join([*self._last[Channel.STDERR], unfinished]).strip()
        return (stderr or "\n".join(self._last[Channel.STDOUT]).strip())[-_LAST_CHARACTERS:]

    def silence(self, awaited: str, seconds: float) -> TimedOut:
        if not self._garbled:
            return super().silence(awaited, seconds)
        return TimedOut(
            "Unreadable answer",
            f"The server gave no valid answer to {awaited} within the time limit of {seconds:g} s. "
            "It wrote a message on a line that is not valid JSON.",
            "The server must write each message as one line of stdout, and all else to stderr.",
            shortened(self.journal.masker.text(self._garbled.decode(errors="replace")), _LAST_CHARACTERS),
        )

    async def _deliver(self, message: Outgoing) -> None:
        if not self._stdin().is_closing():
            self._stdin().write(message.data + b"\n")

    def _stdin(self) -> asyncio.WriteTransport:
        assert self._process
        return cast(asyncio.WriteTransport, self._process.get_pipe_transport(_STDIN))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        started = f"Started process {self._process.get_pid()}"
        self.journal.traffic.add(Channel.PROCESS, started, f"{started}: {self.journal.address}")

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        try:
            if fd == _STDERR:
                lines = self._lines[fd].feed(data)
                if self._lines[fd].unfinished > _LONGEST_STDERR_LINE:
                    lines.append(self._break_long_line())
                self._record(Channel.STDERR, lines)
            elif not self._broken:
                self._read_stdout(self._lines[fd].feed(data))
        except Exception as error:
            self._break(as_run_failure(error))

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd != _STDIN and self._lines[fd].unfinished:
            self.pipe_data_received(fd, b"\n")
        if fd == _STDOUT:
            self._end_within(_MUTE_SECONDS)

    def process_exited(self) -> None:
        self.journal.traffic.add(Channel.PROCESS, _sentence(self._ending()))
        self._exited.set()
        self._end_within(_DRAIN_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        self._finished.set()
        self._end()

    def _break_long_line(self) -> bytes:
        """Its end stays behind, since that may be the first part of a secret."""
        text = self._lines[_STDERR].flush().decode(errors="surrogateescape")
        line = self.journal.masker.text(text).encode(errors="surrogateescape")
        self._lines[_STDERR].feed(line[-_LONGEST_SECRET:])
        return line[:-_LONGEST_SECRET]

    def _read_stdout(self, lines: list[bytes]) -> None:
        if self._take_flood(lines):
            return
        for promising, group in groupby(lines, _may_be_message):
            if not promising:
                self._record_stray(list(group))
                continue
            for line in group:
                if not self._receive(line):
                    self._record_stray([line])

    def _record_stray(self, lines: list[bytes]) -> None:
        if lines := list(filter(bytes.strip, lines)):
            self._record(Channel.STDOUT, lines)
            if garbled := [line for line in lines if b'"jsonrpc"' in line]:
                self._garbled = garbled[-1]
            self.journal.problem("stray-stdout", "The server wrote text that is not a message to stdout.")

    def _record(self, channel: Channel, lines: list[bytes]) -> None:
        if lines:
            masked = self.journal.traffic.add_output(channel, b"\n".join(lines).decode(errors="replace"))
            self._last[channel].extend(line[-_LAST_CHARACTERS:].rstrip() for line in masked[-_LAST_LINES:])

    def _end_within(self, seconds: float) -> None:
        asyncio.get_running_loop().call_later(seconds, self._end)

    def _end(self) -> None:
        ending = self._ending()
        advice = "Run the command in a terminal, and check its arguments and environment variables."
        self._break(Ended(_sentence(ending), f"The server {ending}.", advice, self.last_words()))

    def _ending(self) -> str:
        code = self._process.get_returncode() if self._process else None
        if code is None:
            return "closed its stdout"
        if code >= 0:
            return f"exited with code {code}"
        return f"ended on signal {-code} ({signal.strsignal(-code)})"


def _sentence(words: str) -> str:
    return words[0].upper() + words[1:]


def _may_be_message(line: bytes) -> bool:
    return line.removeprefix(BOM_UTF8).lstrip().startswith((b"{", b"[{", b"[ ", b"[["))


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def _cannot_start(program: str, error: OSError | ValueError) -> RunFailed:
    if isinstance(error, FileNotFoundError):
        cause = f"The command {program} was not found, or the interpreter on its first line was not."
        return RunFailed("Command not found", cause, "Check the path, or install what is missing.")
    reason = getattr(error, "strerror", None) or error
    advice = "Check that it is an executable program. For a script, make its interpreter the command."
    return RunFailed("Cannot start", f"Cannot start {program}: {reason}.", advice)
