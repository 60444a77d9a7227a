"""A schema's `$defs` and `definitions`, and which of them its parameters lead to."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from inspector.surface.jsontext import Json, as_object
from inspector.surface.schema import DEFINITIONS, REFERENCE_KEYWORDS, References, subschemas


class Definition(NamedTuple):
    keyword: str
    name: str
    schema: Json


class Definitions:
    """Those at the top of one schema. A reference to a part of a definition uses the whole of it."""

    def __init__(self, root: Json) -> None:
        self._root = root
        self._references = References(root)
        self.all = [
            Definition(keyword, name, schema)
            for keyword in DEFINITIONS
            for name, schema in as_object(as_object(root).get(keyword)).items()
        ]
        self._holder = {id(part): at for at, each in enumerate(self.all) for part in _parts(each.schema)}
        self._named: dict[str, list[int]] = {}
        for at, each in enumerate(self.all):
            self._named.setdefault(each.name, []).append(at)
        self._leads_to = [self._referred_to([each.schema]) for each in self.all]

    def used_by(self, schema: Json) -> list[Definition]:
        """Directly or through others. `schema` is a part of the root, such as one parameter."""
        return [self.all[at] for at in sorted(self._reached([schema]))]

    def unused(self) -> list[Definition]:
        if not self.all:
            return []
        body = [each for path, each in subschemas(self._root) if path[0] not in DEFINITIONS]
        own = {key: value for key, value in self._root.items() if key in REFERENCE_KEYWORDS}
        used = self._reached([own, *body])
        return [each for at, each in enumerate(self.all) if at not in used]

    def _reached(self, schemas: Iterable[Json]) -> set[int]:
        reached = self._referred_to(schemas) if self.all else set()
        waiting = list(reached)
        while waiting:
            further = self._leads_to[waiting.pop()] - reached
            reached |= further
            waiting += further
        return reached

    def _referred_to(self, schemas: Iterable[Json]) -> set[int]:
        found: set[int] = set()
        for part in (part for schema in schemas for part in _parts(schema)):
            for keyword in REFERENCE_KEYWORDS:
                if not isinstance(reference := part.get(keyword), str):
                    continue
                target = self._references.resolve(reference, part)
                if isinstance(target, bool):  # Every `true` is one object, so only its name tells which.
                    found.update(self._named.get(reference.rpartition("/")[2], ()))
                elif id(target) in self._holder:
                    found.add(self._holder[id(target)])
        return found


def _parts(schema: Json) -> Iterator[dict[str, Json]]:
    waiting = [schema]
    while waiting:
        if isinstance(part := waiting.pop(), dict):
            yield part
            waiting += (each for _, each in subschemas(part))
