"""What is a subschema of a JSON Schema, and where a reference leads. Nothing is fetched."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote, urljoin

from inspector.surface.jsontext import Json, as_object, as_text

Path = tuple[str | int, ...]

DEFINITIONS = ("$defs", "definitions")
COMBINATORS = ("allOf", "anyOf", "oneOf")
REFERENCE_KEYWORDS = ("$ref", "$dynamicRef", "$recursiveRef")
_HOLD_A_LIST = frozenset({*COMBINATORS, "prefixItems", "items"})
_HOLD_A_MAP = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
_HOLD_ONE = frozenset(
    {"items", "additionalItems", "unevaluatedItems", "contains", "not", "if", "then", "else"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"}
)
HOLD_SCHEMAS = _HOLD_A_LIST | _HOLD_A_MAP | _HOLD_ONE
# Relative addresses need something to be relative to.
_NO_ADDRESS = "https://schema.invalid/"


def is_schema(value: Json) -> bool:
    return isinstance(value, dict | bool)


def subschemas(schema: Json) -> Iterator[tuple[Path, Json]]:
    """The schemas directly inside, by keyword position: data under `default` or `enum` is not among them."""
    for keyword, value in as_object(schema).items():
        if keyword in _HOLD_A_MAP:
            yield from (((keyword, key), each) for key, each in as_object(value).items() if is_schema(each))
        elif keyword in _HOLD_A_LIST and isinstance(value, list):
            yield from (((keyword, at), each) for at, each in enumerate(value) if is_schema(each))
        elif keyword in _HOLD_ONE and is_schema(value):
            yield (keyword,), value


def map_subschemas(schema: dict[str, Json], change: Callable[[Json], Json]) -> dict[str, Json]:
    """A copy in which each schema directly inside has gone through `change`."""
    copy = dict(schema)
    for path, inner in subschemas(schema):
        holder: Json = copy
        if len(path) > 1:
            keyword = str(path[0])
            if copy[keyword] is schema[keyword]:
                copy[keyword] = copy[keyword].copy()
            holder = copy[keyword]
        holder[path[-1]] = change(inner)
    return copy


class _Addresses(NamedTuple):
    bases: dict[int, str]
    """By `id` of each schema, the address that its references are relative to."""
    named: dict[tuple[str, str], Json]
    """By address and anchor. The empty anchor is the resource itself."""


class References:
    """Resolves references inside one schema: JSON pointers, anchors and embedded `$id`s."""

    def __init__(self, root: Json) -> None:
        self._root = root
        self._ends: dict[int, Json] = {}

    def resolve(self, reference: str, holder: Json = None) -> Json:
        """The schema that the reference in `holder` (by default the root) leads to, or None."""
        address, fragment = self._locate(reference, holder)
        if not fragment.startswith("/"):
            return self._addresses.named.get((address, fragment))
        target = self._addresses.named.get((address, ""))
        for token in fragment.split("/")[1:]:
            if isinstance(target, list):
                at = int(token) if token.isdecimal() and len(token) < 10 else len(target)
                target = target[at] if at < len(target) else None
            else:
                target = as_object(target).get(token.replace("~1", "/").replace("~0", "~"))
        return target if is_schema(target) else None

    def past_aliases(self, schema: Json) -> Json:
        """Where a chain of schemas that hold only a `$ref` ends. Each link is followed once for all uses."""
        chain = []
        while isinstance(schema, dict) and schema.keys() == {"$ref"} and id(schema) not in self._ends:
            chain.append(id(schema))
            self._ends[id(schema)] = schema  # So that a cycle ends.
            if (
                not isinstance(schema["$ref"], str)
                or (target := self.resolve(schema["$ref"], schema)) is None
            ):
                break
            schema = target
        end = self._ends.get(id(schema), schema)
        self._ends.update(dict.fromkeys(chain, end))
        return end

    def is_local(self, reference: str, holder: Json = None) -> bool:
        """Whether it points into this schema, even if at nothing."""
        return (self._locate(reference, holder)[0], "") in self._addresses.named

    def _locate(self, reference: str, holder: Json) -> tuple[str, str]:
        bases = self._addresses.bases
        return _split(bases.get(id(holder), bases[id(self._root)]), reference)

    @cached_property
    def _addresses(self) -> _Addresses:
        addresses = _Addresses({}, {})
        stack = [(self._root, _NO_ADDRESS)]
        while stack:
            schema, base = stack.pop()
            keywords = as_object(schema)
            anchors = [as_text(keywords.get("$anchor")), as_text(keywords.get("$dynamicAnchor"))]
            if "$id" in keywords:
                base, anchor = _split(base, as_text(keywords["$id"]))  # Draft 7 writes anchors as `$id`s.
                anchors.append(anchor)
            addresses.bases[id(schema)] = base
            for anchor in ["", *filter(None, anchors)]:
                addresses.named.setdefault((base, anchor), schema)
            stack += [(each, base) for _, each in subschemas(schema) if isinstance(each, dict)]
        return addresses


def _split(base: str, reference: str) -> tuple[str, str]:
    address, _, fragment = reference.partition("#")
    try:
        return urljoin(base, address) if address else base, unquote(fragment)
    except ValueError:
        return address, fragment
