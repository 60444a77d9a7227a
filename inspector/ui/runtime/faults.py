"""An exception that nobody expected is logged without secrets, and the user is told once where."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from traceback import format_exception

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from inspector.base import log
from inspector.base.errors import InputError
from inspector.base.folders import data_folder, servers_file
from inspector.render.visible import visible_lines
from inspector.servers.file.find_servers import read_own
from inspector.servers.masker import Masker
from inspector.servers.secrets import in_text, masked
from inspector.servers.variables import resolve


@contextmanager
def logging_faults(app: QApplication, *, unattended: bool = False) -> Iterator[None]:
    """Hears of faults in slots, in threads and in the block itself, which then exits with 1.

    With `unattended` no box is shown, as nobody would close it, and any fault gives that exit code.
    """
    lock = threading.RLock()
    seen: set[int] = set()

    def record(error: BaseException | None) -> None:
        text = "".join(format_exception(error))
        with lock:
            if hash(text) in seen:  # A fault in a paint or a timer comes many times a second.
                return
            seen.add(hash(text))
            message = _write(_without_secrets(text))
            if len(seen) == 1 and not unattended:
                QTimer.singleShot(0, app, lambda: _tell(message))  # Runs on the window's thread.

    earlier = sys.excepthook, threading.excepthook
    sys.excepthook = lambda _kind, error, _traceback: record(error)
    threading.excepthook = lambda fault: record(fault.exc_value)
    log.listeners.append(record)
    try:
        yield
        if unattended and seen:
            raise SystemExit(1)
    except InputError:
        raise
    except Exception as error:
        record(error)
        app.processEvents()  # The window's loop is not running, so the box is shown from here.
        raise SystemExit(1) from None
    finally:
        sys.excepthook, threading.excepthook = earlier
        log.listeners.remove(record)


def _without_secrets(text: str) -> str:
    secrets = set(log.secrets)
    with suppress(Exception):  # Reading the servers may be the very thing that is at fault.
        for entry in read_own(servers_file()):
            secrets |= resolve(entry).secrets
    return in_text(Masker(secrets).text(text), masked)


def _write(text: str) -> str:
    """Returns what to tell the user."""
    path = data_folder() / "faults.log"
    try:
        log.append(path, text)
        message = f"M2H Inspector met a fault of its own. The details are in {path}"
    except OSError as error:
        message = f"M2H Inspector met a fault of its own, and cannot write {path}: {error.strerror}."
    with suppress(OSError):  # The terminal that started us may be gone.
        print(visible_lines(text + message), file=sys.stderr, flush=True)
    return message


def _tell(message: str) -> None:
    """Not made by `kit.widgets`, since it must work when that failed to load."""
    box = QMessageBox(QMessageBox.Icon.Warning, "M2H Inspector", message)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()
