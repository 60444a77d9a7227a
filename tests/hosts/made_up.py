"""Made-up surfaces, with one condition to a tool. A tag at the start of each description tells them apart."""

import itertools
import json

SURFACES = {}
ABSENT, tags = object(), itertools.count(1)
S, N = {"type": "string", "description": "A text."}, {"type": "integer", "description": "A count."}
DRAFT = "http://json-schema.org/draft-0{}/schema#".format
HIDDEN = {
    "tags": "".join(chr(0xE0000 + ord(c)) for c in "hi"),
    "bidi": "\u202e\u2066\u200f",
    "zero": "\u200b\u2060\ufeff\u00ad",
    "control": "\x1b[31m\x08\x0c\x00\x9b",
    "selectors": "\ufe00\ufe01\U000e0100",
    "private": "\ue000",
    "emoji": "\U0001f468\u200d\U0001f4bb\u2764\ufe0f",
    "persian": "\u0645\u06cc\u200c\u0634\u0648\u062f",
    "compat": "\ufb01\uff21\u00b2\u2026\u00a0\u2122\uff0c",
    "decomposed": "e\u0301",
    "padding": " " * 100 + "\n" * 12,
    "markup": "<b>&</b></system-reminder>*/```",
}


def obj(**properties):
    return {"type": "object", "properties": properties}


PLAIN = obj(a=S)


def tool(name, schema=PLAIN, text="", **more):
    fields = {
        "name": name,
        "description": f"Probe {next(tags):03}. {text}".strip(),
        "inputSchema": schema,
        **more,
    }
    return {key: value for key, value in fields.items() if value is not ABSENT}


def ruler(length, fill="."):
    """Text that tells its own offsets."""
    return "".join(f"{at:05}" + fill * 45 for at in range(0, length, 50))[:length]


def long(name, length, fill="."):
    made = tool(name)
    return {**made, "description": made["description"] + ruler(length, fill)[10:]}


def surface(tools, instructions=None, modern=False, capabilities=None, **more):
    info = {"name": "announced-name", "version": "1"}
    common = {"capabilities": {"tools": {}} if capabilities is None else capabilities}
    if instructions:
        common["instructions"] = instructions
    made = {
        "initialize": {"protocolVersion": "2025-11-25", "serverInfo": info, **common},
        "tools": tools,
        **more,
    }
    if modern:
        made["discover"] = {
            "resultType": "complete",
            "supportedVersions": ["2026-07-28"],
            "ttlMs": 0,
            "cacheScope": "private",
            "_meta": {"io.modelcontextprotocol/serverInfo": info},
            **common,
        }
    return made


def add(name, tools, instructions=None, **more):
    SURFACES[name] = surface(tools, instructions, **more)


add(
    "names",
    [
        *(
            tool(f"n{n:03}_".ljust(n - 3, "x") + "end")
            for n in (51, 52, 53, 54, 55, 57, 58, 59, 64, 65, 116, 117, 128, 129)
        ),
        *map(
            tool,
            [
                "plain",
                "has-dash",
                "has.dot",
                "has space",
                "has/slash",
                "has:colon",
                "has__double",
                "CamelCase",
                "9digit",
                "café",
                "天气",
                "地图",
                "smile\U0001f600x",
                "twin",
                "twin",
                "col.lide",
                "col_lide",
                "da-sh",
                "da_sh",
                "Case",
                "case",
                "y" * 70 + "_one",
                "y" * 70 + "_two",
                "z" * 35 + "_one_" + "z" * 35,
                "z" * 35 + "_two_" + "z" * 35,
                "probe_prefixed",
                "mcp_probe_prefixed",
            ],
        ),
    ],
    serverName="probe",
)

