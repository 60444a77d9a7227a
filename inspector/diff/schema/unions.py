"""Which option of a new `anyOf` or `oneOf` is which of the old."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from inspector.diff.changes import Change, Edit
from inspector.diff.equality import canonical, matched
from inspector.diff.fields import ABSENT
from inspector.diff.schema.position import Pair, Position
from inspector.diff.schema.strictness import NOTES, Effect, accepted_types, alternatives, effect, is_union
from inspector.surface.jsontext import Json, as_object, compact
from inspector.surface.parameters import Parameter
from inspector.surface.schema import REFERENCE_KEYWORDS
from inspector.surface.schema_shape import NULL, Shape, constants

PendingPair = tuple[Position, list[Json], list[Json]]
"""The old and the new schemas at one position, which are yet to be compared."""


class _Option(NamedTuple):
    at: int
    schema: Json
    label: str
    """Its tag, or else its definition's name."""
    types: frozenset[str]
    required: frozenset[str]
    traits: frozenset[str]
    """Its properties and the keywords that restrict it, apart from `type`."""


def union_changes(pair: Pair) -> Iterator[Change | PendingPair]:
    """The options that came and went, and those that are on both sides and are yet to be compared."""
    position, old, new = pair
    pairs, dropped, gained = matched(old.unions, new.unions, lambda union: union[0], lambda _: None)
    # A union of constants is an enum: whether it breaks a caller is reported with the allowed values.
    for keyword, branches in dropped:
        yield position.keyword((keyword,), branches, ABSENT, effect(False, not constants(branches)))
    for keyword, branches in gained:
        yield position.keyword((keyword,), ABSENT, branches, effect(not constants(branches), False))
    for (was, before), (keyword, after) in pairs:
        olds, news = _options(old, before), _options(new, after)
        matches, removed, added = matched(
            olds,
            news,
            lambda option: canonical(option.schema),
            lambda option: option.label or object(),
            lambda option: (option.types, option.required, option.traits),
            lambda option: (option.types, option.required) if option.required else object(),
            lambda option: option.types | {"number"} if "integer" in option.types else option.types,
        )
        if was != keyword:
            overlap = len({(each.label, each.types) for each in news}) < len(news) or _has_overlap(news)
            result = effect(overlap and keyword == "oneOf", overlap and was == "oneOf")
            yield position.change(f"now uses {keyword} (was {was})", result, step=(keyword,))
        # What matches two options of a `oneOf` is refused.
        clash = keyword == "oneOf" and _has_overlap(news) and not _has_overlap(olds)
        yield from (_option_change(position, was, each, Edit.REMOVED, Effect.NARROWS) for each in removed)
        yield from (
            _option_change(position, keyword, each, Edit.ADDED, effect(clash, True)) for each in added
        )
        yield from (
            (position.option(keyword, other.at), [one.schema], [other.schema]) for one, other in matches
        )


def _has_overlap(options: list[_Option]) -> bool:
    """Whether one takes every value of a type that another takes too."""
    takers = Counter(name for option in options for name in option.types)
    return any(takers[name] > 1 for option in options if not option.traits for name in option.types)


def has_one_sided_union(pair: Pair) -> bool:
    return (is_union(pair.old) and not pair.new.unions) or (is_union(pair.new) and not pair.old.unions)


def with_nearest_option(pair: Pair, are_listed: bool) -> tuple[Pair, list[Change]]:
    """For a union on one side only, its option that is most like the other side stands in.

    If both sides' values `are_listed`, comparing those finds every break, so the other options report none.
    """
    position, old, new = pair
    union, plain = (new, _option(old)) if new.unions else (old, _option(new))
    (keyword, branches), *others = union.unions
    options = _options(union, branches)
    nearest = max(
        options,
        key=lambda each: (
            bool(each.label) and each.label == plain.label,
            len(each.types & plain.types),
            -len(each.traits ^ plain.traits),
        ),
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
            is_covered = are_listed or (not nearest.traits and option.types <= nearest.types)
            result = Effect.NONE if is_covered else effect(shared, option.types - shared)
            changes.append(
                _option_change(position, keyword, option, edit, result if union is new else result.opposite)
            )
    return Pair(position, old, merged) if union is new else Pair(position, merged, new), changes


def _options(shape: Shape, branches: list[Json]) -> list[_Option]:
    """Null counts as a type, not as an option."""
    return [_option(shape.inner(each), at, each) for at, each in enumerate(branches) if each != NULL]


def _option(shape: Shape, at: int = 0, schema: Json = None) -> _Option:
    tag = compact(shape.allowed) if shape.allowed and len(shape.allowed) == 1 else Parameter("", shape).tag
    keywords = shape.keywords.keys() - NOTES - {"type", *REFERENCE_KEYWORDS}
    traits = frozenset({*keywords, *(f".{name}" for name in shape.properties)})
    types = accepted_types(alternatives(shape))
    return _Option(at, schema, tag or shape.name, types, frozenset(shape.required), traits)


def _option_change(position: Position, keyword: str, option: _Option, edit: Edit, result: Effect) -> Change:
    text, step = compact(option.schema), (keyword, option.at)
    if edit is Edit.ADDED:
        return replace(position.change("has a new option", result, edit, step), new=text)
    return replace(position.change("has lost an option", result, edit, step), old=text)
