"""Whether a new schema lets fewer values through than the old one, or more."""

import math
from collections.abc import Hashable
from enum import Flag, auto
from fractions import Fraction

from inspector.diff.equality import canonical
from inspector.surface.jsontext import Json, as_array, is_number
from inspector.surface.schema_facts import is_generated_bound
from inspector.surface.schema_shape import Shape


class Shift(Flag):
    """Which way an edit moves the set of values that a schema accepts."""

    NONE = 0
    NARROWS = auto()
    WIDENS = auto()
    BOTH = NARROWS | WIDENS

    @property
    def opposite(self) -> "Shift":
        return shift(Shift.WIDENS in self, Shift.NARROWS in self)


NOTES = frozenset({"description", "title", "default", "examples", "deprecated", "$comment"})
"""The keywords that restrict nothing."""

_ANY_TYPE = frozenset({"string", "number", "integer", "boolean", "object", "array", "null"})
_COUNTED = ("Length", "Items", "Properties", "Contains")
_BOUNDS = {
    **dict.fromkeys(("minimum", "exclusiveMinimum"), ("minimum", "exclusiveMinimum")),
    **dict.fromkeys(("maximum", "exclusiveMaximum"), ("maximum", "exclusiveMaximum")),
    **{f"{end}{unit}": (f"{end}{unit}",) for end in ("min", "max") for unit in _COUNTED},
}
_RESTRICTIONS = frozenset(
    {"pattern", "format", "multipleOf", "uniqueItems", "contentEncoding", "contentMediaType"}
    | {"dependentRequired", "dependencies"}
)


def shift(narrows: object, widens: object) -> Shift:
    return (Shift.NARROWS if narrows else Shift.NONE) | (Shift.WIDENS if widens else Shift.NONE)


def keyword_shift(keyword: str, old: Shape, new: Shape) -> Shift:
    """Of a keyword that holds no schema. One that is unknown restricts nothing."""
    if keyword in _BOUNDS:
        before, after = _tightness(keyword, old), _tightness(keyword, new)
        return shift(after > before, after < before)
    if keyword not in _RESTRICTIONS:
        return Shift.NONE
    were, are = (_restrictions(keyword, shape) for shape in (old, new))
    if keyword == "multipleOf":
        return shift(_has_new_divisor(were, are), _has_new_divisor(are, were))
    return shift(are - were, were - are)


def _restrictions(keyword: str, shape: Shape) -> set[Hashable]:
    found: set[Hashable] = set()
    for value in filter(None, shape.each(keyword)):
        if isinstance(value, dict):  # Each name that a key needs is a restriction of its own.
            found |= {(key, meaning(each)) for key in value for each in as_array(value[key]) or [value[key]]}
        else:
            found.add(meaning(value))
    return found


def _has_new_divisor(were: set[Json], are: set[Json]) -> bool:
    """A multiple of 10 is one of 5 already."""
    if not all(is_number(each) and 0 < each < math.inf for each in were | are):
        return bool(are - were)
    return any(all(Fraction(str(old)) % Fraction(str(new)) for old in were) for new in are)


def meaning(value: Json) -> Hashable:
    """Equal for values that a validator takes for equal, such as `1` and `1.0`."""
    return _plain(value) if is_number(value) else canonical(value)


def alternatives(shape: Shape) -> list[Shape]:
    """The shape and, where it leaves the type to a union, the branches of that, however deep."""
    found, seen = [shape], set()
    for each in found:
        if is_union(each) and id(branches := each.unions[0][1]) not in seen:
            seen.add(id(branches))
            found += map(shape.inner, branches)
    return found


def is_union(shape: Shape) -> bool:
    return bool(shape.unions) and not shape.types


def accepted_types(shapes: list[Shape]) -> frozenset[str]:
    """Of `alternatives`."""
    types = {"null"} if any(shape.nullable for shape in shapes) else set()
    for shape in shapes:
        if not (shape.impossible or is_union(shape)):
            types |= _own_types(shape)
    return frozenset(types)


def is_untyped(shape: Shape) -> bool:
    """`items` or `properties` suggest a type to a reader, but a validator lets every other type through."""
    return not shape.types or not ("type" in shape.keywords or shape.allowed)


def type_of(value: Json) -> str:
    if is_number(value):
        return "number" if _plain(value) % 1 else "integer"
    return {str: "string", bool: "boolean", dict: "object", list: "array"}.get(type(value), "null")


def _own_types(shape: Shape) -> set[str]:
    types = set(_ANY_TYPE if is_untyped(shape) else shape.types) - {"never"}
    if "number" in types:
        types.add("integer")
        if shape.allowed and not any(_plain(each) % 1 for each in shape.allowed if is_number(each)):
            types.remove("number")
    return types


def accepted_values(shapes: list[Shape]) -> dict[Hashable, Json] | None:
    """Of `alternatives`, by `meaning`. None unless they list their values."""
    lists = [shape.allowed for shape in shapes if not is_union(shape) and shape.types != ["null"]]
    if not lists or None in lists:
        return None
    if any(shape.nullable or shape.types == ["null"] for shape in shapes):
        lists.append([None])
    accepted = {meaning(value): value for values in lists for value in values or ()}
    is_exclusive = any(is_union(shape) and shape.unions[0][0] == "oneOf" for shape in shapes)
    if is_exclusive and len(accepted) < sum(len(values or ()) for values in lists):
        return None  # A value that is listed twice may be refused for that.
    return accepted


def _tightness(keyword: str, shape: Shape) -> tuple[float, bool]:
    """Greater for a stricter bound, whichever end it is and whichever keyword sets it."""
    is_lower = "min" in keyword.lower()
    bounds = [(0 if keyword in ("minLength", "minItems", "minProperties") else -math.inf, False)]
    for part in shape.parts:
        for name in _BOUNDS[keyword]:
            if is_number(part.get(name)) and not is_generated_bound(name, part[name]):
                bound = _plain(part[name])
                # Draft 4 makes a bound exclusive with a flag beside it.
                exclusive = name.startswith("exclusive") or part.get(_BOUNDS[keyword][-1]) is True
                bound = bound if is_lower else -bound
                if exclusive and type(bound) is int and set(shape.types) - {"null"} == {"integer"}:
                    bound, exclusive = bound + 1, False
                bounds.append((bound, exclusive))
    return max(bounds)


def _plain(number: Json) -> float:
    return number if type(number) is int else float(number)
