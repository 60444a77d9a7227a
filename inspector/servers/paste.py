"""Whatever was pasted, dropped or piped in, read into a plan. Nothing in it is started or opened."""

import re
from collections.abc import Iterator
from pathlib import Path

from inspector.base.errors import InputError
from inspector.base.limits import CONFIG_BYTES, MB
from inspector.servers import commands, config, jsonc
from inspector.servers.config import Found
from inspector.servers.dialects import is_entry
from inspector.servers.plan import Plan, Skipped, nothing_to_add, plan_of
from inspector.servers.text import CURLY_QUOTES, ODD_SPACES, PlacedError, read_text

_FENCE = re.compile(r"^[^\S\n]*+(?:```|~~~)[^`\n{]*+(?:\n|\Z)", re.MULTILINE)
_INLINE_CODE = re.compile(r"\s*+`++(?:jsonc? )?+([^`]++)`++\s*+")
_LEAD_IN = re.compile(r"\A\w[\w ,.]*+: (?=\{)")
_QUOTE = f'["{CURLY_QUOTES}]'
_JSON_LINE = re.compile(
    rf"^(?:[^\S\n]|[{ODD_SPACES},])*+"
    rf"(?:\{{(?!env:)|\[\s*+(?:[{{\]/]|\Z)|/\*(?!\S*/\w)|{_QUOTE}[^\"{CURLY_QUOTES}\n]*+{_QUOTE}[\s{ODD_SPACES}]*+:)",
    re.MULTILINE,
)
_EXPECTED = "Expected is a configuration in JSON or TOML, an `mcp add` line, a URL or a command."


def read_file(path: Path) -> Plan:
    return read_paste(read_text(path), path)


def read_paste(text: str, path: Path | None = None) -> Plan:
    """Raises InputError unless there is at least one server to add. `path` is where the text came from."""
    if len(text) > CONFIG_BYTES:
        raise InputError(f"The text is larger than the limit of {CONFIG_BYTES // MB} MB.")
    text = _LEAD_IN.sub(lambda match: " " * len(match[0]), text.removeprefix("\ufeff"))
    if "\n" not in text:
        text = text.replace("\r", "\n")
    blocks = list(_code_blocks(text)) or [(0, text)]
    found: list[Found] = []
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
    raise nothing_to_add(plan.skipped) if plan.skipped else InputError(f"No server was found. {_EXPECTED}")


def _code_blocks(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of lines above it."""
    parts = _FENCE.split(text)
    if len(parts) == 1 and (inline := _INLINE_CODE.fullmatch(text)):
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
    if config.is_toml(text, path):
        return "toml"
    json_line, add_line = _JSON_LINE.search(text), commands.ADD_LINE.search(text)
    if add_line and not (json_line and json_line.start() < add_line.start()):
        return "add"
    return "json" if json_line else "bare"


def _servers(text: str, path: Path | None, skipped: list[Skipped]) -> list[Found]:
    kind = _kind(text, path)
    if kind == "add":
        return commands.servers_in_add_lines(text)
    if kind == "bare":
        return commands.servers_in_bare(text)
    documents = config.parse_config(text, path) if kind == "toml" else jsonc.parse_pasted(_from_json_on(text))
    for document in filter(config.has_list, documents):
        strays = [name for name, value in document.items() if is_entry(value) and "args" in value]
        skipped += [
            Skipped(name, "It stands outside the list. Check the braces before it.") for name in strays
        ]
    workspace = config.workspace_of(path) if path else ""
    return [found for document in documents for found in config.servers_in(document, workspace)]


def _from_json_on(text: str) -> str:
    """Without the sentence, or the "json" and "Copy" of a web page, that came along above it."""
    start = match.start() if (match := _JSON_LINE.search(text)) else 0
    above = text[:start]
    if re.search(r"[{}\[\]]|/\*", jsonc.without_comments(above)):
        return text
    return "\n" * above.count("\n") + re.sub(r"\A(\s*+),", r"\1 ", text[start:])
