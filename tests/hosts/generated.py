"""Seeded surfaces of random tools, which mix the keywords that SDKs write in ways nobody planned."""

import random

from tests.hosts.made_up import surface

TOOLS_IN_A_SURFACE = 100
WORDS = (
    "order",
    "parcel",
    "Route",
    "depot",
    "label",
    "weight",
    "street",
    "note",
    "page",
    "owner",
    "zone",
    "état",
)
PARAMETERS = (
    "id",
    "name",
    "type",
    "items",
    "limit",
    "pageSize",
    "from_date",
    "tag-list",
    "Zone",
    "a.b",
    "default",
    "description",
    "required",
    "q",
)
NOTES = {
    "title": ("Title",),
    "deprecated": (True,),
    "readOnly": (True, False),
    "x-own": (1, {"b": 1, "a": [2]}),
}
KEYWORDS = {
    "string": {
        "minLength": (0, 1),
        "maxLength": (9, 255),
        "pattern": ("^[a-z]+$", "^\\d{4}$"),
        "format": ("uri", "date-time", "uuid", "email", "binary"),
        "default": ("", "a", 'say "a"'),
        "enum": (["a"], ["a", "b c", 'd"e']),
        "const": ("a",),
        "examples": (["a", "b"],),
    },
    "integer": {
        "minimum": (0, 1, -9007199254740991),
        "maximum": (100, 9007199254740991),
        "exclusiveMinimum": (0,),
        "multipleOf": (2,),
        "default": (0, 10),
        "enum": ([1, 2, 3],),
        "format": ("int32", "uint64"),
    },
    "number": {
        "minimum": (0.0, 0.5),
        "maximum": (1.0, 1e6),
        "exclusiveMaximum": (2.5,),
        "default": (0.25, 1.0),
        "const": (1.5,),
    },
    "boolean": {"default": (True, False), "const": (True,)},
    "array": {"minItems": (0, 1, 2), "maxItems": (5,), "uniqueItems": (True,), "default": ([],)},
    "object": {"minProperties": (1,), "default": ({},), "propertyNames": ({"type": "string"},)},
}
DIALECTS = ("http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema")

