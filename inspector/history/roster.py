"""Which history belongs to which server of a file. Nothing is written into the file itself.

A history's folder never moves. Renames, swaps and removals change only the roster, which is replaced at once.
"""

import json
from collections.abc import Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import NamedTuple

from inspector.base.errors import InputError
from inspector.base.files import write_private
from inspector.history.identity import Identity, match
from inspector.history.index import FORMAT, read_document, typed


class Member(NamedTuple):
    name: str
    launch: str
    folder: str
    first_launch: str
    """Stands for the launch of versions that were stored without one."""
    removed: bool = False
    watch: str = ""
    """The folder whose changes refresh it."""

    @property
    def identity(self) -> Identity:
        return Identity(self.name, self.launch)


def folder_name(*key: object) -> str:
    return sha256(ascii(key).encode()).hexdigest()[:32]


def roster_file(root: Path, scope: str) -> Path:
    return root / f"{folder_name(scope)}.json"


def read_roster(path: Path) -> list[Member] | None:
    try:
        if (document := read_document(path)) is None:
            return None
        members = [Member(**typed(each, Member.__annotations__)) for each in document["servers"]]
        if not all(member.folder.isalnum() for member in members):
            raise ValueError
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(
            f"{path} is damaged, so it is not known which history is whose. "
            "Delete it to match them by name and by their tools."
        ) from None
    return members


def save_roster(path: Path, members: Sequence[Member]) -> None:
    servers = [member._asdict() for member in members]
    write_private(path, json.dumps({"format": FORMAT, "servers": servers}).encode())


def followed(
    root: Path, scope: str, members: Sequence[Member] | None, servers: Sequence[Identity]
) -> list[Member]:
    """The roster for the file as it is now: its servers in order, then those that have left a history."""
    if members is None:  # Histories that were kept without a roster go by name.
        return [Member(name, launch, folder_name(scope, name), launch) for name, launch in servers]
    listed = [member for member in members if not member.removed]
    removed = [member for member in members if member.removed]
    earlier = listed + removed
    positions = match([each.identity for each in listed], servers, [each.identity for each in removed])
    taken = {member.folder for member in members}
    roster = []
    for (name, launch), position in zip(servers, positions, strict=True):
        if position is None:
            roster.append(Member(name, launch, _unused_folder(root, scope, name, taken), launch))
        else:
            roster.append(earlier[position]._replace(name=name, launch=launch, removed=False))
    kept = set(positions)
    for position, member in enumerate(earlier):
        if position not in kept and (root / member.folder).is_dir():
            roster.append(member._replace(removed=True))
    return roster


def _unused_folder(root: Path, scope: str, name: str, taken: set[str]) -> str:
    folder, numbers = folder_name(scope, name), count(2)
    while folder in taken or (root / folder).exists():
        folder = folder_name(scope, name, next(numbers))
    return folder
