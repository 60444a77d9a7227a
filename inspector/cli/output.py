"""Standard output and error: UTF-8 whatever the locale, and nothing in them that can steer a terminal."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

# The printing code is imported late, as `list --json` into a pipe needs none of it.
if TYPE_CHECKING:
    from inspector.render.document import Document

_WIDEST = 120
_NARROWEST = 20


def show(document: "Document") -> None:
    from inspector.render.terminal import terminal_lines

    for line in terminal_lines(document, _width(), _has_colour()):
        sys.stdout.buffer.write(f"{line}\n".encode())
    sys.stdout.buffer.flush()


def show_json(data: bytes) -> None:
    stream_json([data if data.endswith(b"\n") else data + b"\n"])


def stream_json(pieces: Iterable[bytes]) -> None:
    """On a terminal, hidden characters are written as escapes, which mean the same in JSON."""
    if sys.stdout.isatty():
        pieces = ("".join(_escaped(piece.decode())).encode() for piece in pieces)
    sys.stdout.buffer.writelines(pieces)
    sys.stdout.buffer.flush()


def show_exact(text: str) -> None:
    """The very bytes into a file or a pipe. A terminal, which would obey some of them, gets marks."""
    from inspector.render.visible import visible_lines

    write(visible_lines(text) if sys.stdout.isatty() else text)


def write(text: str) -> None:
    """For text whose hidden characters have been dealt with, such as a report."""
    _write(sys.stdout, text.encode(errors="surrogatepass"))


def say(text: str) -> None:
    """A line on standard error."""
    from inspector.render.visible import visible_lines

    _write(sys.stderr, f"{visible_lines(text)}\n".encode())


class Progress:
    """A line on standard error that each update replaces. Only a terminal gets it."""

    def __init__(self) -> None:
        self._length = 0

    def update(self, text: str) -> None:
        if sys.stderr.isatty() and (text or self._length):
            _write(sys.stderr, f"\r{' ' * self._length}\r{text}".encode())
            self._length = len(text)


@contextmanager
def progress() -> Iterator[Progress]:
    line = Progress()
    try:
        yield line
    finally:
        line.update("")


def _write(stream: TextIO, data: bytes) -> None:
    stream.buffer.write(data)
    stream.buffer.flush()


def _escaped(text: str) -> Iterator[str]:
    from inspector.render.visible import hidden_runs

    shown = 0
    for start, end in hidden_runs(text):
        yield text[shown:start] + json.dumps(text[start:end])[1:-1]
        shown = end
    yield text[shown:]


def _width() -> int | None:
    if not sys.stdout.isatty():
        return None
    import shutil

    return max(min(shutil.get_terminal_size().columns, _WIDEST), _NARROWEST)


def _has_colour() -> bool:
    environment = os.environ
    # Windows' old console prints colour codes as text. The terminals that replace it name themselves.
    understood = os.name != "nt" or "WT_SESSION" in environment or "TERM_PROGRAM" in environment
    wanted = not environment.get("NO_COLOR") and environment.get("TERM") != "dumb"
    return sys.stdout.isatty() and understood and wanted
