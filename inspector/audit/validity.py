"""Where a schema breaks its meta-schema. The schema is only ever data here, so it can cause no fetch."""

import json
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

import jsonschema_rs

from inspector.audit.subjects import Node, Schema
from inspector.surface.jsontext import Json, compact
from inspector.surface.schema import Path, subschemas

_META_SCHEMAS: dict[str, tuple[Any, str]] = {
    "2020-12": (jsonschema_rs.Draft202012Validator, "https://json-schema.org/draft/2020-12/schema"),
    "2019-09": (jsonschema_rs.Draft201909Validator, "https://json-schema.org/draft/2019-09/schema"),
    "draft-07": (jsonschema_rs.Draft7Validator, "http://json-schema.org/draft-07/schema"),
    "draft-06": (jsonschema_rs.Draft6Validator, "http://json-schema.org/draft-06/schema"),
    "draft-04": (jsonschema_rs.Draft4Validator, "http://json-schema.org/draft-04/schema"),
}
_LONGEST_INT = 18


def breaches(schema: Schema) -> Iterator[tuple[Node, Path, Json]]:
    """Each subschema at fault, the way from it to the wrong value, and that value."""
    if schema.dialect is None or _is_valid(schema.root.keywords, schema.dialect):
        return
    # One subschema at a time, as an error about the whole would only say that no alternative fits.
    for node in schema.nodes:
        alone = _without_subschemas(node.keywords)
        if not _is_valid(alone, schema.dialect):
            errors = _validator(schema.dialect).iter_errors(_readable(alone))
            found = {tuple(error.instance_path): error.instance for error in errors}
            yield from ((node, path, wrong) for path, wrong in found.items())


@cache
def _validator(dialect: str) -> Any:
    validator, address = _META_SCHEMAS[dialect]  # The library has these built in.
    return validator({"$ref": address}, validate_formats=False, registry=jsonschema_rs.Registry([]))


def _is_valid(schema: Json, dialect: str) -> bool:
    try:
        return bool(_validator(dialect).is_valid(schema))
    except ValueError:
        return bool(_validator(dialect).is_valid(_readable(schema)))


def _readable(schema: Json) -> Json:
    """Without what the library cannot take: lone surrogates, and numbers kept as they were spelled."""
    text = compact(schema).encode(errors="xmlcharrefreplace")
    return json.loads(text, parse_float=_finite, parse_int=lambda each: int(each[:_LONGEST_INT]))


def _finite(spelling: str) -> float:
    return max(-sys.float_info.max, min(float(spelling), sys.float_info.max))


def _without_subschemas(keywords: dict[str, Json]) -> dict[str, Json]:
    alone: dict[Any, Json] = dict(keywords)
    for (keyword, *member), each in subschemas(keywords):
        if not isinstance(each, dict):
            continue
        if not member:
            alone[keyword] = {}
            continue
        if alone[keyword] is keywords[str(keyword)]:
            alone[keyword] = alone[keyword].copy()
        alone[keyword][member[0]] = {}
    return alone
