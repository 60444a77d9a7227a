"""Finding the servers in our own file or any host's."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from inspector.base.errors import InputError
from inspector.servers.entry import Entry
from inspector.servers.file import jsonc
from inspector.servers.file.read_entry import KNOWN_KEYS, entry_from, flattened, is_entry
from inspector.servers.file.text import read_text, reading
from inspector.servers.naming import Names, derived_name

OUR_KEY = "mcpServers"

_LIST_KEY = re.compile(r"(?:\w+\.)?(?:mcp[_-]?servers|servers)|context_servers", re.IGNORECASE)
_PROJECT_FOLDERS = (".vscode", ".cursor", ".zed", ".roo", ".gemini", ".codex", ".devin")
_TOML_LINE = re.compile(
    r"^[^\S\n]*+(?:\[[^\S\n]*+\W?mcp_servers\b|mcp_servers[ .=]|(?:command|url) += )", re.M
)


@dataclass(frozen=True)
class FoundServer:
    entry: Entry
    raw: Any
    """As its host spelled it."""
    origin: str = ""
    """The project or host that it comes from, which tells it from another server of its name."""
    defined_twice: bool = False


def read_own(path: Path) -> list[Entry]:
    """Our file exists only once a server is added. `Path.exists` could raise, so it is not used."""
    return list(own_entries(read_text(path), path)) if os.path.exists(path) else []  # noqa: PTH110


@lru_cache(maxsize=1)  # After a save, several parts of the window read the same text.
def own_entries(text: str, path: Path) -> Sequence[Entry]:
    with reading(path):
        document = jsonc.parse(text)
        if not isinstance(document, dict | None):
            raise InputError(f'It must hold an object, such as {{"{OUR_KEY}": {{}}}}.')
        return [found.entry for found in distinct(servers_in(document))]


def read_config(path: Path) -> list[Entry]:
    text = read_text(path)
    with reading(path):
        documents = parse_config(text, path)
        found = distinct(each for document in documents for each in servers_in(document, workspace_of(path)))
        if not found and not any(map(has_list, documents)):
            raise InputError(f'No server list, such as "{OUR_KEY}", was found in it.')
    return [each.entry for each in found]


def parse_config(text: str, path: Path | None) -> list[Any]:
    if is_toml(text, path):
        from inspector.servers.file import toml

        return [toml.parse(text)]
    return jsonc.parse_pasted(text)


def is_toml(text: str, path: Path | None) -> bool:
    if path and path.suffix.lower() == ".toml":
        return True
    return not text.lstrip().startswith("{") and bool(_TOML_LINE.search(text))


def workspace_of(path: Path) -> str:
    """The project that a host's file belongs to, if its place tells."""
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100 (a linked file belongs where the link is)
    if folder.name in _PROJECT_FOLDERS and str(folder.parent) != os.path.expanduser("~"):  # noqa: PTH111
        return str(folder.parent)
    in_project = path.name == ".mcp.json" or (path.stem == "opencode" and folder.name != "opencode")
    return str(folder) if in_project else ""


def has_list(document: Any) -> bool:
    return isinstance(document, dict) and any(True for _ in _lists(document, ""))


def servers_in(document: Any, workspace: str = "") -> Iterator[FoundServer]:
    """From a whole file, the object that lists the servers, or one entry."""
    if has_list(document):
        for servers, project, switched_off in _lists(document, ""):
            folder = project if project and os.path.isdir(project) else workspace  # noqa: PTH112
            for found in _members(servers, folder):
                disabled = found.entry.disabled or found.entry.name in switched_off
                yield replace(found, entry=replace(found.entry, disabled=disabled), origin=project)
    elif _is_server_list(document):
        yield from _members(document, workspace)
    elif isinstance(document, dict) and is_entry(flattened(document)):
        yield unnamed(document, workspace)


def named(name: str, raw: Any) -> FoundServer:
    return FoundServer(entry_from(name, raw), raw)


def unnamed(raw: Any, workspace: str = "") -> FoundServer:
    entry, given = entry_from("", raw, workspace), _object(raw).get("name")
    name = str(given) if isinstance(given, str) and given else derived_name(entry)
    return FoundServer(replace(entry, name=name), raw)


def distinct(all_found: Iterable[FoundServer]) -> list[FoundServer]:
    """An identical repeat counts once. Another server of that name gets its origin or a number added."""
    listed = list(all_found)
    names, seen = Names(found.entry.name for found in listed), set[str]()
    kept: dict[str, FoundServer] = {}
    counts = Counter(found.entry.name for found in listed)
    for found in listed:
        entry = found.entry
        if counts[entry.name] == 1:
            kept[entry.name] = found
        elif (identity := repr(entry) + entry.oauth.client_secret) not in seen:
            seen.add(identity)
            if (name := entry.name) in kept:
                folder = re.split(r"[/\\]", found.origin.rstrip("/\\"))[-1]
                name = names.claim(f"{name} ({folder})" if folder else name)
                found = replace(found, entry=replace(entry, name=name))
            kept[name] = found
    return list(kept.values())


def _lists(holder: dict[str, Any], project: str) -> Iterator[tuple[Any, str, set[str]]]:
    """Each server list, its project, and the names that are switched off outside their entries."""
    policy = _object(holder.get("mcp"))
    switched_off = _names(holder.get("disabledMcpServers")) | _names(policy.get("excluded"))
    for key, value in jsonc.pairs(holder):
        if _LIST_KEY.fullmatch(key) and not _is_one_server(value):
            if isinstance(value, dict | list | None):
                yield value or {}, project, switched_off
            elif key == OUR_KEY:
                raise InputError(f'"{key}" must be an object that holds the servers by name.')
    if isinstance(policy.get("servers"), dict) and not is_entry(policy["servers"]):
        yield policy["servers"], project, set()  # VS Code's settings.json
    elif not is_entry(policy) and any(map(is_entry, policy.values())):
        yield policy, project, set()  # opencode
    if not project:
        for folder, settings in _object(holder.get("projects")).items():  # Claude Code
            yield from _lists(_object(settings), folder or ".")


def _is_one_server(value: Any) -> bool:
    """Tells a server that is named "servers" from a list, even one with a stray "command" key in it."""
    return is_entry(value) and not any(is_entry(value[key]) for key in value.keys() - KNOWN_KEYS)


def _is_server_list(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(is_entry, value))
    members = [member for key, member in _object(value).items() if not _is_remark(key, member)]
    if not all(isinstance(member, dict) for member in members) or is_entry(value):
        return False
    # A single entry has objects under `transport` and `env` too, so those do not make it a list.
    candidates = [
        _object(member) for key, member in _object(value).items() if key not in ("transport", "env")
    ]
    return any(is_entry(flattened(member)) or "args" in member for member in candidates)


def _members(servers: dict[str, Any] | list[Any], workspace: str) -> Iterator[FoundServer]:
    if isinstance(servers, list):
        yield from (unnamed(raw, workspace) for raw in servers)
        return
    for name, raw in servers.items():
        if not _is_remark(name, raw):
            entry, twice = entry_from(name, raw, workspace), name in jsonc.clashes(servers)
            if twice:
                entry = replace(entry, fault=f'"{name}" is defined twice, differently. Rename or remove one.')
            yield FoundServer(entry, raw, defined_twice=twice)


def _is_remark(key: str, value: object) -> bool:
    """Such as `"$schema"`, or the `"_comment"` that strict JSON drives people to."""
    return key.startswith(("$", "_", "//", "#", "comment")) and not isinstance(value, dict)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _names(value: object) -> set[str]:
    return {name for name in value if isinstance(name, str)} if isinstance(value, list) else set()
