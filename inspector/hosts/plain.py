"""A quick look at whether an input schema has anything that a host could lose.

Most schemas are plain, and whoever wants only the losses can then skip the work of a view. This errs on one
side: whatever it does not know is intricate.
"""

from enum import IntEnum

from inspector.hosts.listing import Listing
from inspector.surface.jsontext import Json, as_object


class Grade(IntEnum):
    PLAIN = 1
    """Named parameters, each with one type, a description and perhaps a choice of texts."""
    LIMITED = 2
    """The same with defaults or limits."""
    INTRICATE = 3


_LIMITS = frozenset(
    {"default", "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
    | {"minLength", "maxLength", "maxItems"}
)
_OF_ANY_TYPE = frozenset({"type", "description", "title"})
_PLAIN_KEYWORDS = {
    "string": _OF_ANY_TYPE | {"enum"},
    "number": _OF_ANY_TYPE,
    "integer": _OF_ANY_TYPE,
    "boolean": _OF_ANY_TYPE,
    "array": _OF_ANY_TYPE | {"items"},
    "object": _OF_ANY_TYPE | {"properties", "required", "additionalProperties", "$schema"},
}
# Names that some host takes for keywords, or for JavaScript's own.
_MISTAKEN_NAMES = frozenset({"type", "enum", "properties", "required", "items", "__proto__"})
_SMALL = 4_000
"""Characters. Well within the size from which any host compacts a schema."""
_SHALLOW = 3


def grade(listing: Listing, position: int) -> Grade:
    known = listing.shared(_grades)
    if position not in known:
        schema = as_object(listing.tools[position]).get("inputSchema")
        is_small_object = as_object(schema).get("type") == "object" and len(ascii(schema)) < _SMALL
        known[position] = _grade(schema, 0, False) if is_small_object else Grade.INTRICATE
    return known[position]


def _grades(_: Listing) -> dict[int, Grade]:
    return {}


def _grade(schema: Json, depth: int, is_property: bool) -> Grade:
    if type(schema) is not dict or depth > _SHALLOW or type(declared := schema.get("type")) is not str:
        return Grade.INTRICATE
    if "description" in schema and not (is_property and type(schema["description"]) is str):
        return Grade.INTRICATE
    others = schema.keys() - _PLAIN_KEYWORDS.get(declared, frozenset())
    if not others <= _LIMITS or (others and not depth):
        return Grade.INTRICATE
    worst = Grade.LIMITED if others else Grade.PLAIN
    if declared == "array":
        return max(worst, _grade(schema.get("items"), depth + 1, False))
    if declared != "object":
        return (
            worst
            if "enum" not in schema or (schema["enum"] and _are_texts(schema["enum"]))
            else Grade.INTRICATE
        )
    properties = schema.get("properties", {})
    if (
        type(properties) is not dict
        or not _MISTAKEN_NAMES.isdisjoint(properties)
        or not _are_texts(schema.get("required", []))
        or schema.get("additionalProperties", False) is not False
    ):
        return Grade.INTRICATE
    return max([worst, *[_grade(each, depth + 1, True) for each in properties.values()]])


def _are_texts(values: Json) -> bool:
    return type(values) is list and {str}.issuperset(map(type, values))
