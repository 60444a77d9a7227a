"""Checks on descriptions, and on sizes that hosts cut."""

from urllib.parse import unquote

from inspector.audit.rules import ERROR, INFO, WARNING, Hit, Hits, code, listed, value
from inspector.audit.subjects import Schema, Tool, on_server, on_tool
from inspector.hosts import limits
from inspector.hosts.limits import Citation
from inspector.surface.jsontext import Json, as_object, as_text, compact
from inspector.surface.records import Kind, Surface
from inspector.surface.schema import COMBINATORS, DEFINITIONS

_DESCRIPTION = ("description",)
_CODEX_KEEPS = frozenset(("type", "description", "enum", "minItems", "required", "$ref"))
_CODEX_DESCENDS = frozenset(("items", "additionalProperties", *COMBINATORS))
_ROOM_FOR_PUNCTUATION = 20


@on_tool("desc-missing", WARNING, ERROR, Citation.VS_CODE, Citation.SPEC_SCHEMA)
def desc_missing(tool: Tool) -> Hits:
    """The description is absent or blank. It is an error if it is something other than text.

    A model has only the name to choose the tool by. VS Code and Cline put filler in its place.

    Say what the tool does, when to use it and what it returns.
    """
    sent = tool.fields.get("description")
    if sent is not None and not isinstance(sent, str):
        yield Hit(_DESCRIPTION, f"The description is {value(sent)}, where MCP requires text.", ERROR)
    elif not sent or sent.isspace():
        yield Hit(_DESCRIPTION, "No description: a model has only the name to go by.")


@on_tool("desc-is-name", INFO, Citation.STUDY)
def desc_is_name(tool: Tool) -> Hits:
    """Apart from case and punctuation, the description is the name.

    It gives a model nothing more to choose by.

    Say what the name does not: when to use the tool, and what it returns.
    """
    description = tool.item.description
    if len(description) <= len(tool.name) + _ROOM_FOR_PUNCTUATION:
        letters = _letters(description)
        if letters and letters == _letters(tool.name):
            yield Hit(
                _DESCRIPTION, "The description only repeats the name, so a model learns nothing from it."
            )


@on_server("desc-same", INFO)
def desc_same(surface: Surface) -> Hits:
    """Two tools have the very same description.

    A model can tell them apart only by name.

    Say in each how it differs from the other.
    """
    first: dict[str, str] = {}
    for tool in surface.items(Kind.TOOL):
        text = tool.description.strip()
        if text and (earlier := first.setdefault(text, tool.name)) != tool.name:
            wording = f"{code(earlier)} has the same description, so a model has only the names to go by."
            yield Hit(_DESCRIPTION, wording, item=tool)


@on_tool("param-undescribed", WARNING, Citation.STUDY)
def param_undescribed(tool: Tool) -> Hits:
    """A top-level parameter has no description: not its own, nor one through `$ref` or a combinator.

    A model has to guess what to pass.

    Give each parameter a `description`, with its format and an example where that helps.
    """
    schema = tool.input
    is_bare: dict[str, bool] = {}
    for part in schema.parts(schema.root.sent) or [schema.root.keywords]:
        for name, each in as_object(part.get("properties")).items():
            is_bare[name] = is_bare.get(name, True) and _is_undescribed(each, schema)
    bare = [name for name in is_bare if is_bare[name]]
    are_own = schema.properties.keys() >= set(bare)
    path = ("inputSchema", "properties") if are_own else ("inputSchema",)
    if len(bare) == 1:
        wording = f"Parameter {listed(bare)} has no description, so a model has to guess."
        yield Hit((*path, *bare) if are_own else path, wording)
    elif bare:
        yield Hit(path, f"Parameters {listed(bare)} have no description, so a model has to guess.")


