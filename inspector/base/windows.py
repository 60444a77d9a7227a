"""Calls into Windows that several parts share. Import this only there."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

assert sys.platform == "win32"

APP_ID = "M2H.Inspector"
"""The window and its shortcut carry this, so that the taskbar takes them for one app and not for Python."""

_ERROR_ICON = 0x10


def function(library: str, name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """One that returns 0 when it fails. It raises OSError instead."""
    call = ctypes.WINFUNCTYPE(result, *parameters, use_last_error=True)((name, ctypes.WinDLL(library)))

    def checked(*arguments: object) -> Any:
        if value := call(*arguments):
            return value
        raise ctypes.WinError(ctypes.get_last_error())

    return checked


def show_if_no_console(error: str) -> None:
    """The Start menu runs us with pythonw, which has no standard error."""
    if sys.__stderr__ is None:
        ctypes.windll.user32.MessageBoxW(None, error, "M2H Inspector", _ERROR_ICON)
