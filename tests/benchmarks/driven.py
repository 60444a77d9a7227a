"""`m2h`, through its real entry point, with `driver.py` in the place of the window's event loop.

Nothing is imported ahead of its turn: the product starts its servers before it builds the window.
"""

import sys

from inspector.main import main
from inspector.ui import preflight

_make_application = preflight.application


def _application():
    app = _make_application()
    app.exec = _drive
    return app


def _drive():
    from tests.benchmarks.driver import obey

    return obey()


if __name__ == "__main__":
    preflight.application = _application
    sys.exit(main())
