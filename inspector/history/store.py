"""The versions that each server has had, and which of them the user has reviewed.

Every method raises `InputError` for a file that is damaged, too new or out of reach.
"""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from inspector.base.errors import InputError
from inspector.base.files import explained, locked, write_private
from inspector.base.folders import data_folder
from inspector.base.limits import MB
from inspector.diff.equality import same
from inspector.history import snapshot
from inspector.history.index import FILE, Index, Stored, read_index
from inspector.surface.records import Kind, Status, Surface
from inspector.surface.run import Run

SERVER_VERSIONS = 30
SERVER_BYTES = 64 * MB
TOTAL_SERVERS = 500
TOTAL_BYTES = 512 * MB

_FOLDER = "history"
_AGE_OF_FIRST_VERSIONS = 12 * 24 * 3600


class Version(NamedTuple):
    id: str
    first_seen: float
    last_seen: float
    reviewed: bool
    tools: int
    transport: str


class Summary(NamedTuple):
    """What a server's row shows."""

    latest: Version
    changed: bool
    """Whether it differs from the reviewed version."""


class History:
    def __init__(self, scope: str, first_versions: Path | None = None) -> None:
        """A server that has no history begins with its version in the snapshot `first_versions`."""
        self._scope = scope
        self._first_versions = first_versions
        self._root = data_folder() / _FOLDER

    def versions(self, name: str) -> list[Version]:
        """The newest first."""
        index = self._index(name)
        return [_version(index, each) for each in reversed(index.versions)] if index else []

    def summary(self, name: str) -> Summary | None:
        """Reads one small file and no surface."""
        index = self._index(name)
        return Summary(_version(index, index.versions[-1]), index.changed) if index else None

    def load(self, name: str, version: Version) -> Surface:
        return replace(_load(Index(self._folder(name), self._scope), version.id), name=name)

    def record(self, surface: Surface, when: float) -> Version | None:
        """Gives the version that now stands for the surface, or None if its tool list is not whole."""
        if surface.status is not Status.OK:
            return None
        data = _written(surface)
        digest = sha256(b"".join(sha256(piece).digest() for piece in data)).hexdigest()
        index = self._index(surface.name)
        if not (index and index.digest == digest and _touch(index, when)):
            with _lock(self._root):
                index = self._index(surface.name) or self._new_index(surface.name, when)
                _add(index, surface, data, when)
                index.digest = digest
                index.save()
                _make_room(self._root, index)
        return _version(index, index.versions[-1])

    def mark_reviewed(self, name: str, version: Version) -> None:
        with _lock(self._root):
            index = self._index(name)
            if not index or all(each.id != version.id for each in index.versions):
                raise InputError(f"That version of {name} is no longer stored. Refresh, and review it again.")
            index.reviewed, index.marked = version.id, True
            latest = index.versions[-1].id
            index.changed = latest != version.id and _differ(
                _readable(index, version.id), _readable(index, latest)
            )
            index.save()

    def rename(self, old: str, new: str) -> None:
        """Replaces what an earlier server left under the new name."""
        if old != new and (source := self._folder(old)).exists():
            with _lock(self._root), explained("move", source):
                if source.exists():
                    _delete(self._folder(new))
                    source.rename(self._folder(new))

    def clear(self, name: str) -> None:
        with _lock(self._root):
            _delete(self._folder(name))

    def _new_index(self, name: str, when: float) -> Index:
        index = Index(self._folder(name), self._scope)
        for first in snapshot.read(self._first_versions) if self._first_versions else ():
            if first.name == name:
                _add(index, first, _written(first), when - _AGE_OF_FIRST_VERSIONS)
        return index

    def _folder(self, name: str) -> Path:
        return self._root / sha256(ascii((self._scope, name)).encode()).hexdigest()[:32]

    def _index(self, name: str) -> Index | None:
        return read_index(self._folder(name))


def clear_all() -> None:
    with _lock(root := data_folder() / _FOLDER):
        for folder in _folders(root):
            _delete(folder)


def remember(history: History, runs: Iterable[Run | None]) -> list[str]:
    """Record without ever failing. Gives what to say of damaged history; a read-only disk is no news."""
    messages = []
    for run in filter(None, runs):
        try:
            history.record(run.surface, run.started)
        except InputError as error:
            if not isinstance(error.__cause__, OSError):
                messages.append(f"{run.surface.name}: This run is not kept in the history. {error}")
    return messages


def _lock(root: Path) -> AbstractContextManager[None]:
    return locked(root / "all")


def _folders(root: Path) -> list[Path]:
    with explained("read", root):
        return [path for path in root.iterdir() if path.is_dir()]


