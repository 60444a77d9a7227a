"""How the program ends: its exit codes, and the signals that ask it to."""

import signal

FOUND = 1
"""A finding or change reached `--fail-on`."""
BAD_INPUT = 2
SERVER_FAILED = 3
INTERRUPTED = 130
PIPE_CLOSED = 141

_ENDING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")


def ending_signals() -> list[signal.Signals]:
    """Those that this system has, except any that we were started to ignore, as under `nohup`."""
    return [
        each
        for each in signal.Signals
        if each.name in _ENDING and signal.getsignal(each) is not signal.SIG_IGN
    ]
