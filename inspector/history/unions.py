"""Which option of a new `anyOf` or `oneOf` is which of the old."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from inspector.history.changes import Change, Edit
from inspector.history.equality import canonical, matched
from inspector.history.fields import ABSENT
from inspector.history.places import Pair, Place
from inspector.history.strictness import Effect, accepted_types, alternatives, effect, is_union
from inspector.surface.jsontext import Json, as_object, compact
from inspector.surface.parameters import Parameter
from inspector.surface.schema_shape import Shape

Twins = tuple[Place, list[Json], list[Json]]


class _Option(NamedTuple):
    at: int
    schema: Json
    label: str
    """Its tag, or else its definition's name."""
    types: frozenset[str]


def union_changes(pair: Pair) -> Iterator[Change | Twins]:
    """The options that came and went, and those that are on both sides and are yet to be compared."""
    place, old, new = pair
    pairs, dropped, gained = matched(old.unions, new.unions, lambda union: union[0], lambda _: None)
    for keyword, branches in dropped:
        yield place.keyword((keyword,), branches, ABSENT, Effect.WIDENS)
    for keyword, branches in gained:
        yield place.keyword((keyword,), ABSENT, branches, Effect.NARROWS)
    for (was, before), (keyword, after) in pairs:
        olds, news = _options(old, before), _options(new, after)
        if was != keyword:
            overlap = len({(each.label, each.types) for each in news}) < len(news)
            result = effect(overlap and keyword == "oneOf", overlap and was == "oneOf")
            yield place.change(f"now uses {keyword} (was {was})", result, step=(keyword,))
        twins, removed, added = matched(
            olds,
            news,
            lambda option: canonical(option.schema),
            lambda option: option.label or object(),
            lambda option: option.types | {"number"} if "integer" in option.types else option.types,
        )
        yield from (_whole(place, was, each, Edit.REMOVED, Effect.NARROWS) for each in removed)
        yield from (_whole(place, keyword, each, Edit.ADDED, Effect.WIDENS) for each in added)
        yield from ((place.option(keyword, other.at), [one.schema], [other.schema]) for one, other in twins)


def is_lopsided(pair: Pair) -> bool:
    return (is_union(pair.old) and not pair.new.unions) or (is_union(pair.new) and not pair.old.unions)


def levelled(pair: Pair, are_listed: bool) -> tuple[Pair, list[Change]]:
    """For a union on one side only, its option that is most like the other side stands in.

    If both sides' values `are_listed`, those tell all that the other options could break.
    """
    place, old, new = pair
    union, plain = (new, _option(old)) if new.unions else (old, _option(new))
    (keyword, branches), *others = union.unions
    options = _options(union, branches)
    nearest = max(
        options,
        key=lambda each: (bool(each.label) and each.label == plain.label, len(each.types & plain.types)),
        default=plain._replace(schema=True),
    )
    merged = union.inner(*union.parts, nearest.schema)
    merged.unions = others + merged.unions[len(union.inner(*union.parts).unions) :]
    edit = Edit.ADDED if union is new else Edit.REMOVED
    told_already = {"type", "const", "enum"} if are_listed else {"type"}
    changes = []
    for option in options:
        overlaps = not are_listed and option.types & nearest.types - {"null"}
        if option is not nearest and (overlaps or not as_object(option.schema).keys() <= told_already):
            # A type that the plain side has as well is held to this option.
            shared = option.types & plain.types - nearest.types
            result = Effect.NONE if are_listed else effect(shared, option.types - shared)
            changes.append(_whole(place, keyword, option, edit, result if union is new else result.opposite))
    return Pair(place, old, merged) if union is new else Pair(place, merged, new), changes


def _options(shape: Shape, branches: list[Json]) -> list[_Option]:
    """Null counts as a type, not as an option."""
    return [
        _option(shape.inner(each), at, each) for at, each in enumerate(branches) if each != {"type": "null"}
    ]


def _option(shape: Shape, at: int = 0, schema: Json = None) -> _Option:
    tag = compact(shape.allowed) if shape.allowed and len(shape.allowed) == 1 else Parameter("", shape).tag
    return _Option(at, schema, tag or shape.name, accepted_types(alternatives(shape)))


def _whole(place: Place, keyword: str, option: _Option, edit: Edit, result: Effect) -> Change:
    text, step = compact(option.schema), (keyword, option.at)
    if edit is Edit.ADDED:
        return replace(place.change("has a new option", result, edit, step), new=text)
    return replace(place.change("has lost an option", result, edit, step), old=text)
