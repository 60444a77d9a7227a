"""What the checks look at, read once for all of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from inspector.audit.rules import CheckSet, code
from inspector.hosts import limits
from inspector.surface.definitions import Definitions
from inspector.surface.jsontext import Json, as_array, as_object, as_text
from inspector.surface.records import Item, Surface
from inspector.surface.schema import (
    COMBINATORS,
    DEFINITIONS,
    HOLD_SCHEMAS,
    REFERENCE_KEYWORDS,
    Path,
    References,
    subschemas,
)

CONDITIONALS = ("not", "if", "then", "else", "dependentSchemas", "dependencies")
DEFAULT_DIALECT = "2020-12"
TYPING = frozenset(("type", "enum", "const", *REFERENCE_KEYWORDS, *COMBINATORS))
"""The keywords that tell a value's type."""

_DIALECTS = {
    "json-schema.org/draft/2020-12/schema": "2020-12",
    "json-schema.org/draft/2019-09/schema": "2019-09",
    "json-schema.org/draft-07/schema": "draft-07",
    "json-schema.org/draft-06/schema": "draft-06",
    "json-schema.org/draft-04/schema": "draft-04",
}
_MOST_PARTS = 32
_NAMES_IN_A_LABEL = 3


class Node(NamedTuple):
    """A schema at its place in a tool."""

    sent: Json
    keywords: dict[str, Json]
    """Empty for `true` and `false`."""
    step: Path
    """From its parent, such as `("properties", "title")`."""
    parent: "Node | None" = None
    depth: int = 0
    route: frozenset[str | int] = frozenset()
    """The keywords on the way from the root."""

    @property
    def path(self) -> Path:
        return self.parent.path + self.step if self.parent else self.step

    @property
    def is_property(self) -> bool:
        return self.step[0] == "properties"

    @property
    def label(self) -> str:
        """As a message names it: the properties on the way, from the root or from a definition."""
        names: list[str] = []
        node = self
        while node.parent and len(names) < _NAMES_IN_A_LABEL:
            if node.step[0] in ("properties", *DEFINITIONS):
                names.insert(0, str(node.step[1]))
            node = node.parent
        return code(".".join(names) if names else node.step[0])


class Schema:
    def __init__(self, item: Item, field: str) -> None:
        sent = item.get(field)
        self.root = Node(sent, as_object(sent), (field,))
        self.dialect = dialect_of(sent)
        self.nodes = [self.root]
        """The shallowest first."""
        self._having: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:  # Grows as it goes.
            for keyword in node.keywords:
                self._having[keyword].append(node)
            if HOLD_SCHEMAS.isdisjoint(node.keywords):
                continue
            for step, each in subschemas(node.keywords):
                route = node.route if step[0] in node.route else node.route | {step[0]}
                self.nodes.append(Node(each, as_object(each), step, node, node.depth + 1, route))

    def having(self, keyword: str) -> Sequence[Node]:
        return self._having.get(keyword, ())

    @property
    def properties(self) -> dict[str, Json]:
        return as_object(self.root.keywords.get("properties"))

    @cached_property
    def references(self) -> list["Reference"]:
        """Empty if an `$id` is very long, as resolving each reference would copy it."""
        holders = [(node, keyword) for keyword in REFERENCE_KEYWORDS for node in self.having(keyword)]
        if not holders or self.longest_id > limits.SCHEMA_ID:
            return []
        resolver = References(self.root.sent)
        return [
            Reference(node, key, text, resolver.resolve(text, node.sent), resolver.is_local(text, node.sent))
            for node, key in holders
            if isinstance(text := node.keywords[key], str)
        ]

    @property
    def longest_id(self) -> int:
        return max((len(as_text(node.keywords["$id"])) for node in self.having("$id")), default=0)

    def parts(self, schema: Json) -> list[dict[str, Json]] | None:
        """The schema and all that references and combinators join to it. None if that cannot be told."""
        found = {id(schema): as_object(schema)}
        parts = list(found.values())
        for part in parts:  # Grows as it goes.
            joined = [each for key in COMBINATORS for each in as_array(part.get(key))[:_MOST_PARTS]]
            if any(keyword in part for keyword in REFERENCE_KEYWORDS):
                joined.append(self.target(part))
            for each in joined:
                if each is None or len(parts) >= _MOST_PARTS:
                    return None
                if isinstance(each, dict) and id(each) not in found:
                    parts.append(found.setdefault(id(each), each))
        return parts

    def target(self, holder: Json) -> Json:
        """What the reference in this schema leads to, or None."""
        return self._targets.get(id(holder))

    @property
    def unused_definitions(self) -> Mapping[Path, Json]:
        """By their steps from the root, such as `("$defs", "Page")`."""
        return {} if self.root.keywords.keys().isdisjoint(DEFINITIONS) else self._unused_definitions

    @cached_property
    def _unused_definitions(self) -> dict[Path, Json]:
        if self.longest_id > limits.SCHEMA_ID:
            return {}
        return {(each.keyword, each.name): each.schema for each in Definitions(self.root.sent).unused()}

    @cached_property
    def _targets(self) -> dict[int, Json]:
        return {id(reference.holder.sent): reference.target for reference in self.references}


class Reference(NamedTuple):
    holder: Node
    keyword: str
    text: str
    target: Json
    """None if it leads nowhere."""
    is_local: bool

    @property
    def path(self) -> Path:
        return (*self.holder.path, self.keyword)


class Tool:
    def __init__(self, item: Item, surface: Surface) -> None:
        self.item, self.surface = item, surface
        self.fields = as_object(item.sent)
        self.name = sent_name(item)
        self.input = Schema(item, "inputSchema")
        self.output = Schema(item, "outputSchema") if "outputSchema" in self.fields else None
        self.schemas = [self.input, self.output] if self.output else [self.input]


def dialect_of(schema: Json) -> str | None:
    """None for one that nobody knows."""
    declared = as_object(schema).get("$schema")
    if not isinstance(declared, str):
        return DEFAULT_DIALECT
    return _DIALECTS.get(declared.removeprefix("https://").removeprefix("http://").removesuffix("#"))


def sent_name(tool: Item) -> str:
    """Empty for a tool without a name, where `Item.name` makes one up."""
    return as_text(tool.get("name"))


def value_at(sent: Json, path: Path) -> Json:
    """None if there is no such place."""
    for step in path:
        if isinstance(sent, list) and isinstance(step, int):
            sent = sent[step] if step < len(sent) else None
        else:
            sent = as_object(sent).get(str(step))
    return sent


def strings(sent: Json) -> list[str]:
    """Every string and key in the value."""
    parts = [sent]
    for part in parts:  # Grows as it goes.
        if isinstance(part, dict):
            parts += part
            parts += part.values()
        elif isinstance(part, list):
            parts += part
    return [part for part in parts if isinstance(part, str)]


def placed_strings(sent: Json, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """`strings`, in the order written and with their paths. A key has the path of its value."""
    if isinstance(sent, str):
        yield path, sent
    elif isinstance(sent, dict | list):
        for key, member in sent.items() if isinstance(sent, dict) else enumerate(sent):
            if isinstance(key, str):
                yield (*path, key), key
            yield from placed_strings(member, (*path, key))


def server_texts(surface: Surface) -> dict[str, Json]:
    """What the server says outside its lists, under the keys of a snapshot."""
    return {"instructions": surface.instructions, "serverInfo": surface.server_info}


on_tool = CheckSet[Tool]()
on_item = CheckSet[Item]()
on_text = CheckSet[str]()
"""Given every string and key. Whatever one finds in a string, it must also find in a longer text."""
on_server = CheckSet[Surface]()
