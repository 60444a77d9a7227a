"""The error that is the user's to fix. A server's faults are part of a run's result instead."""


class InputError(Exception):
    """Bad usage, or a file that cannot be read or written. The message names the cause."""