# Values at the edges of JSON Schema, of JSON and of the languages in which the hosts are written.
ODD = {
    "description": [
        "",
        "  ",
        "a\r\nb",
        "x */ y",
        "m² ﬁ \u200b",
        "天气 😀",
        "a\u2028b",
        "\ttab\\n",
        '"q" `b` ${x}',
    ],
    "default": [None, [1, "a"], {"b": 1, "a": None}, 1e21, 1e-7, -0.0, 2**63, "é\n"],
    "enum": [[None], [True, False], [1.5, "a", None], [{"a": 1}], [[1]], ["a", "a"], [""]],
    "const": [None, 0, False, "", {"a": 1}, [1]],
    "nullable": [True, False],
    "type": [["null"], ["string"], ["integer", "number", "null"], ["object", "array"], "null"],
    "not": [{}, {"type": "null"}],
    "if": [{"type": "string"}],
    "then": [{"minLength": 1}],
    "patternProperties": [{"^x": {"type": "string"}}],
    "additionalProperties": [False, True, {"type": ["string", "null"]}],
    "unevaluatedProperties": [False],
    "items": [True, {}, False],
    "contentMediaType": ["text/plain"],
    "example": ["a", 1],
    "format": ["int64", "time", "date", "duration", "hostname", "ipv4", "float", "byte"],
    "discriminator": [{"propertyName": "type"}],
    "anyOf": [[{"not": {}}, {"type": "string"}], [{"type": "null"}], [True]],
    "$ref": ["#", "#/properties/id", "#/$defs/Part/properties/id"],
    "required": [[], ["ghost"]],
    "properties": [
        {},
        {
            "1": {"type": "string"},
            "a b": {"type": "string"},
            "0": {},
            "é": True,
            "__proto__": {"type": "string"},
            "constructor": {"type": "string"},
        },
    ],
    "pattern": ["^(?!x)\\p{L}+$"],
    "title": [""],
    "$comment": ["c"],
    "minimum": [1e21, -1e-7],
    "writeOnly": [True],
    "$defs": [{"In": {"type": "string"}}],
}


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.references = []

    def chance(self, share):
        return self.random.random() < share

    def prose(self):
        words = self.random.choices(WORDS, k=self.random.randint(1, 9))
        return " ".join(words) + self.random.choice(
            (".", ".", "", ".\nMore.", ".\n\n  - one\n  - two\n", " ")
        )

    def some_of(self, keywords, share):
        return {key: self.random.choice(values) for key, values in keywords.items() if self.chance(share)}

    def shuffled(self, schema):
        return dict(self.random.sample(list(schema.items()), len(schema)))

    def fields(self, depth):
        names = self.random.sample(PARAMETERS, self.random.randint(0, 4))
        schema = {"type": "object", "properties": {name: self.schema(depth + 1) for name in names}}
        if self.chance(0.6):
            schema["required"] = [name for name in names if self.chance(0.5)]
        if self.chance(0.4):
            schema["additionalProperties"] = self.random.choice((False, False, True, {}, {"type": "string"}))
        return schema

    def typed(self, depth):
        kind = self.random.choice(list(KEYWORDS)[: 6 if depth < 4 else 4])
        schema = {"type": kind, **self.some_of(KEYWORDS[kind], 0.2)}
        if kind == "object" and self.chance(0.75):
            schema |= self.fields(depth)
        elif kind == "object" and self.chance(0.6):
            schema["additionalProperties"] = self.schema(depth + 1)
        elif kind == "array" and self.chance(0.85):
            schema["items"] = self.schema(depth + 1)
        elif kind == "array" and self.chance(0.5):
            schema["prefixItems"] = [self.schema(depth + 1), self.schema(depth + 1)]
        if self.chance(0.12):
            schema["type"] = [
                kind,
                self.random.choice(("null", "null", "boolean" if kind == "string" else "string")),
            ]
        elif self.chance(0.05):
            del schema["type"]
        return schema

    def schema(self, depth):
        if self.references and self.chance(0.15):
            schema = {"$ref": self.random.choice(self.references)}
        elif depth < 4 and self.chance(0.1):
            schema = {
                "anyOf": [self.schema(depth + 1), {"type": "null"}],
                **self.some_of({"default": (None,)}, 0.6),
            }
        elif depth < 4 and self.chance(0.1):
            branches = [self.schema(depth + 1) for _ in range(self.random.randint(1, 3))]
            schema = {self.random.choice(("anyOf", "oneOf", "allOf")): branches}
        else:
            schema = self.typed(depth)
        if self.chance(0.55):
            schema["description"] = self.prose()
        return self.shuffled(schema | self.some_of(NOTES, 0.06))

    def root(self):
        holder = self.random.choice(("$defs", "$defs", "definitions"))
        names = self.random.choice(((), (), ("Part",), ("Part", "Whole")))
        self.references = [f"#/{holder}/{name}" for name in names]
        schema = self.fields(0) | self.some_of(
            {"$schema": DIALECTS, "title": ("Arguments",), "description": ("All of it.",)}, 0.25
        )
        if self.chance(0.08):
            schema[self.random.choice(("anyOf", "oneOf", "allOf"))] = [self.fields(1), self.fields(1)]
        if names:
            schema[holder] = {name: self.typed(1) if self.chance(0.3) else self.fields(1) for name in names}
        return self.shuffled(schema)

    def tool(self, number):
        name = f"{self.random.choice(WORDS[:-1])}{self.random.choice('__-.')}{number:03}"
        made = {
            "name": name,
            "description": f"Generated {number}. {self.prose()}",
            "inputSchema": self.root(),
        }
        if self.chance(0.2):
            made["outputSchema"] = self.root()
        return made


class OddMaker(Maker):
    def schema(self, depth):
        schema = super().schema(depth)
        if self.chance(0.15):
            keyword = self.random.choice(list(ODD))
            schema[keyword] = self.random.choice(ODD[keyword])
        return schema

    def tool(self, number):
        made = super().tool(number)
        made.pop("outputSchema", None)  # One odd output schema can cost a host the whole server.
        return made


def surfaces(seeds):
    """For each seed, a hundred ordinary tools and a hundred odd ones."""
    made = {}
    for seed in seeds:
        for kind, maker in (("generated", Maker(seed)), ("odd", OddMaker(seed))):
            made[f"{kind}-{seed}"] = surface([maker.tool(number) for number in range(TOOLS_IN_A_SURFACE)])
    return made
