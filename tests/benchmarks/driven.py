"""`m2h`, through its real entry point, with `driver.py` in the place of the window's event loop.

Nothing is imported ahead of its turn: the product starts its servers before it builds the window.
"""

import os
import sys
import traceback

from inspector.base import log
from inspector.main import main
from inspector.ui.runtime import load_qt

_make_application = load_qt.application


def _application():
    app = _make_application()
    app.exec = _drive
    return app


def _drive():
    from tests.benchmarks.driver import obey

    return obey()


def _give_up(error):
    """Qt goes on after an exception in a slot, and the driver would wait for a paint that never comes."""
    traceback.print_exception(error)
    os._exit(1)


if __name__ == "__main__":
    log.listeners.append(_give_up)
    load_qt.application = _application
    sys.exit(main())
