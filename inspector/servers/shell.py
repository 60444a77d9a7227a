"""Command lines as people write them. No shell is ever run."""

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN = re.compile(r"[\w@%+=:,./~•-]+")


def joined(words: Iterable[str]) -> str:
    """Quoted for this system's shell, so that the line can be tried there."""
    if sys.platform == "win32":
        import subprocess

        return subprocess.list2cmdline(words)
    else:  # noqa: RET505 (mypy follows the platform only through an else)
        return " ".join(word if _PLAIN.fullmatch(word) else shlex.quote(word) for word in words)