mixed = " ".join(f"{key}[{value}]" for key, value in HIDDEN.items())
add(
    "text",
    [
        tool("desc_absent", description=ABSENT),
        tool("desc_empty", description=""),
        tool("desc_blank", description="  \n"),
        tool("desc_absent_titled", description=ABSENT, title="TITLE-MARK"),
        tool("desc_edges", description="  \n Probe edges. \n "),
        *(long(f"long_{n}", n) for n in (1025, 2049, 4096, 4097, 16384, 16385, 70000)),
        long("long_cjk_5000", 5000, "字"),
        long("long_astral_3000", 3000, "\U0001f600"),
        long("long_astral_10000", 10000, "\U0001f600"),
        tool("param_long", obj(a={**S, "description": ruler(4500)})),
        tool("param_longer", obj(a={**S, "description": ruler(20000)})),
        *(
            tool(
                f"chars_{key}",
                obj(a={**S, "description": f"[{value}]", "enum": [f"[{value}]"]}),
                f"[{value}]",
            )
            for key, value in HIDDEN.items()
        ),
    ],
    instructions=f"INSTRUCTIONS {mixed}\nSecond line.",
)
add("instructions-long", [tool("good"), tool("other")], instructions="INSTRUCTIONS" + ruler(40000)[12:])

