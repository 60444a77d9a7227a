"""A server that is about to join the list, and the name that it gets there."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from inspector.servers.entry import Entry
from inspector.servers.naming import Names


@dataclass(frozen=True)
class Addition:
    entry: Entry
    """Under the name that is wanted for it."""
    replaces: bool = False
    """Whether it takes the place of an entry of that name, instead of getting a suffix."""
    left_out: tuple[str, ...] = ()
    """The keys that mean something only to its host."""
    origin: str = ""
    withheld: tuple[str, ...] = ()
    """The keys that would switch off a safeguard. Only the user sets those."""
    optional: tuple[str, ...] = ()
    """Settings that its description offers, and that are left unset."""


def final_names(additions: Sequence[Addition], taken: Iterable[str]) -> list[str]:
    """A suffix never takes a name that a later addition wants."""
    present, given = set(taken), set[str]()
    names, final = Names([*present, *(addition.entry.name for addition in additions)]), []
    for addition in additions:
        name = addition.entry.name
        if name in given or (name in present and not addition.replaces):
            name = names.claim(name)
        given.add(name)
        final.append(name)
    return final


def clash_note(addition: Addition, name: str, taken: Container[str]) -> str:
    """What a clash of names comes to, given the final name. Empty if there is none."""
    if name != addition.entry.name:
        return f'The name is taken, so it becomes "{name}".'
    return "It replaces the old entry." if name in taken else ""
