"""Which history a new server continues, where its name and its launch cannot tell and only its tools can.

An entry may be renamed and upgraded in one edit, or copied before the original is removed. If it then started
afresh, its first list would pass for reviewed, and a change that waited for review would be gone.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from inspector.base.errors import InputError
from inspector.history import snapshot
from inspector.history.index import read_index
from inspector.history.owners import Owner
from inspector.surface.jsontext import compact
from inspector.surface.records import Kind, Surface


class Inheritable(NamedTuple):
    """A history that a new server may continue, with what its latest version tells."""

    owner: Owner
    changed: bool
    version: str
    name: str = ""
    tool_names: frozenset[str] = frozenset()
    tools_digest: bytes = b""

    def has_the_tools_of(self, surface: Surface) -> bool:
        return self.tools_digest == _digest(surface)


def inheritable(root: Path, owners: Iterable[Owner]) -> list[Inheritable]:
    """Those with a pending change, and those whose owner was lost with the owners file."""
    found = []
    for owner in owners:
        with suppress(InputError):
            index = read_index(root / owner.folder)
            if index and (index.changed or not owner.launch):
                found.append(Inheritable(owner, index.changed, index.versions[-1].id))
                for latest in snapshot.read(index.file(found[-1].version)):  # It may be damaged.
                    found[-1] = found[-1]._replace(
                        name=latest.name, tool_names=_names(latest), tools_digest=_digest(latest)
                    )
    return found


def continued_by(heir: Owner, first_list: Surface, candidates: Iterable[Inheritable]) -> Inheritable | None:
    """One with the very same tools, or else one with a pending change and mostly the same tool names."""
    # A server that is still in the file passes its history on only to a copy of its entry.
    free = [each for each in candidates if each.owner.removed or each.owner.launch == heir.launch]
    if not free:
        return None
    digest, names = _digest(first_list), _names(first_list)
    for earlier in free:
        if earlier.tools_digest == digest:
            return earlier

    def likeness(earlier: Inheritable) -> float:
        return len(names & earlier.tool_names) / max(len(names), len(earlier.tool_names), 1)

    # Where the owner was lost, it is not known that it has left the file, so likeness is not enough.
    alike = [each for each in free if each.owner.launch and likeness(each) > 0.5]
    return max(alike, key=likeness, default=None)


def abandoned(root: Path, owners: Sequence[Owner]) -> list[Inheritable]:
    """The pending changes of removed servers, unless a present one has a copy."""
    pending = [
        each for each in inheritable(root, (owner for owner in owners if owner.removed)) if each.changed
    ]
    carried_on: set[str] = set()
    for owner in owners if pending else ():
        with suppress(InputError):
            if not owner.removed and (index := read_index(root / owner.folder)):
                carried_on.update(version.id for version in index.versions)
    return [each for each in pending if each.version not in carried_on]


def _names(surface: Surface) -> frozenset[str]:
    return frozenset(tool.name for tool in surface.items(Kind.TOOL))


def _digest(surface: Surface) -> bytes:
    return sha256(compact(surface.lists.get(Kind.TOOL)).encode(errors="surrogatepass")).digest()
