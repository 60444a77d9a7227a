"""Noticing that an author has saved a file.

The folder is polled. The system's own notices would have to cover `node_modules` and virtual environments
too, which can use up Linux's watches, and they do not come from network drives or mounted containers.
"""

import math
import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from inspector.base.errors import InputError

ENTRIES = 50_000
_POLL_SECONDS = 0.25
_REST_PER_SCAN = 20
"""A large folder is polled less often, so that it takes a twentieth of a core at most."""
_LONGEST_BURST_POLLS = 20
_SHUTDOWN_SECONDS = 0.5
_ECHOES = 3
"""After so many runs in a row that each rewrote the same data files, those start no further run."""

_IGNORED_FOLDERS = re.compile(
    r"\.(git|hg|svn|jj|idea|tox|nox|hypothesis|\w*cache)|node_modules|__pycache__|logs?"
)
_IGNORED_FILES = re.compile(
    r"\A(\.#|#|4913\Z|\.DS_Store\Z|nohup\.out\Z)|(~|___jb_\w{3}___)\Z"
    r"|\.(sw[a-px]|tmp|bak|py[co]|pid|lock|log(\.[\d-]+)?|(db|sqlite3?|duckdb)(-wal|-shm|-journal|\.wal)?)\Z"
)
_CODE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|cs|rb|php|swift|c|cpp|h|sh)\Z")

_Files = dict[str, tuple[int, int]]


class Watch:
    """Calls `on_change`, on a thread of its own, once files have changed and come to rest."""

    def __init__(self, folder: Path, on_change: Callable[[], object]) -> None:
        """Reads the folder once. Raises `InputError` if it is no folder, or too large."""
        if not Path(folder).is_dir():
            raise InputError(f"Cannot watch {folder}: it is not a folder.")
        self.folder, self._on_change = folder, on_change
        self._files, entries = _scan(folder)
        if entries > ENTRIES:
            raise InputError(
                f"{folder} holds more than the limit of {ENTRIES:,} files. Choose one inside it."
            )
        self._rest = _POLL_SECONDS
        self._server_gone = 0.0
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watch", daemon=True)
        self._thread.start()

    def run_ended(self) -> None:
        """What changes from now on is not the server's own doing."""
        self._server_gone = time.time() + _SHUTDOWN_SECONDS

    def stop(self) -> None:
        """No call follows once this returns."""
        self._stopped.set()
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _run(self) -> None:
        earlier: set[str] = set()
        echoes = 0
        while not self._stopped.is_set():
            if not (changed := self._burst()):
                continue
            # A server that writes the same data files each time it starts would refresh itself for ever.
            times = (self._files[path][0] / 1e9 for path in changed if path in self._files)
            repeats = changed <= earlier and max(times, default=math.inf) <= self._server_gone
            echoes = echoes + 1 if repeats and not any(map(_CODE.search, changed)) else 0
            earlier = changed
            if echoes >= _ECHOES:
                earlier = set()
            elif not self._stopped.is_set():
                self._server_gone = math.inf
                self._on_change()

    def _burst(self) -> set[str]:
        """The files that change before a poll finds nothing more."""
        changed: set[str] = set()
        for _ in range(_LONGEST_BURST_POLLS):
            if self._stopped.wait(self._rest):
                break
            started = time.thread_time()
            files, _ = _scan(self.folder)
            self._rest = max(_POLL_SECONDS, _REST_PER_SCAN * (time.thread_time() - started))
            if files == self._files:
                break
            changed.update(path for path, _ in files.items() ^ self._files.items())
            self._files = files
        return changed


def _scan(root: Path) -> tuple[_Files, int]:
    """Each file's time and size, and how many entries were read. It stops past the limit."""
    files: _Files = {}
    folders, count = [os.fspath(root)], 0
    while folders and count <= ENTRIES:
        entries: list[os.DirEntry[str]] = []
        with suppress(OSError), os.scandir(folders.pop()) as listing:
            entries = list(listing)
        if count and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        count += len(entries)
        for entry in entries:
            with suppress(OSError):
                if entry.is_dir(follow_symlinks=False):
                    if not _IGNORED_FOLDERS.fullmatch(entry.name):
                        folders.append(entry.path)
                elif entry.is_file() and not _IGNORED_FILES.search(entry.name):
                    status = entry.stat()
                    files[entry.path] = status.st_mtime_ns, status.st_size
    return files, count
