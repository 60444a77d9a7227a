"""Starting and ending a process tree on Windows."""

import re
import sys

from inspector.client.failures import RunFailed

CREATION_FLAGS = 0x08000000 | 0x00000004
"""No console window, and suspended until the process is in its job."""

_PLAIN_WORD = re.compile(r"[\w#$*+\-./:?@\\]*[\w#$*+\-./:?@]")


def is_batch_file(program: str) -> bool:
    return program.lower().endswith((".cmd", ".bat"))


def batch_line(words: list[str]) -> str:
    """A `.cmd` launcher's arguments pass through cmd.exe, to which none of them may be a command."""
    if any("\n" in word or "\r" in word for word in words):
        raise RunFailed(
            "Cannot start",
            f"An argument holds a line break, which Windows cannot pass to {words[0]}.",
            "Remove the line break, or pass the value in the environment.",
        )
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else _quoted(word) for word in words)


def _quoted(word: str) -> str:
    pieces = [piece + "\\" * (len(piece) - len(piece.rstrip("\\"))) for piece in word.split('"')]
    # `%cd:~,%` expands to nothing, and keeps cmd.exe from reading what follows as a variable's name.
    return '"' + '""'.join(pieces).replace("%", "%%cd:~,%") + '"'


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE
    _EXTENDED_LIMITS, _KILL_ON_CLOSE, _SET_QUOTA_AND_TERMINATE = 9, 0x2000, 0x0101

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", wintypes.DWORD),
            ("working_set", ctypes.c_size_t * 2),
            ("processes", wintypes.DWORD),
            ("affinity", ctypes.c_size_t),
            ("scheduling", wintypes.DWORD * 2),
            ("io", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    class Job:
        """Holds a process and all that it starts. They end when the job is closed, also by our own death."""

        def __init__(self, pid: int) -> None:
            self._handle = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
            limits = _Limits(flags=_KILL_ON_CLOSE)
            size = ctypes.sizeof(limits)
            _kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), size)
            process = wintypes.HANDLE(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
            _kernel.AssignProcessToJobObject(self._handle, process)
            _kernel.CloseHandle(process)

        def close(self) -> None:
            if self._handle:
                _kernel.CloseHandle(self._handle)
                self._handle = wintypes.HANDLE()
