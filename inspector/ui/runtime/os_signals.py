"""Ctrl+C and its kin end Qt's loop, so that the servers are stopped as on any other way out."""

import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QCoreApplication, QSocketNotifier

from inspector.base import exits


@contextmanager
def quitting_on_signals(app: QCoreApplication) -> Iterator[None]:
    """The signal arrives as a byte on a socket. An exception could be raised inside Qt, which swallows it."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        earlier = signal.set_wakeup_fd(writer.fileno())
        notifier = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read, app)
        notifier.activated.connect(lambda: app.exit(exits.INTERRUPTED))
        for number in exits.ending_signals():
            signal.signal(number, lambda *_: None)
        try:
            yield
        finally:
            notifier.setEnabled(False)
            signal.set_wakeup_fd(earlier)
