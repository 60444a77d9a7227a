"""Seeded schemas that no generator would write: malformed, recursive, deep and exponential."""

import random

KEYWORDS = (
    *(
        "type",
        "properties",
        "items",
        "prefixItems",
        "additionalProperties",
        "anyOf",
        "oneOf",
        "allOf",
        "$ref",
    ),
    *(
        "$defs",
        "definitions",
        "enum",
        "const",
        "required",
        "description",
        "minItems",
        "not",
        "$id",
        "default",
    ),
)
LEAVES = (
    *(None, True, False, 0, -1, 1.5, 2**70, "", "é\n", "object", "array", "string", ["object", "array"]),
    *("#", "#/$defs/a", "#/properties/a", "#/anyOf/0", "#/%", [], {}, ["a"]),
)


def malformed(seed):
    chance = random.Random(seed)

    def schema(depth):
        return {keyword: value(depth - 1) for keyword in chance.sample(KEYWORDS, chance.randint(0, 4))}

    def value(depth):
        shape = chance.randrange(4) if depth else 0
        if shape == 1:
            return [schema(depth) for _ in range(chance.randint(1, 2))]
        if shape == 2:
            return {"a": schema(depth)}
        return schema(depth) if shape else chance.choice(LEAVES)

    return schema(4)


def nested(levels, wrap, innermost):
    for _ in range(levels):
        innermost = wrap(innermost)
    return innermost


def chain(links, link):
    """Each definition is `link` around a reference to the next."""
    definitions = {f"d{at}": link({"$ref": f"#/$defs/d{at + 1}"}) for at in range(links)}
    return {"type": "object", "properties": {"a": {"$ref": "#/$defs/d0"}}, "$defs": definitions}


def explosive():
    return [
        chain(40, lambda inner: {"type": "object", "properties": {"l": inner, "r": inner}}),
        chain(32, lambda inner: nested(55, lambda each: {"allOf": [each]}, inner)),
        chain(32, lambda inner: nested(110, lambda each: {"items": each}, inner)),
        nested(55, lambda inner: {"type": ["object"] * 50, "properties": {"a": inner}}, {}),
        nested(120, lambda inner: {"not": inner, "description": '"'}, {}),
        nested(120, lambda inner: {"items": inner, "pattern": '"', "default": '"'}, {}),
        {"anyOf": [{"$ref": "#"}] * 200},
    ]
