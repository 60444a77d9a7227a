"""Two schemas, parameter by parameter and through `$ref`."""

from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from inspector.history.changes import Change, Edit, Path
from inspector.history.equality import canonical, fingerprint, in_order, matched, same
from inspector.history.fields import ABSENT, value_change
from inspector.history.places import Place
from inspector.history.strictness import (
    NULL,
    Effect,
    accepted_types,
    accepted_values,
    alternatives,
    effect,
    is_union,
    keyword_effect,
)
from inspector.surface.jsontext import Json, as_object, compact
from inspector.surface.parameters import Parameter
from inspector.surface.schema import COMBINATORS, REFERENCE_KEYWORDS, References, is_schema, subschemas
from inspector.surface.schema_shape import Shape

_DEFINITIONS = ("$defs", "definitions")
_NOTES = frozenset({"description", "title", "default", "examples", "deprecated", "$comment"})
_WRAPPING = _NOTES.union(COMBINATORS, REFERENCE_KEYWORDS)
_NOT_MEMBERS = frozenset({"properties", *COMBINATORS, *_DEFINITIONS})
_OTHER_KEYS = (("additionalProperties",), ("unevaluatedProperties",))
# Work is counted in keywords and members read, and allowed in proportion to the schemas' bytes.
_BYTES_PER_REPEATED_STEP = 8
_SPARE_STEPS = 1_000


class _Pair(NamedTuple):
    place: Place
    old: Shape
    new: Shape


def schema_changes(field: str, old: Json, new: Json) -> Iterator[Change]:
    """`field` is `inputSchema` or `outputSchema`. Nothing only if they differ in no more than order."""
    root = Place.root(field)
    if not (isinstance(old, dict) and isinstance(new, dict)):
        breaking = isinstance(old if root.is_output else new, dict) and (
            root.is_output or bool(new.get("required"))
        )
        yield value_change((field,), root.topic, "", old, new, breaking=breaking)
        return
    before, after = in_order(old), in_order(new)
    if same(before, after):
        return
    walk = _Walk(before, after)
    changes = list(walk.changes(root))
    yield from changes
    if walk.gave_up or not changes:
        predicate = "is too intricate to follow" if walk.gave_up else "is written differently"
        yield replace(root.change(predicate), breaking=walk.gave_up, old=compact(old), new=compact(new))


