"""Reading within a limit, and writing so that a crash or a full disk loses nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from inspector.base.errors import InputError
from inspector.base.limits import MB

_LOCK_SECONDS = 10


@contextmanager
def explained(verb: str, path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot {verb} {path}: {error.strerror or error}.") from error


def read_bounded(path: Path, limit: int) -> bytes:
    with explained("read", path), path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // MB} MB.")
    return data


def write_private(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Replace the file at once, readable by its owner alone. A symlink is followed and stays a link."""
    import tempfile

    with explained("write", path):
        target = _with_folder(path)
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.", suffix=".tmp")
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.writelines([data] if isinstance(data, bytes) else data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep our other processes away from the file between reading it and writing it."""
    from filelock import FileLock

    with explained("write", path):
        target = _with_folder(path)
        lock = FileLock(target.with_name(f".{target.name}.lock"), timeout=_LOCK_SECONDS, mode=0o600)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _with_folder(path: Path) -> Path:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return target
