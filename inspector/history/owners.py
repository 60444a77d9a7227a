"""Which history belongs to which server of a file. Nothing is written into the file itself.

A history's folder never moves. Renames, swaps and removals change only the owners file, in one write.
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

OWNERS_SUFFIX = ".owners.json"


class Owner(NamedTuple):
    """A server of a file, and the folder of its history."""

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


def owners_file(root: Path, scope: str) -> Path:
    return root / f"{folder_name(scope)}{OWNERS_SUFFIX}"


def read_owners(path: Path) -> list[Owner] | None:
    try:
        if (document := read_document(path)) is None:
            return None
        owners = [Owner(**typed(each, Owner.__annotations__)) for each in document["servers"]]
        if not all(owner.folder.isalnum() for owner in owners):
            raise ValueError
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(
            f"{path} is damaged, so it is not known which history is whose. "
            "Delete it to match them by name and by their tools."
        ) from None
    return owners


def save_owners(path: Path, owners: Sequence[Owner]) -> None:
    servers = [owner._asdict() for owner in owners]
    write_private(path, json.dumps({"format": FORMAT, "servers": servers}).encode())


def followed(
    root: Path, scope: str, owners: Sequence[Owner] | None, servers: Sequence[Identity]
) -> list[Owner]:
    """The owners for the file as it is now: its servers in order, then those that have left a history."""
    if owners is None:  # Histories that were kept without an owners file go by name.
        return [Owner(name, launch, folder_name(scope, name), launch) for name, launch in servers]
    listed = [owner for owner in owners if not owner.removed]
    removed = [owner for owner in owners if owner.removed]
    earlier = listed + removed
    positions = match([each.identity for each in listed], servers, [each.identity for each in removed])
    taken = {owner.folder for owner in owners}
    matched = []
    for (name, launch), position in zip(servers, positions, strict=True):
        if position is None:
            matched.append(Owner(name, launch, _unused_folder(root, scope, name, taken), launch))
        else:
            matched.append(earlier[position]._replace(name=name, launch=launch, removed=False))
    kept = set(positions)
    for position, owner in enumerate(earlier):
        if position not in kept and (root / owner.folder).is_dir():
            matched.append(owner._replace(removed=True))
    return matched


def _unused_folder(root: Path, scope: str, name: str, taken: set[str]) -> str:
    folder, numbers = folder_name(scope, name), count(2)
    while folder in taken or (root / folder).exists():
        folder = folder_name(scope, name, next(numbers))
    return folder