class _Walk:
    """Breadth first. A shared definition is told at each use, or only at its first if uses multiply."""

    def __init__(self, old: Json, new: Json) -> None:
        self.gave_up = False
        self._old, self._new = Shape([old], References(old)), Shape([new], References(new))
        self._size = len(fingerprint(old)) + len(fingerprint(new))
        self._steps = 0
        self._queue: deque[tuple[Place, list[Json], list[Json]]] = deque()
        self._seen: set[Hashable] = set()
        self._reached: set[int] = set()
        self._definitions: dict[int, _Pair] = {}

    def changes(self, root: Place) -> Iterator[Change]:
        yield from self._pair(_Pair(root, self._old, self._new))
        while self._queue or self._definitions:
            if self._steps > self._size + _SPARE_STEPS:
                self.gave_up = True
                return
            if self._queue:
                place, olds, news = self._queue.popleft()
                found = self._pair(_Pair(place, self._old.inner(*olds), self._new.inner(*news)))
            else:
                found = self._unused_definitions(self._definitions.popitem()[1])
            for change in found:
                self._steps += len(change.path)
                yield change

    def _follow(self, place: Place, olds: list[Json], news: list[Json]) -> None:
        self._steps += 1
        mark = fingerprint(olds)
        if mark != fingerprint(news) or any(keyword.encode() in mark for keyword in REFERENCE_KEYWORDS):
            self._queue.append((place, olds, news))

    def _pair(self, pair: _Pair) -> Iterator[Change]:
        place, old, new = pair
        parts = old.parts + new.parts
        self._reached.update(map(id, parts))
        self._steps += len(parts)
        place.identity = (_identity(old), _identity(new), place.harm)
        if place.identity in self._seen and not self._may_repeat(place):
            # What it refers to has been told. The notes beside the reference are its own.
            own = (shape.parts[:1] if shape.parts and _wraps(shape.parts[0]) else [] for shape in (old, new))
            yield from _keywords(pair, *own)
            return
        self._seen.add(place.identity)
        olds, news = alternatives(old), alternatives(new)
        self._steps += sum(map(_weight, olds + news))
        if holder := next((part for part in parts if not part.keys().isdisjoint(_DEFINITIONS)), None):
            self._definitions.setdefault(id(holder), pair)
        yield from _types(pair, olds, news)
        listed = accepted_values(olds), accepted_values(news)
        yield from _values(place, *listed)
        if is_union(old) != is_union(new) and not (old.unions and new.unions):
            pair, others = _against_nearest_option(pair, harmless=None not in listed)
            yield from others
        yield from _keywords(pair, pair.old.parts, pair.new.parts)
        yield from self._properties(pair)
        yield from self._members(pair)
        yield from self._unions(pair)

    def _may_repeat(self, place: Place) -> bool:
        if self._steps > self._size // _BYTES_PER_REPEATED_STEP:
            return False
        self._steps += place.depth
        return all(outer.identity != place.identity for outer in place.outer())

    def _properties(self, pair: _Pair) -> Iterator[Change]:
        parent, old, new = pair
        for name in new.properties | old.properties | new.required | old.required:
            place = parent.named(name)
            before, after = old.properties.get(name), new.properties.get(name)
            was_required, is_required = name in old.required, name in new.required
            if after and not before:
                predicate = "was added, and is required" if is_required else "was added"
                added = place.change(predicate, effect(is_required > was_required, False), Edit.ADDED)
                yield replace(added, new=compact(_one(after)))
            elif before and not after:
                yield place.change("was removed", Effect.BOTH, Edit.REMOVED)
            elif was_required != is_required:
                predicate = "is now required" if is_required else "is no longer required"
                yield place.change(predicate, effect(is_required, was_required))
            if before and after:
                self._follow(place, before, after)

    def _members(self, pair: _Pair) -> Iterator[Change]:
        """The other schemas inside: items, unnamed keys and conditions."""
        parent, olds, news = pair.place, _members(pair.old), _members(pair.new)
        for step in news | olds:
            before, after = olds.get(step, []), news.get(step, [])
            was_closed, is_closed = (any(each is False for each in side) for side in (before, after))
            if step in _OTHER_KEYS and was_closed != is_closed:
                # Like a new field, another key in a result harms no caller.
                predicate = "no longer allows other keys" if is_closed else "now allows other keys"
                yield parent.change(predicate, effect(is_closed, False), step=step)
                told = [each for each in before + after if each and each is not True]
                yield from [parent.keyword(step, _one(before), _one(after), Effect.NONE)] if told else []
            elif before and after:
                self._follow(parent.member(step), before, after)
            else:
                idle = step[0] != "not" and _one(before or after) in (True, {})
                idle |= step == ("propertyNames",) and _one(before or after) == {"type": "string"}
                result = Effect.NONE if idle else effect(after, before)
                yield parent.keyword(step, _one(before), _one(after), result)

    def _unions(self, pair: _Pair) -> Iterator[Change]:
        place, old, new = pair
        pairs, dropped, gained = matched(old.unions, new.unions, lambda union: union[0], lambda _: None)
        for keyword, branches in dropped:
            yield place.keyword((keyword,), branches, ABSENT, Effect.WIDENS)
        for keyword, branches in gained:
            yield place.keyword((keyword,), ABSENT, branches, Effect.NARROWS)
        for (was, before), (keyword, after) in pairs:
            olds, news = _options(old, before), _options(new, after)
            if was != keyword:
                overlap = len({(each.tag, each.types) for each in news}) < len(news)
                result = effect(overlap and keyword == "oneOf", overlap and was == "oneOf")
                yield place.change(f"now uses {keyword} (was {was})", result, step=(keyword,))
            twins, removed, added = matched(olds, news, *_LIKENESSES)
            yield from (_option(place, was, each, Edit.REMOVED, Effect.NARROWS) for each in removed)
            yield from (_option(place, keyword, each, Edit.ADDED, Effect.WIDENS) for each in added)
            for one, other in twins:
                self._follow(place.option(keyword, other.at), [one.schema], [other.schema])

    def _unused_definitions(self, pair: _Pair) -> Iterator[Change]:
        """No parameter led to them, but a model reads them all the same."""
        for keyword in _DEFINITIONS:
            olds, news = (
                {name: each for held in shape.each(keyword) for name, each in as_object(held).items()}
                for shape in (pair.old, pair.new)
            )
            for name in news | olds:
                before, after = olds.get(name, ABSENT), news.get(name, ABSENT)
                unread = any(each is not ABSENT and id(each) not in self._reached for each in (before, after))
                if unread and not same(before, after):
                    path = (*pair.place.path, keyword, name)
                    yield value_change(path, "Definition", name, before, after)


