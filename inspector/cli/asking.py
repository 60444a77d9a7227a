"""A question for the person at the terminal, even where some of the standard streams are redirected."""

import os
import sys

from inspector.base.files import explained

_STREAMS = (0, 2, 1)


def has_terminal() -> bool:
    if sys.platform == "win32":  # There, the null device passes for a terminal too.
        import ctypes
        import msvcrt

        mode = ctypes.byref(ctypes.c_ulong())
        handles = (ctypes.c_void_p(msvcrt.get_osfhandle(each)) for each in _STREAMS if os.isatty(each))
        return any(ctypes.windll.kernel32.GetConsoleMode(handle, mode) for handle in handles)
    return any(map(os.isatty, _STREAMS))


def agrees(text: str) -> bool:
    from inspector.render.visible import visible_lines

    if sys.platform == "win32":
        screen, keys = "CONOUT$", "CONIN$"
    else:
        screen = keys = os.ttyname(next(filter(os.isatty, _STREAMS)))
    with explained("ask on", "the terminal"):
        with open(screen, "w", encoding="utf-8") as file:  # noqa: PTH123
            file.write(f"{visible_lines(text)}\nGo ahead? [y/N] ")
        with open(keys, encoding="utf-8", errors="replace") as file:  # noqa: PTH123
            return file.readline().strip().lower() in ("y", "yes")
