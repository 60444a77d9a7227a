"""Checks on tools' names."""

import re

from inspector.audit.rules import ERROR, WARNING, Hit, Hits, code, listed
from inspector.audit.subjects import Tool, on_server, on_tool, sent_name
from inspector.hosts import limits
from inspector.hosts.limits import Citation
from inspector.surface.jsontext import as_object, as_text
from inspector.surface.records import Kind, Surface

ODD_CHARACTER = re.compile(r"[^A-Za-z0-9_.-]")

_NAME = ("name",)
_REPLACED_BY_HOSTS = re.compile(r"[^A-Za-z0-9_-]")
_VS_CODE_ROOM = limits.VS_CODE_NAME - len("mcp__")


@on_tool("name-spec", WARNING, ERROR, Citation.SPEC_TOOLS)
def name_spec(tool: Tool) -> Hits:
    """The name is missing, longer than {SPEC_NAME} characters, or not made of ASCII letters, digits, `_`,
    `-` and `.`.

    A tool without a name cannot be called, which is an error. Hosts replace or delete odd characters, so
    the model meets a name other than the one that descriptions use.

    Use a short name of letters, digits and `_`.
    """
    if not tool.name:
        yield Hit(_NAME, "The tool has no name, so no client can call it.", ERROR)
    elif odd := ODD_CHARACTER.findall(tool.name):
        shown = listed(each.replace(" ", '" "') for each in dict.fromkeys(odd))
        yield Hit(_NAME, f"The name holds {shown}, which hosts replace or delete.")
    elif len(tool.name) > limits.SPEC_NAME:
        yield Hit(
            _NAME, f"The name has {len(tool.name):,} characters. MCP advises {limits.SPEC_NAME} at most."
        )


@on_server("name-duplicate", ERROR, Citation.SPEC_TOOLS)
def name_duplicate(surface: Surface) -> Hits:
    """Two tools of one server have the same name.

    A call names its tool, so the two cannot both be called. In Codex and Roo, the earlier one wins.

    Rename or remove one.
    """
    first: dict[str, int] = {}
    for tool in surface.items(Kind.TOOL):
        if (name := sent_name(tool)) and (earlier := first.setdefault(name, tool.position)) != tool.position:
            wording = f"Tool {earlier + 1:,} in the list has the same name. Codex and Roo keep only that one."
            yield Hit(_NAME, wording, item=tool)


@on_server("name-collision", WARNING, Citation.VS_CODE)
def name_collision(surface: Surface) -> Hits:
    """Two names become one when a host turns odd characters into `_` or cuts them short.

    VS Code and opencode can give both tools one id. Codex and Cline tell them apart with a hash.

    Make the names differ early, and by letters or digits.
    """
    first: dict[str, str] = {}
    for tool in surface.items(Kind.TOOL):
        name = sent_name(tool)
        earlier = first.setdefault(
            _REPLACED_BY_HOSTS.sub("_", name[: _VS_CODE_ROOM - limits.VS_CODE_SERVER]), name
        )
        if earlier != name:
            wording = f"Once cleaned and cut, the name equals {code(earlier)}. VS Code can give both one id."
            yield Hit(_NAME, wording, item=tool)


@on_tool("name-long", ERROR, Citation.OPENAI)
def name_long(tool: Tool) -> Hits:
    """The name is longer than {OPENAI_NAME} characters.

    The OpenAI API refuses it even without a host's prefix, and Anthropic's directory does not admit it.

    Shorten the name.
    """
    if len(tool.name) > limits.OPENAI_NAME:
        refusal = f"The OpenAI API refuses more than {limits.OPENAI_NAME}."
        yield Hit(_NAME, f"The name has {len(tool.name):,} characters. {refusal}")


@on_tool("name-prefixed-64", WARNING, Citation.VS_CODE, Citation.OPENAI)
def name_prefixed_64(tool: Tool) -> Hits:
    """The name fits in {OPENAI_NAME} characters, but not with the server's name before it.

    Hosts put the server's name first: most use the name in their settings, and VS Code up to
    {VS_CODE_SERVER} characters of the one that the server announces. They then cut or hash what is too
    long. One that does neither has its request refused by the OpenAI API.

    Shorten the tool's name, or the server's.
    """
    if len(tool.name) > limits.OPENAI_NAME:
        return  # That is name-long.
    about = as_object(tool.surface.server_info)
    announced = as_text(about.get("title")) or as_text(about.get("name")) or tool.surface.name
    room = _VS_CODE_ROOM - min(len(announced), limits.VS_CODE_SERVER)
    if (length := _prefixed_length(tool)) > limits.OPENAI_NAME:
        effect = f"Past {limits.OPENAI_NAME}, hosts such as Gemini CLI and Cline cut or hash a name."
        yield Hit(_NAME, f"As `mcp__SERVER__TOOL` the name has {length:,} characters. {effect}")
    elif len(tool.name) > room:
        yield Hit(_NAME, f"The name has {len(tool.name)} characters. After its prefix, VS Code keeps {room}.")


@on_tool("name-prefixed-128", ERROR, Citation.CLAUDE_CODE)
def name_prefixed_128(tool: Tool) -> Hits:
    """`mcp__SERVER__TOOL` is longer than {CLAUDE_NAME} characters.

    Claude Code leaves the tool out.

    Shorten the tool's name, or the server's.
    """
    if (length := _prefixed_length(tool)) > limits.CLAUDE_NAME:
        effect = f"Past {limits.CLAUDE_NAME}, Claude Code leaves the tool out."
        yield Hit(_NAME, f"As `mcp__SERVER__TOOL` the name has {length:,} characters. {effect}")


def _prefixed_length(tool: Tool) -> int:
    return len("mcp____") + len(tool.surface.name) + len(tool.name)
