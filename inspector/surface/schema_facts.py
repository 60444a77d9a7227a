"""A schema's constraints in a few words each. A keyword that is unknown or malformed is shown as written."""

from collections.abc import Iterator

from inspector.surface.jsontext import Json, as_array, as_object, as_text, compact, is_number
from inspector.surface.schema import COMBINATORS, REFERENCE_KEYWORDS
from inspector.surface.schema_shape import Shape

CONDITIONS = {
    "propertyNames": "each key",
    "unevaluatedProperties": "any remaining key",
    "unevaluatedItems": "any remaining item",
    "contains": "some item",
    "contentSchema": "once decoded",
    "not": "must not be",
    "if": "if",
    "then": "then",
    "else": "else",
}
"""The keywords whose schema gets a row of its own, and that row's label."""

_RANGES = (
    ("minimum", "maximum", ""),
    ("minLength", "maxLength", "character"),
    ("minItems", "maxItems", "item"),
    ("minProperties", "maxProperties", "key"),
    ("minContains", "maxContains", "matching item"),
)
_BOUNDS = frozenset(keyword for low, high, _ in _RANGES for keyword in (low, high))
_SAFE_INTEGERS = {"minimum": 1 - 2**53, "maximum": 2**53 - 1}
_NUMBERS = {"exclusiveMinimum": "above", "exclusiveMaximum": "below", "multipleOf": "multiple of"}
_TEXTS = {
    "format": "format",
    "pattern": "pattern",
    "contentEncoding": "encoded as",
    "contentMediaType": "holds",
}
_FLAGS = {"uniqueItems": "unique items", "readOnly": "read-only", "writeOnly": "write-only"}
# What is shown elsewhere, or says nothing of the value, provided that it has this type.
_TOLD_ELSEWHERE: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("default", "const"), object),
    **dict.fromkeys(("description", "title", "$schema", "$id", "$anchor", "$dynamicAnchor"), str),
    **dict.fromkeys(REFERENCE_KEYWORDS, str),
    **dict.fromkeys((*COMBINATORS, "enum", "required", "prefixItems"), list),
    **dict.fromkeys(("properties", "patternProperties", "dependentSchemas", "$defs", "definitions"), dict),
    **dict.fromkeys((*CONDITIONS, "additionalProperties", "additionalItems"), (dict, bool)),
    **dict.fromkeys(("nullable", "deprecated"), bool),
    "type": (str, list),
    "items": (dict, bool, list),
}


def is_generated_bound(keyword: str, value: Json) -> bool:
    """Zod 4 bounds every integer by what JavaScript can count exactly. No author meant that as a limit."""
    return keyword in _SAFE_INTEGERS and value == _SAFE_INTEGERS[keyword]


def constraints(shape: Shape) -> list[str]:
    facts = [fact for part in shape.parts for fact in _facts(part)]
    if undefined := [name for name in shape.required if name not in shape.properties]:
        facts.append(f"requires {', '.join(undefined)}")
    if shape.allowed == []:
        facts.append("no value is allowed")
    return list(dict.fromkeys(facts))


def _facts(part: dict[str, Json]) -> Iterator[str]:
    part = {keyword: value for keyword, value in part.items() if not is_generated_bound(keyword, value)}
    for keyword, value in part.items():
        if isinstance(value, _TOLD_ELSEWHERE.get(keyword, ())):
            continue
        if keyword in _BOUNDS and is_number(value):
            yield _range(part, keyword)
        elif keyword in _NUMBERS and is_number(value):
            yield f"{_NUMBERS[keyword]} {value!s}"
        elif keyword in _TEXTS and as_text(value):
            yield f"{_TEXTS[keyword]} {value}"
        elif keyword in _FLAGS and isinstance(value, bool):
            if value:
                yield _FLAGS[keyword]
        elif keyword == "examples" and as_array(value):
            yield f"for example {', '.join(map(compact, value))}"
        elif keyword in ("dependentRequired", "dependencies") and as_object(value):
            needs = ((name, each) for name, each in value.items() if not isinstance(each, dict))
            yield from (f"{name} requires {compact(each)}" for name, each in needs)
        else:
            yield f"{keyword}: {compact(value)}"


def _range(part: dict[str, Json], keyword: str) -> str:
    low_keyword, high_keyword, unit = next(each for each in _RANGES if keyword in each[:2])
    low, high = part.get(low_keyword), part.get(high_keyword)
    if is_number(low) and is_number(high):
        words, last = f"exactly {low!s}" if low == high else f"{low!s} to {high!s}", high
    elif unit:
        words, last = f"at {'least' if keyword == low_keyword else 'most'} {part[keyword]!s}", part[keyword]
    else:
        return f"{keyword} {part[keyword]!s}"
    return f"{words} {unit}{'' if last == 1 else 's'}" if unit else words