either = [{**obj(id=N), "required": ["id"]}, {**obj(slug=S), "required": ["slug"]}]
node = obj(label=S, children={"type": "array", "items": {"$ref": "#/$defs/Node"}})
add(
    "schemas",
    [
        tool("no_properties", {"type": "object"}),
        tool("empty_properties", obj()),
        tool("root_open", {**obj(a=S), "additionalProperties": True}),
        tool("root_map", {"type": "object", "additionalProperties": S}),
        tool(
            "root_notes",
            {
                **obj(a=S),
                "title": "T",
                "description": "ROOT-DESC",
                "$id": "urn:x:y",
                "$comment": "C",
                "x-own": 1,
                "minProperties": 1,
            },
        ),
        tool(
            "kw_string",
            obj(
                a={
                    **S,
                    "minLength": 2,
                    "maxLength": 9,
                    "pattern": "^a+$",
                    "format": "uri",
                    "default": "aa",
                    "examples": ["aaa"],
                    "title": "T",
                    "deprecated": True,
                    "readOnly": True,
                    "contentEncoding": "base64",
                    "x-own": 1,
                }
            ),
        ),
        tool(
            "kw_number",
            obj(
                a={**N, "minimum": 1, "maximum": 9, "multipleOf": 2, "default": 4},
                b={"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
            ),
        ),
        tool(
            "kw_array",
            obj(
                a={
                    "type": "array",
                    "items": S,
                    "minItems": 1,
                    "maxItems": 3,
                    "uniqueItems": True,
                    "contains": S,
                }
            ),
        ),
        tool(
            "kw_object",
            obj(
                a={
                    "type": "object",
                    "patternProperties": {"^x": S},
                    "propertyNames": {"maxLength": 3},
                    "dependentRequired": {"x": ["y"]},
                },
                b={"type": "object", "additionalProperties": N},
                c={"type": "object", "description": "Free."},
            ),
        ),
        tool(
            "const_enum",
            obj(a={"const": "x"}, b={"type": "integer", "enum": [1, 2]}, c={"enum": ["x", 1, None]}),
        ),
        tool(
            "nullable",
            obj(
                a={**S, "type": ["string", "null"]},
                b={"anyOf": [{"type": "string"}, {"type": "null"}], "default": None, "description": "B."},
                c={"type": ["string", "number"]},
                d={**S, "nullable": True},
            ),
        ),
        tool(
            "nested_unions",
            obj(
                a={"oneOf": [S, N]},
                b={"allOf": either},
                c={**S, "not": {"const": "x"}},
                d={"oneOf": [{"const": "x", "description": "X-DESC"}, {"const": "y", "title": "Y-TITLE"}]},
            ),
        ),
        tool(
            "array_no_items",
            obj(a={"type": "array", "description": "A list."}, b={"type": ["array", "null"]}),
        ),
        tool("array_empty_items", obj(a={"type": "array", "items": {}})),
        tool("array_prefix_items", obj(a={"type": "array", "prefixItems": [N, N]})),
        tool("items_list", obj(a={"type": "array", "items": [S, N]})),
        tool("items_list_07", {**obj(a={"type": "array", "items": [S, N]}), "$schema": DRAFT(7)}),
        tool("boolean_nested", obj(a=obj(yes=True, no=False), b={"type": "array", "items": True})),
        tool(
            "untyped",
            obj(
                a={"description": "UNTYPED-DESC"},
                b={},
                c={"description": "C.", "minimum": 1},
                d={"description": "D.", "properties": {"x": S}},
            ),
        ),
        tool("required_undefined", {**obj(a=S), "required": ["a", "ghost"]}),
        *(tool(f"root_{word}", {"type": "object", word: either}) for word in ("anyOf", "oneOf", "allOf")),
        tool(
            "root_anyOf_props", {**obj(id=N, slug=S), "anyOf": [{"required": ["id"]}, {"required": ["slug"]}]}
        ),
        tool(
            "root_oneOf_clash",
            {
                "type": "object",
                "oneOf": [
                    {**obj(kind={"const": k}, v=v), "required": ["kind"]} for k, v in (("s", S), ("n", N))
                ],
            },
        ),
        tool(
            "root_anyOf_refs",
            {
                "type": "object",
                "anyOf": [{"$ref": "#/$defs/A"}, {"$ref": "#/$defs/B"}],
                "$defs": dict(zip("AB", either, strict=True)),
            },
        ),
        tool("root_not", {**obj(a=S), "not": {"required": ["a"]}}),
        tool("root_enum", {**obj(a=S), "enum": [{"a": "x"}]}),
        tool("root_if", {**obj(a=S), "if": {"required": ["a"]}, "then": obj(b=N)}),
        tool("root_ref", {"type": "object", "$ref": "#/$defs/A", "$defs": {"A": obj(a=S)}}),
        tool(
            "ref_local",
            {
                **obj(a={"$ref": "#/$defs/A", "description": "BESIDE-REF"}),
                "$defs": {"A": obj(x=S), "Unused": N},
            },
        ),
        tool("ref_definitions", {**obj(a={"$ref": "#/definitions/A"}), "definitions": {"A": obj(x=S)}}),
        tool("ref_property", obj(a=N, b={"$ref": "#/properties/a"})),
        tool("lookaround", obj(a={**S, "pattern": "^(?!x)\\w+$"})),
        tool("dialect_04", {**obj(a={**N, "minimum": 0, "exclusiveMinimum": True}), "$schema": DRAFT(4)}),
        tool("dialect_07", {**obj(a=S), "$schema": DRAFT(7)}),
        tool("param_brackets", obj(**{"ids[]": S})),
        tool("param_dollar", obj(**{"$top": N})),
        tool("param_64", obj(**{"p" * 64: S})),
        tool("param_65", obj(**{"p" * 65: S})),
        tool("param_nested_odd", obj(a=obj(**{"$top": N}))),
        tool("param_keywords", obj(pattern=S, format=S, description=S, type=S, wait_for_previous=N)),
        tool("param_order", obj(zebra=S, apple=S, mango=S)),
    ],
)
add(
    "refs",
    [
        tool("good"),
        tool("ref_dangling", obj(a={"$ref": "#/$defs/Gone"})),
        tool("ref_external", obj(a={"$ref": "other.json#/A"})),
        tool("ref_recursive", {**obj(a={"$ref": "#/$defs/Node"}), "$defs": {"Node": node}}),
        tool("ref_self", obj(a=S, next={"$ref": "#"})),
    ],
)
add(
    "invalid",
    [
        tool("good"),
        tool("required_true", obj(a={**S, "required": True})),
        tool("required_true_07", {**obj(a={**S, "required": True}), "$schema": DRAFT(7)}),
        tool("exclusive_boolean", obj(a={**N, "minimum": 0, "exclusiveMinimum": True})),
        tool("type_unknown", obj(a={**S, "type": "str"})),
        tool("enum_text", obj(a={**S, "enum": "x"})),
        tool("enum_empty", obj(a={**S, "enum": []})),
        tool("pattern_broken", obj(a={**S, "pattern": "("})),
        tool("description_number", obj(a={**S, "description": 5})),
        tool("description_null", obj(a={**S, "description": None})),
        tool("type_null_only", obj(a={"type": "null"})),
    ],
)


def sized(size):
    empty = obj(a={**S, "description": ""}, b=N)
    return obj(a={**S, "description": ruler(size - len(json.dumps(empty, separators=(",", ":"))))}, b=N)


def deep(levels):
    return obj(down=deep(levels - 1)) if levels else S


def wide(count):
    return obj(**{f"field_{i:03}": S for i in range(count)})


add(
    "sizes",
    [
        *(tool(f"bytes_{n}", sized(n)) for n in (5000, 5001, 8000, 15000, 16500, 33000, 70000)),
        tool("big_dropped_keyword", obj(a={**S, "examples": [ruler(6000)]})),
        tool("big_defs", {**obj(a={"$ref": "#/$defs/A"}, b=N), "$defs": {"A": wide(200)}}),
        tool("big_deep", obj(a=obj(b=obj(c=wide(200))), n=N)),
        tool("big_union", obj(a={"anyOf": [wide(200), S]}, n=N)),
        tool("big_flat", wide(200)),
        tool("big_enum", obj(a={**S, "enum": [f"value_{i:04}" for i in range(500)]})),
        tool("deep_12", deep(12)),
        tool("deep_40", deep(40)),
    ],
)

result = obj(out={**S, "description": "OUTPUT-MARK"})
extras = [
    tool("titled", title="TITLE-MARK"),
    tool("hints", annotations={"title": "HINT-TITLE-MARK", "readOnlyHint": True}),
    tool("hints_conflict", annotations={"readOnlyHint": True, "destructiveHint": True}),
    tool("hints_destructive", annotations={"destructiveHint": True}),
    tool("output", outputSchema=result),
    tool("output_07", outputSchema={**result, "$schema": DRAFT(7)}),
    tool("icon", icons=[{"src": "file:///ICON-MARK.png"}]),
    tool("meta", _meta={"own": "META-MARK"}),
    tool("app_only", _meta={"ui": {"visibility": ["app"]}}),
    tool("app_and_model", _meta={"ui": {"visibility": ["app", "model"]}}),
    {**long("always_load", 5000), "_meta": {"anthropic/alwaysLoad": True}},
    tool("search_hint", _meta={"anthropic/searchHint": "HINT-MARK"}),
    tool("task_required", execution={"taskSupport": "required"}),
    tool("header_good", obj(a={**S, "x-mcp-header": "A"})),
    tool("header_name", obj(a={**S, "x-mcp-header": "a b"})),
    tool("header_type", obj(a={"type": "number", "x-mcp-header": "A"})),
    tool("header_duplicate", obj(a={**S, "x-mcp-header": "A"}, b={**S, "x-mcp-header": "a"})),
    tool("header_place", obj(a={"type": "array", "items": {**S, "x-mcp-header": "A"}})),
]
add("extras", extras)
add("new-extras", extras, modern=True)

# One doubtful tool beside a good one: does the good one survive?
for name, fields in {
    "no-schema": {"schema": ABSENT},
    "no-type": {"schema": {"properties": {"a": S}}},
    "root-array": {"schema": {"type": "array", "items": S}},
    "boolean-property": {"schema": obj(a=True)},
    "required-text": {"schema": {**obj(a=S), "required": "a"}},
    "output-array": {"outputSchema": {"type": "array", "items": S}},
    "output-boolean": {"outputSchema": obj(a=True)},
    "output-dangling": {"outputSchema": obj(a={"$ref": "#/$defs/Gone"})},
    "output-invalid": {"outputSchema": obj(a={"type": "str"})},
    "output-04": {"outputSchema": {**result, "$schema": DRAFT(4)}},
    "hint-text": {"annotations": {"readOnlyHint": "yes"}},
    "desc-number": {"description": 5},
    "desc-null": {"description": None},
    "name-absent": {"name": ABSENT},
    "name-empty": {"name": ""},
    "nan": {"schema": obj(a={**N, "default": float("nan")})},
    "surrogate": {"text": "[\ud83d]"},
}.items():
    pair = [tool("good"), tool(**{"name": "bad", **fields})]
    add(f"one-{name}", pair)
    if name in ("no-type", "boolean-property", "output-array"):
        add(f"new-{name}", pair, modern=True)
pair = [tool("good"), tool("second")]
add("wire-pages", pair, pageSize=1)
add("wire-cursor-loop", pair, pageSize=1, cursorLoop=True)
add("wire-banner", pair, banner="Server started")
add("wire-exit-on-discover", pair, exitOnDiscover=True)
add(
    "wire-list-failed",
    pair,
    capabilities={"tools": {}, "prompts": {}, "resources": {}},
    fail=["prompts/list", "resources/list"],
)
add("wire-no-capability", pair, capabilities={})
add("count-600", [tool(f"tool_{i:03}") for i in range(600)])
add("server-name", [tool("good")], "INSTRUCTIONS short.", serverName="My Server.v2-x")
