"""`m2h gui`. The order matters: the servers start before the window is built, so the two overlap."""

import gc
import signal
import sys
from argparse import Namespace

from inspector import targets
from inspector.ui import preflight

# A busy worker thread then delays a keystroke by some 11 ms, against 175 ms by default.
_SWITCH_SECONDS = 0.0005


def run(options: Namespace) -> int:
    gc.disable()
    for (
        name
    ) in preflight.ENDING_SIGNALS:  # Until the window takes them over, each must still stop the servers.
        signal.signal(name, signal.default_int_handler)
    source = targets.source(options)
    app = preflight.application()
    sys.setswitchinterval(_SWITCH_SECONDS)

    from inspector.ui.fleet import Fleet
    from inspector.ui.request import Request

    fleet = Fleet(source)
    try:
        request = Request(fleet, options)

        from inspector.ui.application import run_window

        return run_window(app, fleet, request)
    finally:
        fleet.close()
