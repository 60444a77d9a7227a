"""Checks for input schemas that hosts refuse or alter."""

import re

from inspector.audit.checks.names import ODD_CHARACTER
from inspector.audit.rules import ERROR, INFO, WARNING, Hit, Hits, code, listed, value
from inspector.audit.subjects import CONDITIONALS, DEFAULT_DIALECT, Node, Schema, Tool, on_tool
from inspector.hosts import limits
from inspector.hosts.limits import Citation
from inspector.surface.jsontext import as_array, as_object, as_text
from inspector.surface.schema import COMBINATORS, DEFINITIONS, REFERENCE_KEYWORDS

LOSE_ALL_TOOLS = "Clients built on the official SDKs lose all of this server's tools."

_REFUSED_AT_THE_ROOT = {
    **dict.fromkeys(COMBINATORS, "The Anthropic and OpenAI APIs refuse that, and VS Code deletes it."),
    "not": "The OpenAI API refuses that, and VS Code deletes it.",
    "enum": "The OpenAI API refuses that.",
    **dict.fromkeys(("if", "then", "else"), "VS Code deletes it."),
}
_TYPING = frozenset(("type", "enum", "const", *REFERENCE_KEYWORDS, *COMBINATORS))
_HINTS_OF_A_TYPE = frozenset(
    {"properties", "required", "additionalProperties", "items", "prefixItems", "format"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
)
# An escape and a character class are passed over whole.
_PATTERN_PART = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+|(\(\?<?[=!])", re.DOTALL)


@on_tool("root-type", ERROR, Citation.SPEC_SCHEMA, Citation.TYPESCRIPT_SDK)
def root_type(tool: Tool) -> Hits:
    """`inputSchema` is missing, is not an object, or does not have `"type": "object"`.

    MCP requires it. The Python SDK and version 1 of the TypeScript SDK reject the whole list, so one such
    tool takes all the others with it.

    Give the schema `"type": "object"`, even if the tool has no parameters.
    """
    root = tool.input.root
    if "inputSchema" not in tool.fields:
        yield Hit(root.path, f"The tool has no `inputSchema`. {LOSE_ALL_TOOLS}")
    elif not isinstance(root.sent, dict):
        yield Hit(root.path, f"`inputSchema` is {value(root.sent)}, not an object. {LOSE_ALL_TOOLS}")
    elif root.keywords.get("type") != "object":
        found = value(root.keywords["type"]) if "type" in root.keywords else "missing"
        yield Hit(
            (*root.path, "type"), f'The root `type` is {found}, and must be `"object"`. {LOSE_ALL_TOOLS}'
        )


@on_tool("root-combinator", WARNING, ERROR, Citation.CLAUDE_CODE, Citation.VS_CODE_SCHEMAS)
def root_combinator(tool: Tool) -> Hits:
    """The root has `anyOf`, `oneOf`, `allOf`, `not`, `enum`, `if`, `then` or `else`. It is an error if
    the root has no `properties` besides.

    MCP allows this, but model APIs do not. Given one of the first three, Claude Code merges the branches or
    leaves the tool out. In VS Code only `enum` survives, so a parameter defined under the others is lost.

    List every parameter in the root's `properties`, and state the rule between them in the description.
    """
    root = tool.input.root
    if found := [keyword for keyword in _REFUSED_AT_THE_ROOT if keyword in root.keywords]:
        wording = f"The root has {listed(found)}. {_REFUSED_AT_THE_ROOT[found[0]]}"
        if tool.input.properties:
            yield Hit((*root.path, found[0]), wording)
        else:
            yield Hit((*root.path, found[0]), f"{wording} No parameter is defined outside it.", ERROR)


@on_tool("property-name", ERROR, Citation.CLAUDE_CODE)
def property_name(tool: Tool) -> Hits:
    """A top-level parameter's name is not 1 to {PROPERTY_NAME} ASCII letters, digits, `_`, `-` or `.`.

    The Anthropic API refuses the whole request, so Claude Code drops the tool.

    Rename the parameter, and map names such as `ids[]` or `$top` inside the server.
    """
    for name in tool.input.properties:
        if not 0 < len(name) <= limits.PROPERTY_NAME or ODD_CHARACTER.search(name):
            wording = f"The Anthropic API refuses a parameter named {code(name)}. Claude Code drops the tool."
            yield Hit(("inputSchema", "properties", name), wording)


@on_tool(
    "array-no-items",
    ERROR,
    Citation.VS_CODE_SCHEMAS,
    Citation.ARRAY_REPORT,
    Citation.TYPE_LIST_REPORT,
    Citation.CODEX,
)
def array_no_items(tool: Tool) -> Hits:
    """An array has no `items`. A tuple with only `prefixItems` counts, as does a list of types with `array`.

    The OpenAI API refuses the request. So does VS Code, for a plain array outside the definitions.
    Codex assumes that the items are strings.

    Add `items`. An empty schema there allows anything.
    """
    for node in tool.input.nodes:
        declared = node.keywords.get("type")
        if (declared == "array" or "array" in as_array(declared)) and "items" not in node.keywords:
            in_vs_code = declared == "array" and node.route.isdisjoint(DEFINITIONS)
            who = "VS Code and the OpenAI API refuse" if in_vs_code else "The OpenAI API refuses"
            yield Hit(node.path, f"Array {node.label} has no `items`. {who} the request.")


@on_tool("items-list", ERROR, WARNING, Citation.SPEC_BASICS, Citation.VS_CODE_SCHEMAS)
def items_list(tool: Tool) -> Hits:
    """`items` is a list. It is a warning if the schema declares an older dialect, which allows that.

    JSON Schema 2020-12 has no such form. For some models VS Code turns it into `anyOf`, which loses the
    order.

    Use an object with named fields, or `prefixItems` together with `items`.
    """
    for node in tool.input.having("items"):
        if isinstance(node.keywords["items"], list):
            path, opening = (*node.path, "items"), f"The `items` of {node.label} is a list"
            if tool.input.dialect == DEFAULT_DIALECT:
                yield Hit(path, f"{opening}, which clients that follow JSON Schema 2020-12 reject.")
            else:
                yield Hit(path, f"{opening}. For some models, VS Code loses the order.", WARNING)


@on_tool("boolean-property", ERROR, INFO, Citation.TYPESCRIPT_SDK, Citation.CODEX)
def boolean_property(tool: Tool) -> Hits:
    """A top-level property of either schema is `true` or `false`. Deeper in the input schema, it is advice.

    That is valid JSON Schema, but version 1 of the TypeScript SDK rejects the whole list, as does the
    Python SDK before protocol 2026-07-28. At any depth, Codex takes it for a string.

    Write a schema with a `type` in place of `true`, and leave out a property that is `false`.
    """
    for schema in tool.schemas:
        for node in schema.nodes:
            if isinstance(node.sent, bool) and node.is_property:
                opening = f"The schema of {node.label} is {value(node.sent)}."
                if node.depth == 1:
                    effect = "Clients on version 1 of the TypeScript SDK lose all of this server's tools."
                    yield Hit(node.path, f"{opening} {effect}")
                elif schema is tool.input:
                    yield Hit(node.path, f"{opening} Codex takes it for a string.", INFO)


@on_tool("untyped-property", WARNING, Citation.UNTYPED_REPORT, Citation.CODEX)
def untyped_property(tool: Tool) -> Hits:
    """A property has no `type`, `$ref`, `enum`, `const` or combinator. One that only narrows a property
    declared elsewhere does not count.

    Claude Code sends such a parameter's numbers and objects as strings. If no other keyword hints at a
    type, Codex empties the schema, description and all.

    Add `type`. It may list several.
    """
    for node in tool.input.nodes:
        if not (node.is_property and isinstance(node.sent, dict) and _TYPING.isdisjoint(node.keywords)):
            continue
        if node.depth == 1:
            wording = f"Parameter {node.label} has no type, so Claude Code quotes a number or object for it."
            yield Hit(node.path, wording)
        elif _HINTS_OF_A_TYPE.isdisjoint(node.keywords) and not _is_narrowing(node, tool.input):
            yield Hit(node.path, f"Property {node.label} has no type, so Codex empties its schema.")


@on_tool("required-undefined", WARNING, Citation.VS_CODE_SCHEMAS)
def required_undefined(tool: Tool) -> Hits:
    """`required` names a property that neither the schema nor anything combined with it defines.

    A model is told nothing about it, and VS Code removes the requirement.

    Define the property, or correct the name in `required`.
    """
    for node in tool.input.having("required"):
        defined = as_object(node.keywords.get("properties"))
        missing = [
            name
            for name in as_array(node.keywords["required"])
            if isinstance(name, str) and name not in defined
        ]
        if not missing or not node.route.isdisjoint(CONDITIONALS):
            continue
        parts = tool.input.parts(_whole(node).sent)
        if parts is None or any("patternProperties" in part for part in parts):
            continue
        tables = [as_object(part.get("properties")) for part in parts]
        if missing := [name for name in missing if not any(name in table for table in tables)]:
            wording = f"`required` names {listed(missing)}, which no property defines. VS Code removes that."
            yield Hit((*node.path, "required"), wording)


@on_tool("pattern-lookaround", WARNING, Citation.LOOKAROUND_REPORT, Citation.ANTHROPIC_STRICT)
def pattern_lookaround(tool: Tool) -> Hits:
    """A `pattern` looks ahead or behind. Zod 4's pattern for an email address does.

    The OpenAI API refuses the whole request, as does the Anthropic API in strict mode.

    Use a plainer pattern or a `format`, and check the rest in the server.
    """
    for node in tool.input.having("pattern"):
        if found := next(filter(None, _PATTERN_PART.findall(as_text(node.keywords["pattern"]))), None):
            wording = f"The pattern of {node.label} uses {code(found)}. The OpenAI API refuses the request."
            yield Hit((*node.path, "pattern"), wording)


def _whole(node: Node) -> Node:
    """The schema that this one is a branch of, or itself."""
    while node.parent and node.step[0] in COMBINATORS:
        node = node.parent
    return node


def _is_narrowing(node: Node, schema: Schema) -> bool:
    assert node.parent
    parts = schema.parts(_whole(node.parent).sent)
    if parts is None or not node.route.isdisjoint(CONDITIONALS):
        return True
    namesakes = (as_object(as_object(part.get("properties")).get(str(node.step[1]))) for part in parts)
    return any(keyword in namesake for namesake in namesakes for keyword in _TYPING)
