"""What a server exposes, exactly as it was received."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from inspector.surface.jsontext import Json, as_object, as_text


class Kind(StrEnum):
    """The four lists, by the key that holds each in a result and in a snapshot."""

    TOOL = "tools"
    PROMPT = "prompts"
    RESOURCE = "resources"
    TEMPLATE = "resourceTemplates"

    @property
    def noun(self) -> str:
        return self.name.lower()

    @property
    def identifier(self) -> str:
        """The field that tells one item of this kind from another."""
        return _IDENTIFIERS.get(self, "name")


_IDENTIFIERS = {Kind.RESOURCE: "uri", Kind.TEMPLATE: "uriTemplate"}


def transport_label(transport: str) -> str:
    return {"http": "HTTP", "sse": "HTTP+SSE"}.get(transport, transport)


class Status(StrEnum):
    """How much of the tool list arrived."""

    OK = "ok"
    PARTIAL = "partial"
    FAILED = "failed"


class Item(NamedTuple):
    """One tool, prompt, resource or template. `sent` may be any JSON at all."""

    kind: Kind
    position: int
    sent: Json

    def get(self, key: str) -> Json:
        return as_object(self.sent).get(key)

    @property
    def name(self) -> str:
        """A tool's or prompt's name, a resource's address, or a stand-in where there is none."""
        return as_text(self.get(self.kind.identifier)) or f"(unnamed {self.kind.noun} {self.position + 1})"

    @property
    def title(self) -> str:
        second_choice = as_object(self.get("annotations")).get("title")
        if self.kind.identifier != "name":
            second_choice = self.get("name")
        return as_text(self.get("title")) or as_text(second_choice)

    @property
    def description(self) -> str:
        return as_text(self.get("description"))

    def hint(self, key: str) -> bool | None:
        """A behaviour hint such as `readOnlyHint`, if the server set it."""
        value = as_object(self.get("annotations")).get(key)
        return value if isinstance(value, bool) else None


class Problem(NamedTuple):
    """Something wrong that only a run reveals. The same answers give the same words."""

    check: str
    """The id under which the audit reports it, such as `stray-stdout`."""
    message: str


class Shadowed(NamedTuple):
    """The value of a key that came again in the same object. Some parsers keep it, and ours the last."""

    kind: Kind | None
    """None outside the items. The path then begins with the method that was answered."""
    position: int
    path: tuple[str | int, ...]
    value: Json


@dataclass(frozen=True, eq=False)
class Surface:
    """One server of a snapshot. It holds nothing that depends on timing."""

    name: str
    transport: str
    status: Status = Status.OK
    error: str | None = None
    era: str | None = None
    protocol_version: str | None = None
    decision: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    server_info: Json = None
    capabilities: Json = None
    instructions: Json = None
    lists: Mapping[Kind, list[Json] | None] = field(default_factory=dict)
    """A list that was not advertised is empty. One that failed, or was never reached, is None or absent."""
    incomplete: frozenset[Kind] = frozenset()
    """The lists that broke off, and hold only the pages that came before."""
    first_page: int | None = None
    """How many tools the first page held, if the list had more pages."""
    shadowed: tuple[Shadowed, ...] = ()

    @property
    def kinds(self) -> list[Kind]:
        """The lists to store and to count."""
        return list(Kind)

    @property
    def whole_lists(self) -> dict[Kind, list[Json]]:
        """Any other list is unknown, not empty."""
        broken = self.incomplete if self.status is Status.OK else self.incomplete | {Kind.TOOL}
        return {
            kind: sent for kind in Kind if (sent := self.lists.get(kind)) is not None and kind not in broken
        }

    @cached_property
    def all_items(self) -> Sequence[Item]:
        """Grouped by kind. They are made once, by the first thread that asks."""
        return [item for kind in Kind for item in self.items(kind)]

    def items(self, kind: Kind) -> list[Item]:
        return [Item(kind, position, sent) for position, sent in enumerate(self.lists.get(kind) or ())]

    def count(self, kind: Kind) -> int:
        return len(self.lists.get(kind) or ())
