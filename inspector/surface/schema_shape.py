"""What one value must look like, once `$ref`, `allOf` and nullable forms are taken together."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from inspector.surface.jsontext import Json, as_array, as_object, as_text, compact, is_number
from inspector.surface.schema import REFERENCE_KEYWORDS, References

NULL = {"type": "null"}

_NOTHING: Json = {"not": {}}
"""How zod-to-json-schema writes the `undefined` of an optional value."""
_UNIONS = ("anyOf", "oneOf")
_BRING_IN = frozenset({*REFERENCE_KEYWORDS, "allOf", "nullable", *_UNIONS})
_OF_A_CONSTANT = frozenset({"const", "type", "title", "description", "deprecated"})
_IMPLIED_TYPES = {"properties": "object", "items": "array", "prefixItems": "array"}
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", dict: "object", list: "array"}
_NAMED_BRANCHES = 5
_NAMED_LEVELS = 3


class Shape:
    """Reads only as far as the value itself: its members stay unread, however they multiply."""

    def __init__(self, schemas: Iterable[Json], references: References) -> None:
        self.references = references
        self.parts: list[dict[str, Json]] = []
        """Every schema that the value must match, each once, the outermost first."""
        self.unions: list[tuple[str, list[Json]]] = []
        self.faults: list[str] = []
        self.name = ""
        """The last word of the first reference, such as `Line`."""
        self.nullable = False
        self.impossible = False
        self.keywords: dict[str, list[Json]] = {}
        """Each keyword's value in every part that has it."""
        seen: set[int] = set()
        stack = list(schemas)[::-1]
        while stack:
            schema = stack.pop()
            if not isinstance(schema, dict | bool):
                self.faults.append(f"not a schema: {compact(schema)}")
            elif isinstance(schema, bool):
                self.impossible |= not schema
            elif id(schema) not in seen:
                seen.add(id(schema))
                self.parts.append(schema)
                for keyword, value in schema.items():
                    self.keywords.setdefault(keyword, []).append(value)
                if not _BRING_IN.isdisjoint(schema):
                    stack += reversed(list(self._also(schema)))

    def _also(self, schema: dict[str, Json]) -> Iterator[Json]:
        """The other schemas that this one brings in."""
        for keyword in REFERENCE_KEYWORDS:
            if isinstance(reference := schema.get(keyword), str):
                target = self.references.resolve(reference, schema)
                if target is None:
                    local = self.references.is_local(reference, schema)
                    self.faults.append(f"{reference} {'points at nothing' if local else 'is not fetched'}")
                else:
                    self.name = self.name or _definition_name(reference)
                    yield self.references.past_aliases(target) if self.name else target
        yield from as_array(schema.get("allOf"))
        self.nullable |= schema.get("nullable") is True
        for keyword in _UNIONS:
            if not (branches := as_array(schema.get(keyword))):
                continue
            others = [branch for branch in branches if branch not in (NULL, _NOTHING)]
            if len(others) == 1:
                self.nullable |= NULL in branches and "null" in (_declared_types(schema) or ["null"])
                yield others[0]
            else:
                self.unions.append((keyword, branches))

    def each(self, keyword: str) -> list[Json]:
        return self.keywords.get(keyword, [])

    def inner(self, *schemas: Json) -> "Shape":
        return Shape(schemas, self.references)

    @cached_property
    def properties(self) -> dict[str, list[Json]]:
        merged: dict[str, list[Json]] = {}
        for properties in self.each("properties"):
            for name, schema in as_object(properties).items():
                merged.setdefault(name, []).append(schema)
        return merged

    @cached_property
    def required(self) -> dict[str, None]:
        """An ordered set."""
        names = (name for listed in self.each("required") for name in as_array(listed))
        return dict.fromkeys(name for name in names if isinstance(name, str))

    @cached_property
    def allowed(self) -> list[Json] | None:
        """The only values that will do, if they are listed."""
        lists = [[value] for value in self.each("const")]
        lists += [values for values in self.each("enum") if isinstance(values, list)]
        lists += filter(None, (constants(branches) for _, branches in self.unions))
        for other in lists[1:]:
            spellings = set(map(compact, other))
            lists[0] = [value for value in lists[0] if compact(value) in spellings]
        return lists[0] if lists else None

    @property
    def positions(self) -> list[Json]:
        """A tuple's schemas, in either dialect's spelling."""
        return next((each for each in self.each("prefixItems") + self.each("items") if as_array(each)), [])

    @cached_property
    def items(self) -> "Shape | None":
        """The shape of an array's items; in a tuple, of those past its positions."""
        schemas = self.each("items") + (self.each("additionalItems") if self.positions else [])
        schemas = [each for each in schemas if not isinstance(each, list)]
        return self.inner(*schemas) if schemas else None

    @cached_property
    def values(self) -> "Shape | None":
        """The shape of the properties that are not named, if a schema describes them."""
        schemas = [each for each in self.each("additionalProperties") if as_object(each)]
        return self.inner(*schemas) if schemas else None

    @cached_property
    def types(self) -> list[str]:
        """The JSON types that every part allows. Empty if nothing says."""
        declared = [types for part in self.parts if (types := _declared_types(part))]
        if not declared:
            implied = [name for keyword, name in _IMPLIED_TYPES.items() if self.each(keyword)]
            return list(dict.fromkeys(map(_json_type, self.allowed) if self.allowed else implied))
        names = list(dict.fromkeys(name for types in declared for name in types))
        for types in declared:
            fitting = {*types, "integer"} if "number" in types else {*types}
            names = [name for name in names if name in fitting]
        if self.allowed and None not in self.allowed:
            names = [name for name in names if name != "null"]
        return names or ["never"]

    def type_names(self, levels: int = _NAMED_LEVELS) -> list[str]:
        """The alternatives as people say them, such as `array of Line` and `null`."""
        if self.impossible:
            return ["never"]
        names = [self._type_name(name, levels) for name in self.types]
        if not names and self.unions:
            branches = self.unions[0][1]
            named = branches[:_NAMED_BRANCHES] if levels and not self.name else []
            names = [name for each in named for name in self.inner(each).type_names(levels - 1)]
            names += [self.name or "…"] if len(named) < len(branches) else []
        names = names or ["unknown" if self.faults else "any"]
        return list(dict.fromkeys([*names, "null"] if self.nullable else names))

    def _type_name(self, name: str, levels: int) -> str:
        if name == "object" and self.name:
            return self.name
        if name == "object" and self.values and not self.properties and levels:
            return f"map of {self.values._as_member(levels)}"
        if name == "array" and self.positions:
            return "tuple"
        if name == "array" and self.items and levels:
            return f"array of {self.items._as_member(levels)}"
        return name

    def _as_member(self, levels: int) -> str:
        names = self.type_names(levels - 1)
        return names[0] if len(names) == 1 else f"({' | '.join(names)})"


def constants(branches: list[Json]) -> list[Json]:
    """The values of a union that only spells out an enum, as one with titles must. Otherwise none."""
    if all(
        each == NULL or ("const" in as_object(each) and each.keys() <= _OF_A_CONSTANT) for each in branches
    ):
        return [each.get("const") for each in branches]
    return []


def _declared_types(schema: dict[str, Json]) -> list[str]:
    declared = schema.get("type")
    return list(filter(None, map(as_text, declared if isinstance(declared, list) else [declared])))


def _json_type(value: Json) -> str:
    return _JSON_TYPES.get(type(value), "number" if is_number(value) else "null")


def _definition_name(reference: str) -> str:
    """Nothing for a pointer to the root or to another parameter, whose last word names no type."""
    *path, last = reference.lstrip("#").split("/")
    return last if not path or path[-1] in ("$defs", "definitions", "schemas") else ""
