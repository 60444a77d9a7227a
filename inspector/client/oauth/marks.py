"""Which servers the user signed in to although they admit anonymous clients.

Such a server never asks for its token, and the keyring is too slow to ask about every server. So each has
an empty file, named like its grant. Where no keyring kept the grant, the mark lasts as long as that does.
"""

import hashlib
import os
from pathlib import Path

from inspector.base.files import explained, write_private
from inspector.base.folders import data_folder

_in_memory: set[str] = set()


def digest(url: str) -> str:
    """A keyring shows its names to anyone, and a URL may hold a secret."""
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:32]


def is_marked(url: str) -> bool:
    return url in _in_memory or os.path.exists(_file(url))  # noqa: PTH110 (Path raises if it may not look)


def mark(url: str, *, lasting: bool) -> None:
    """Raises InputError."""
    _in_memory.add(url)
    if lasting:
        write_private(_file(url), b"")


def unmark(url: str) -> bool:
    """Says whether there was a mark. Raises InputError."""
    if not is_marked(url):
        return False
    _in_memory.discard(url)
    with explained("remove", _file(url)):
        _file(url).unlink(missing_ok=True)
    return True


def _file(url: str) -> Path:
    return data_folder() / "signed-in" / digest(url)
