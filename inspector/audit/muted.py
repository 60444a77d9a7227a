"""The checks that are muted for every server of the user's own list: a text file with one id on each line."""

from pathlib import Path

from inspector.base.files import explained, write_private
from inspector.base.folders import data_folder


def muted_checks() -> frozenset[str]:
    with explained("read", _path()):
        try:
            return frozenset(_path().read_text(encoding="utf-8", errors="replace").split())
        except FileNotFoundError:
            return frozenset()


def set_muted(check: str, muted: bool) -> None:
    checks = muted_checks() | {check} if muted else muted_checks() - {check}
    write_private(_path(), "".join(f"{each}\n" for each in sorted(checks)).encode())


def _path() -> Path:
    return data_folder() / "muted-checks.txt"
