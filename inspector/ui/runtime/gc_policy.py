"""Garbage collection on the window's thread, at moments of its choosing.

Left to itself, Python collects on whichever thread allocates, which can destroy a Qt object there. It also
walks every listed tool, which stalls the window for a tenth of a second and more.
"""

import gc

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication

_QUICK_TO_WALK = 50_000


def take_over(app: QGuiApplication) -> None:
    gc.disable()
    gc.freeze()  # What start-up made is here to stay.
    timer = QTimer(app, interval=2_000)
    timer.timeout.connect(_collect_the_young)
    timer.start()
    app.applicationStateChanged.connect(_collect_unseen)


def _collect_the_young() -> None:
    if len(gc.get_objects(generation=0)) < _QUICK_TO_WALK:
        gc.collect()
    gc.freeze()  # What is frozen is still freed by its reference count, as all listed JSON is.


def _collect_unseen(state: Qt.ApplicationState) -> None:
    if state != Qt.ApplicationState.ApplicationActive:
        gc.unfreeze()
        gc.collect()
        gc.freeze()
