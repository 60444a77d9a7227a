"""Standard output and error: UTF-8 whatever the locale, and nothing in them that can steer a terminal."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TextIO

from inspector.base.errors import InputError

# The printing code is imported late, as `list --json` into a pipe needs none of it.
if TYPE_CHECKING:
    from inspector.render.document import Document

_WIDEST = 120
_NARROWEST = 20
_LONGEST_PROGRESS = 30


def open_streams() -> None:
    """Buffered even under PYTHONUNBUFFERED, where a write that fills the disk is cut short in silence."""

    def reopened(stream: TextIO | None) -> TextIO:
        number = stream.fileno() if stream else os.open(os.devnull, os.O_WRONLY)
        return open(number, "w", buffering=1, encoding="utf-8", errors="backslashreplace", closefd=False)

    sys.stdout, sys.stderr = reopened(sys.stdout), reopened(sys.stderr)


def flush() -> None:
    _write(sys.stdout)
    _write(sys.stderr)


def show(document: "Document") -> None:
    from inspector.render.output.terminal import terminal_lines

    _write(sys.stdout, (f"{line}\n".encode() for line in terminal_lines(document, _width(), _has_colour())))


def show_json(data: bytes) -> None:
    stream_json([data if data.endswith(b"\n") else data + b"\n"])


def stream_json(pieces: Iterable[bytes]) -> None:
    """On a terminal, hidden characters are written as escapes, which mean the same in JSON."""
    if sys.stdout.isatty():
        pieces = ("".join(_escaped(piece.decode())).encode() for piece in pieces)
    _write(sys.stdout, pieces)


def show_exact(text: str) -> None:
    """The very bytes into a file or a pipe. A terminal, which would obey some of them, gets marks."""
    from inspector.render.visible import visible_lines

    write(visible_lines(text) if sys.stdout.isatty() else text)


def write(text: str) -> None:
    """For text whose hidden characters have been dealt with, such as a report."""
    _write(sys.stdout, [text.encode(errors="surrogatepass")])


def say(text: str) -> None:
    """A line on standard error."""
    from inspector.render.visible import visible_lines

    _write(sys.stderr, [f"{visible_lines(text)}\n".encode()])


def show_progress(text: str) -> None:
    """A short line on standard error that replaces the last. Only a terminal gets it."""
    if sys.stderr.isatty():
        _write(sys.stderr, [f"\r{' ' * _LONGEST_PROGRESS}\r{text}".encode()])


def _write(stream: TextIO, pieces: Iterable[bytes] = ()) -> None:
    """Trouble with standard error is passed over, as it must not cost the result."""
    try:
        stream.buffer.writelines(pieces)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python flushes once more at exit.
        if stream is sys.stderr:
            return
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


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
