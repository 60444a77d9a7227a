"""A tool's four behaviour hints: what each means, and what a client assumes where the server is silent."""

from typing import NamedTuple

from inspector.surface.records import Item, Kind


class Claim(NamedTuple):
    label: str
    meaning: str


class Hint(NamedTuple):
    key: str
    default: bool
    """The opposite is the stronger promise."""
    if_true: Claim
    if_false: Claim
    about_writing: bool = False
    """It says nothing about a tool that is read-only."""

    def claim(self, value: bool) -> Claim:
        return self.if_true if value else self.if_false

    def applies_to(self, tool: Item) -> bool:
        return not (self.about_writing and tool.hint(READ_ONLY.key))


READ_ONLY = Hint(
    "readOnlyHint",
    False,
    Claim("read-only", "The tool changes nothing."),
    Claim("not read-only", "The tool may change things."),
)
DESTRUCTIVE = Hint(
    "destructiveHint",
    True,
    Claim("destructive", "The tool may delete or overwrite."),
    Claim("not destructive", "The tool only adds."),
    about_writing=True,
)
HINTS = (
    READ_ONLY,
    DESTRUCTIVE,
    Hint(
        "idempotentHint",
        False,
        Claim("idempotent", "A second call with the same arguments changes nothing more."),
        Claim("not idempotent", "A second call with the same arguments may have an effect of its own."),
        about_writing=True,
    ),
    Hint(
        "openWorldHint",
        True,
        Claim("open world", "The tool may deal with anything outside, as a web search does."),
        Claim("closed world", "The tool keeps to a domain of its own."),
    ),
)


def declared(item: Item) -> list[Hint]:
    """Read-only and destructive, where the server set them. By default, a silent tool is destructive."""
    return [hint for hint in (READ_ONLY, DESTRUCTIVE) if item.kind is Kind.TOOL and item.hint(hint.key)]