def _wraps(part: dict[str, Json]) -> bool:
    return part.keys() <= _WRAPPING


def _identity(shape: Shape) -> Hashable:
    """Equal for the uses of one definition."""
    parts = shape.parts[1:] if shape.parts and _wraps(shape.parts[0]) else shape.parts
    bodies = tuple(id(part) for part in parts if not part.keys() <= set(REFERENCE_KEYWORDS))
    unions = tuple(id(branches) for _, branches in shape.unions)
    return bodies, unions, shape.nullable, shape.impossible, tuple(shape.faults)


def _weight(shape: Shape) -> int:
    values = (value for part in shape.parts for value in part.values())
    return 1 + sum(len(value) if isinstance(value, dict | list) else 1 for value in values)


def _one(values: list[Json]) -> Json:
    """A keyword can appear in several parts of a shape. Mostly it is in one."""
    return values if len(values) > 1 else values[0] if values else ABSENT


def _types(pair: _Pair, olds: list[Shape], news: list[Shape]) -> Iterator[Change]:
    place, old, new = pair
    before, after = accepted_types(olds), accepted_types(news)
    if before != after:
        was, now = (" | ".join(shape.type_names(levels=int(is_union(shape)))) for shape in (old, new))
        yield place.change(
            f"is now {now} (was {was})", effect(before - after, after - before), step=("type",)
        )
    if old.faults != new.faults:
        result = effect(new.faults, old.faults)
        yield place.keyword(("fault",), _one(old.faults), _one(new.faults), result)


def _values(
    place: Place, old: dict[Hashable, Json] | None, new: dict[Hashable, Json] | None
) -> Iterator[Change]:
    def told(words: str, values: Iterable[Json], result: Effect) -> Iterator[Change]:
        if listed := ", ".join(map(compact, values)):
            yield place.change(f"{words} {listed}", result, step=("enum",))

    if old is not None and new is not None:
        yield from told("can no longer be", (old[key] for key in old if key not in new), Effect.NARROWS)
        yield from told("can now also be", (new[key] for key in new if key not in old), Effect.WIDENS)
    elif old:
        yield from told("is no longer limited to", old.values(), Effect.WIDENS)
    elif new:
        yield from told("is now limited to", new.values(), Effect.NARROWS)
    elif old != new:
        predicate = "now allows values" if new is None else "now allows no value"
        yield place.change(predicate, effect(old is None, new is None), step=("enum",))


def _keywords(pair: _Pair, old_parts: list[Json], new_parts: list[Json]) -> Iterator[Change]:
    """Notes, bounds and whatever else holds no schema, unknown and malformed keywords included."""
    olds, news = _plain_keywords(old_parts), _plain_keywords(new_parts)
    for keyword in news | olds:
        before, after = olds.get(keyword, []), news.get(keyword, [])
        if not same(before, after):
            if len(before) == len(after) > 1:
                differing = [both for both in zip(before, after, strict=True) if not same(*both)]
                before, after = map(list, zip(*differing, strict=True))
            result = keyword_effect(keyword, pair.old, pair.new)
            yield pair.place.keyword((keyword,), _one(before), _one(after), result)


