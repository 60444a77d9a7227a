"""Whatever was pasted, dropped or piped in, read into a plan. Nothing in it is started or opened."""

import re
from collections.abc import Iterator
from pathlib import Path

from inspector.base.errors import InputError
from inspector.base.limits import CONFIG_BYTES, MB
from inspector.servers.file import find_servers, jsonc
from inspector.servers.file.find_servers import FoundServer
from inspector.servers.file.read_entry import is_entry
from inspector.servers.file.text import CURLY_QUOTES, ODD_SPACES, PlacedError, read_text
from inspector.servers.paste import command_lines
from inspector.servers.paste.plan import Plan, Skipped, nothing_to_add, plan_of

_FENCE = re.compile(
    r"(?:^[^\S\n]*+(?:```|~~~)[^`\n{]*+(?:\{[\d, -]++\}[^`\n]*+)?|(?<=\})```)(?:\n|\Z)", re.MULTILINE
)
_INLINE_CODE = re.compile(r"\s*+`++(?:jsonc? )?+([^`]++)`++\s*+")
# A sentence, a shell's prompt, or the language and the Copy button above a web page's code.
_LEAD_IN = re.compile(
    r"\A(?:\w[\w ,.]*+: (?=\{)|(?:PS )?[A-Z]:\\[^>\n\"]*+>(?= ?[a-z])|PS>"
    r"|(?:(?i:bash|sh|shell|terminal|copy|copy code|edit)\r?\n)++(?=\S))"
)
_UNQUOTED_LINE = re.compile(r"^[^\S\n]*+[^>\s]", re.MULTILINE)
_QUOTE_MARK = re.compile(r"^[^\S\n]*+>", re.MULTILINE)
_TOML_START = re.compile(r"^[^\S\n]*+(?:\[|[^\s=]++[^\S\n]*+=)", re.MULTILINE)
_YAML_LINE = re.compile(r"^[ -]*+(?:command|cmd|url|uri): \S", re.MULTILINE)
_QUOTE = f'["{CURLY_QUOTES}]'
_JSON_LINE = re.compile(
    rf"^(?:[^\S\n]|[{ODD_SPACES},])*+"
    rf"(?:\{{(?!env:)|\[\s*+(?:[{{\]/]|\Z)|/\*(?!\S*/\w)|{_QUOTE}[^\"{CURLY_QUOTES}\n]*+{_QUOTE}[\s{ODD_SPACES}]*+:)",
    re.MULTILINE,
)
_EXPECTED = "Paste a configuration in JSON or TOML, an `mcp add` line, a URL or a command."


def read_file(path: Path) -> Plan:
    return read_paste(read_text(path), path)


def read_paste(text: str, path: Path | None = None) -> Plan:
    """Raises InputError unless there is at least one server to add. `path` is where the text came from."""
    if len(text) > CONFIG_BYTES:
        raise InputError(f"The text is larger than the limit of {CONFIG_BYTES // MB} MB.")
    text = _LEAD_IN.sub(_blanked, text.removeprefix("\ufeff"))
    if not _UNQUOTED_LINE.search(text):
        text = _QUOTE_MARK.sub(_blanked, text)
    if "\n" not in text:
        text = text.replace("\r", "\n")
    blocks = list(_code_blocks(text)) or [(0, text)]
    found: list[FoundServer] = []
    skipped: list[Skipped] = []
    errors: list[InputError] = []
    # In a README, a plain command beside a configuration is more likely to install than to serve.
    structured = [(line, block) for line, block in blocks if _kind(block, path) != "bare"]
    for line, block in structured or blocks:
        try:
            found += _servers(block, path, skipped)
        except PlacedError as error:
            errors.append(PlacedError(error.line + line, error.column, error.cause))
    if twice := next((each for each in found if each.defined_twice), None):
        raise InputError(twice.entry.fault)
    plan = plan_of(found, skipped + [Skipped("A code block", str(error)) for error in errors])
    if plan.additions:
        return plan
    if errors:
        raise errors[0]
    if plan.skipped:
        raise nothing_to_add(plan.skipped)
    cause = "YAML cannot be read." if _YAML_LINE.search(text) else "No server was found."
    raise InputError(f"{cause} {_EXPECTED}")


def _blanked(match: re.Match[str]) -> str:
    """So that an error's line and column stay true."""
    return re.sub(r"[^\n]", " ", match[0])


def _code_blocks(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of lines above it."""
    parts = _FENCE.split(text)
    if (len(parts) == 1 or "\n" not in text.strip()) and (inline := _INLINE_CODE.fullmatch(text)):
        yield text.count("\n", 0, inline.start(1)), inline[1]
        return
    if len(parts) == 2 and not parts[1].strip():  # Only the closing fence was copied.
        yield 0, parts[0]
        return
    line = 0
    for index, part in enumerate(parts):
        if index % 2:
            yield line, part
        line += part.count("\n") + 1


def _kind(text: str, path: Path | None) -> str:
    if find_servers.is_toml(text, path):
        return "toml"
    json_line, add_line = _JSON_LINE.search(text), command_lines.ADD_LINE.search(text)
    if add_line and not (json_line and json_line.start() < add_line.start()):
        return "add"
    return "json" if json_line else "bare"


def _servers(text: str, path: Path | None, skipped: list[Skipped]) -> list[FoundServer]:
    kind = _kind(text, path)
    if kind == "add":
        return command_lines.servers_in_add_lines(text)
    if kind == "bare":
        return command_lines.servers_in_bare(text)
    if kind == "toml":
        documents = find_servers.parse_config(text if path else _from_toml_on(text), path)
    else:
        documents = jsonc.parse_pasted(_from_json_on(text))
    for document in filter(find_servers.has_list, documents):
        strays = [name for name, value in document.items() if is_entry(value) and "args" in value]
        skipped += [
            Skipped(name, "It stands outside the list. Check the braces before it.") for name in strays
        ]
    workspace = find_servers.workspace_of(path) if path else ""
    return [found for document in documents for found in find_servers.servers_in(document, workspace)]


def _from_toml_on(text: str) -> str:
    """Without the sentence above it."""
    start = match.start() if (match := _TOML_START.search(text)) else 0
    return text if re.search(r"[\[\]=]", text[:start]) else "\n" * text.count("\n", 0, start) + text[start:]


def _from_json_on(text: str) -> str:
    """Without the sentence, or the "json" and "Copy" of a web page, that came along above it."""
    start = match.start() if (match := _JSON_LINE.search(text)) else 0
    above = text[:start]
    if re.search(r"[{}\[\]]|/\*", jsonc.without_comments(above)):
        return text
    return "\n" * above.count("\n") + re.sub(r"\A(\s*+),", r"\1 ", text[start:])