@on_tool("desc-truncated", WARNING, INFO, Citation.CLAUDE_CODE)
def desc_truncated(tool: Tool) -> Hits:
    """The description is longer than {CLAUDE_TEXT} characters, or as advice, than {OLD_CLAUDE_TEXT}.

    Claude Code cuts it at {CLAUDE_TEXT}, or at {CLAUDE_LATE_TEXT} for a tool that it loads on demand, and
    tool search sees no text past the lower figure. Releases 2.1.84 to 2.1.295 cut at {OLD_CLAUDE_TEXT}.

    Shorten it, and put what matters most first.
    """
    length = len(tool.item.description)
    opening = f"The description has {length:,} characters."
    if length > limits.CLAUDE_LATE_TEXT:
        yield Hit(_DESCRIPTION, f"{opening} Claude Code never passes on more than {limits.CLAUDE_LATE_TEXT}.")
    else:
        yield from _cut("description", opening, length)


@on_server("instructions-truncated", WARNING, INFO, Citation.CLAUDE_CODE)
def instructions_truncated(surface: Surface) -> Hits:
    """The server's instructions are longer than {CLAUDE_TEXT} characters, or as advice, than
    {OLD_CLAUDE_TEXT}.

    Claude Code cuts them at {CLAUDE_TEXT}. Releases 2.1.84 to 2.1.295 cut at {OLD_CLAUDE_TEXT}.

    Shorten them, and move what concerns one tool into its description.
    """
    length = len(as_text(surface.instructions))
    return _cut("instructions", f"The instructions have {length:,} characters.", length)


@on_tool("schema-large", WARNING, Citation.CODEX_COMPACTION)
def schema_large(tool: Tool) -> Hits:
    """The keywords and definitions that Codex keeps of the input schema take more than {CODEX_SCHEMA} bytes.

    Codex then removes every parameter description. If that is not enough, it goes on to definitions, deep
    structure and unions.

    Split the tool, or move long explanations from the parameters into its description.
    """
    root = tool.input.root
    if (
        _bytes(root.sent) > limits.CODEX_SCHEMA
        and (size := _bytes(_for_codex(root.keywords))) > limits.CODEX_SCHEMA
    ):
        effect = f"Past {limits.CODEX_SCHEMA}, Codex drops every parameter description."
        yield Hit(root.path, f"The schema is {size:,} bytes. {effect}")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _is_undescribed(parameter: Json, schema: Schema) -> bool:
    if not isinstance(parameter, dict) or _has_description(parameter):
        return False
    parts = schema.parts(parameter)
    return parts is not None and not any(_has_description(part) for part in parts)


def _has_description(schema: dict[str, Json]) -> bool:
    text = as_text(schema.get("description"))
    return bool(text) and not text.isspace()


def _cut(field: str, opening: str, length: int) -> Hits:
    if length > limits.CLAUDE_TEXT:
        yield Hit((field,), f"{opening} Claude Code cuts at {limits.CLAUDE_TEXT}.")
    elif length > limits.OLD_CLAUDE_TEXT:
        yield Hit((field,), f"{opening} Claude Code up to 2.1.295 cuts at {limits.OLD_CLAUDE_TEXT}.", INFO)


def _bytes(schema: Json) -> int:
    return len(compact(schema).encode(errors="replace"))


def _for_codex(root: dict[str, Json]) -> Json:
    references: list[str] = []
    kept = _kept(root, references)
    for reference in references:  # Grows as definitions are added.
        table, _, rest = unquote(reference).removeprefix("#/").partition("/")
        name = rest.partition("/")[0].replace("~1", "/").replace("~0", "~")
        if table in DEFINITIONS and name in as_object(root.get(table)) and name not in kept.get(table, ()):
            kept.setdefault(table, {})[name] = _kept(root[table][name], references)
    return kept


def _kept(schema: Json, references: list[str]) -> Json:
    if isinstance(schema, list):
        return [_kept(each, references) for each in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {}
    for keyword, member in schema.items():
        if keyword in _CODEX_KEEPS:
            kept[keyword] = member
        elif keyword in _CODEX_DESCENDS:
            kept[keyword] = _kept(member, references)
        elif keyword == "properties":
            kept[keyword] = {name: _kept(each, references) for name, each in as_object(member).items()}
        elif keyword == "const":
            kept["enum"] = [member]
    if "$ref" in schema:
        references.append(as_text(schema["$ref"]))
    return kept