def _version(index: Index, stored: Stored) -> Version:
    reviewed, last_seen = stored.id == index.reviewed, index.last_seen(stored)
    return Version(stored.id, stored.first_seen, last_seen, reviewed, stored.tools, stored.transport)


def _written(surface: Surface) -> list[bytes]:
    return list(snapshot.pieces([surface], indent=0))


def _labels(surface: Surface) -> list[object]:
    """What makes a new version, though it may be no change."""
    return [surface.transport, surface.server_info, [kind.value for kind in surface.whole_lists]]


def _touch(index: Index, when: float) -> bool:
    """Whether the latest version is still there to be seen again."""
    latest = index.versions[-1]
    path = index.file(latest.id)
    try:
        status = path.stat()
    except OSError:
        return False
    if status.st_size == latest.size and when > status.st_mtime:
        with suppress(OSError):
            os.utime(path, (when, when))
    return status.st_size == latest.size


def _add(index: Index, surface: Surface, data: list[bytes], when: float) -> None:
    latest = _readable(index, index.versions[-1].id) if index.versions else None
    if latest:
        surface = _completed(surface, latest)
        if same(_labels(latest), _labels(surface)) and not _differ(latest, surface):
            _touch(index, when)
            return
        data = _written(surface)
    version = os.urandom(6).hex()
    write_private(path := index.file(version), data)
    with explained("write", path):
        os.utime(path, (when, when))
        stored = Stored(
            version, float(when), path.stat().st_size, surface.count(Kind.TOOL), surface.transport
        )
    if index.versions:
        reviewed = latest if index.reviewed == index.versions[-1].id else _readable(index, index.reviewed)
        index.changed = _differ(reviewed, surface)
        # A list that the reviewed version lacks would never be compared. It starts from its first sight.
        if reviewed and not index.changed and surface.whole_lists.keys() > reviewed.whole_lists.keys():
            index.reviewed = stored.id
    else:
        index.reviewed = stored.id
    index.versions.append(stored)
    while (len(index.versions) > SERVER_VERSIONS or index.size > SERVER_BYTES) and index.drop_oldest():
        pass


def _completed(surface: Surface, earlier: Surface) -> Surface:
    """With what was last known of each list that failed this time."""
    known = surface.whole_lists
    carried = {kind: items for kind, items in earlier.whole_lists.items() if kind not in known}
    return replace(
        surface, lists={**surface.lists, **carried}, incomplete=surface.incomplete - carried.keys()
    )


def _differ(old: Surface | None, new: Surface | None) -> bool:
    """A version that cannot be read vouches for nothing."""
    from inspector.diff.compare import differs

    return old is None or new is None or differs(old, new)


def _load(index: Index, version: str) -> Surface:
    surfaces = snapshot.read(index.file(version))
    if len(surfaces) != 1:
        raise InputError(f"{index.file(version)} is damaged: it should hold one server.")
    return surfaces[0]


def _readable(index: Index, version: str) -> Surface | None:
    """A damaged version must not stop the next from being kept."""
    try:
        return _load(index, version)
    except InputError:
        return None


def _make_room(root: Path, spared: Index) -> None:
    """Past the overall limits, what was seen longest ago goes: versions first, then passing servers."""
    indexes = []
    for folder in _folders(root):
        with suppress(InputError):
            if index := read_index(folder):
                indexes.append(index)
            else:
                _delete(folder)  # Left by a process that died before its first index.
    excess_bytes, excess_servers = (
        sum(each.size for each in indexes) - TOTAL_BYTES,
        len(indexes) - TOTAL_SERVERS,
    )
    if excess_bytes <= 0 and excess_servers <= 0:
        return
    indexes.sort(key=lambda index: index.last_seen(index.versions[-1]))
    for index in indexes:
        count = len(index.versions)
        while excess_bytes > 0 and (freed := index.drop_oldest()):
            excess_bytes -= freed
        if len(index.versions) < count:
            index.save()
    for index in indexes:
        if (excess_bytes > 0 or excess_servers > 0) and index.folder != spared.folder and _is_passing(index):
            _delete(index.folder)
            excess_bytes, excess_servers = excess_bytes - index.size, excess_servers - 1


def _is_passing(index: Index) -> bool:
    """Never marked as reviewed, and from a URL, a command or a file that is gone."""
    return not index.marked and not os.path.isfile(index.scope)  # noqa: PTH113 - `Path.is_file` can raise.


def _delete(folder: Path) -> None:
    import shutil

    with explained("delete", folder), suppress(FileNotFoundError):
        (folder / FILE).unlink(missing_ok=True)
        shutil.rmtree(folder)
