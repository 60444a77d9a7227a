"""`m2h gui`. The order matters: the servers start before the window is built, so the two overlap."""

import gc
import sys
from argparse import Namespace
from contextlib import closing

from inspector import targets
from inspector.ui import preflight

# A busy worker thread then delays a keystroke by some 11 ms, against 175 ms by default.
_SWITCH_SECONDS = 0.0005


def run(options: Namespace) -> int:
    gc.disable()
    source = targets.source(options)
    app = preflight.application()
    sys.setswitchinterval(_SWITCH_SECONDS)

    from inspector.ui.fleet import Fleet
    from inspector.ui.request import Request
    from inspector.ui.signals import quitting_on_signals

    with quitting_on_signals(app), closing(Fleet(source)) as fleet:
        request = Request(fleet, options)

        from inspector.ui.application import run_window

        return run_window(app, fleet, request)