def _plain_keywords(parts: list[dict[str, Json]]) -> dict[str, list[Json]]:
    found: dict[str, list[Json]] = {}
    for part in parts:
        for keyword, value in part.items():
            if not _is_structure(keyword, value):
                found.setdefault(keyword, []).append(value)
    return found


def _is_structure(keyword: str, value: Json) -> bool:
    """Whether another step of the comparison tells all of it."""
    if keyword in ("type", "required") and isinstance(value, list):
        return all(isinstance(each, str) for each in value)
    if keyword in _STRUCTURE:
        return isinstance(value, _STRUCTURE[keyword])
    steps = [step for step, _ in subschemas({keyword: value})]
    return bool(steps) and (len(steps[0]) == 1 or len(steps) == len(value))


_STRUCTURE: dict[str, type] = {
    **dict.fromkeys(("type", *REFERENCE_KEYWORDS), str),
    **dict.fromkeys(("enum", *COMBINATORS), list),
    **dict.fromkeys(("properties", *_DEFINITIONS), dict),
    "const": object,
    "nullable": bool,
}


def _members(shape: Shape) -> dict[Path, list[Json]]:
    found: dict[Path, list[Json]] = {}
    for part in shape.parts:
        for step, schema in subschemas({key: part[key] for key in part if key not in _NOT_MEMBERS}):
            # Both dialects' tuples are the same thing.
            is_position = step[0] == "items" and len(step) > 1
            found.setdefault(("prefixItems", step[1]) if is_position else step, []).append(schema)
    return found


class _Option(NamedTuple):
    at: int
    schema: Json
    name: str
    tag: str
    types: frozenset[str]


_LIKENESSES = (
    lambda option: canonical(option.schema),
    lambda option: option.tag or option.name or object(),
    lambda option: option.types - {"integer"} or frozenset({"number"}),
)


def _options(shape: Shape, branches: list[Json]) -> list[_Option]:
    return [_described(shape.inner(each), at, each) for at, each in enumerate(branches) if each != NULL]


def _described(shape: Shape, at: int = 0, schema: Json = None) -> _Option:
    tag = compact(shape.allowed) if shape.allowed and len(shape.allowed) == 1 else Parameter("", shape).tag
    return _Option(at, schema, shape.name, tag, accepted_types([shape]))


def _option(place: Place, keyword: str, option: _Option, edit: Edit, result: Effect) -> Change:
    predicate = "has a new option" if edit is Edit.ADDED else "has lost an option"
    text = compact(option.schema)
    change = place.change(predicate, result, edit, (keyword, option.at))
    return replace(change, new=text) if edit is Edit.ADDED else replace(change, old=text)


def _against_nearest_option(pair: _Pair, harmless: bool) -> tuple[_Pair, list[Change]]:
    """Where only one side is a union, its option that is most like the other side stands in for it."""
    place, old, new = pair
    union, plain = (new, _described(old)) if is_union(new) else (old, _described(new))
    keyword, branches = union.unions[0]
    options = _options(union, branches)
    twins, _, others = matched([plain], options, *_LIKENESSES[1:], lambda _: None)
    nearest = twins[0][1] if twins else plain
    merged = union.inner(*union.parts, nearest.schema if twins else True)
    merged.unions = [each for each in merged.unions if each[1] is not branches]
    edit = Edit.ADDED if union is new else Edit.REMOVED
    changes = []
    for option in others:
        if as_object(option.schema).keys() - {"type", "const"} or not is_schema(option.schema):
            # A type that the plain side had as well is now held to this option.
            shared = option.types & plain.types - nearest.types
            result = Effect.NONE if harmless else effect(shared, not shared)
            changes.append(_option(place, keyword, option, edit, result if union is new else result.opposite))
    return _Pair(place, old, merged) if union is new else _Pair(place, merged, new), changes
