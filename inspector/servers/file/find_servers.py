"""Finding the servers in a parsed document, and reading our own file. `host_files` reads any other.

Every command reads our own file, so this module loads none of the hosts' dialects: a caller hands one in.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from inspector.base.errors import InputError
from inspector.servers.entry import Entry
from inspector.servers.file import jsonc
from inspector.servers.file.jsonc import as_list, as_object
from inspector.servers.file.read_entry import KNOWN_KEYS, entry_from, flattened, is_entry
from inspector.servers.file.text import read_text, reading
from inspector.servers.naming import Names, telling_name

if TYPE_CHECKING:
    from inspector.servers.file.dialects import Dialect

OUR_KEY = "mcpServers"

_LIST_KEY = re.compile(r"(?:\w+\.)?(?:mcp[_-]?servers|servers)|context_servers", re.IGNORECASE)


@dataclass(frozen=True)
class FoundServer:
    entry: Entry
    raw: Any
    """With the keys that mean nothing here."""
    origin: str = ""
    """The project or host that it comes from, which tells it from another server of its name."""
    defined_twice: bool = False
    name_is_derived: bool = False
    optional: tuple[str, ...] = ()
    """Settings that its description offers, and that were left unset."""


class _ServerList(NamedTuple):
    servers: Any
    project: str = ""
    switched_off: frozenset[str] = frozenset()
    """The names that are disabled outside their entries."""
    host: str = ""
    """Where the list's key or shape tells."""


def read_own(path: Path) -> list[Entry]:
    """Our file exists only once a server is added. `Path.exists` could raise, so it is not used."""
    return list(own_entries(read_text(path), path)) if os.path.exists(path) else []  # noqa: PTH110


@lru_cache(maxsize=1)  # After a save, several parts of the window read the same text.
def own_entries(text: str, path: Path) -> Sequence[Entry]:
    with reading(path):
        document = jsonc.parse(text)
        if not isinstance(document, dict | None):
            raise InputError(f'It must hold an object, such as {{"{OUR_KEY}": {{}}}}.')
        return [found.entry for found in distinct(in_document(document, "", None))]


def has_list(document: Any) -> bool:
    return isinstance(document, dict) and any(True for _ in _lists(document, ""))


def named(name: str, raw: Any, dialect: "Dialect | None", workspace: str = "") -> FoundServer:
    """With no dialect, it is read as an entry of our own file."""
    if dialect and isinstance(raw, dict):
        try:
            raw = dialect.in_our_spelling(raw, workspace)
        except InputError as error:
            return FoundServer(out_of_reach(name, str(error)), raw)
    return FoundServer(entry_from(name, raw, workspace), raw)


def unnamed(raw: Any, dialect: "Dialect | None", workspace: str = "") -> FoundServer:
    given = as_object(raw).get("name") or as_object(raw).get("uses")
    if isinstance(given, str):
        return named(str(given), raw, dialect, workspace)
    found = named("", raw, dialect, workspace)
    return replace(found, entry=replace(found.entry, name=telling_name(found.entry)), name_is_derived=True)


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


def out_of_reach(name: str, why: str) -> Entry:
    """Nothing is wrong with it, so it is disabled and does not fail a run of all the file's servers."""
    return Entry(name, disabled=True, fault=why)


def in_document(document: Any, workspace: str, dialect: "Dialect | None") -> Iterator[FoundServer]:
    """From a whole file, the object that lists the servers, or one entry."""
    if has_list(document):
        for servers, project, switched_off, host in _lists(document, ""):
            folder = project if project and os.path.isdir(project) else workspace  # noqa: PTH112
            for found in _members(servers, folder, _narrowed(dialect, host)):
                disabled = found.entry.disabled or found.entry.name in switched_off
                yield replace(found, entry=replace(found.entry, disabled=disabled), origin=project)
    elif _is_server_list(document):
        yield from _members(document, workspace, dialect)
    elif isinstance(document, dict) and is_entry(flattened(document)):
        yield unnamed(document, dialect, workspace)


def _narrowed(dialect: "Dialect | None", host: str) -> "Dialect | None":
    return replace(dialect, host=host) if dialect and host else dialect


def _lists(holder: dict[str, Any], project: str) -> Iterator[_ServerList]:
    yield from _lists_at_top(holder, project)
    if project:
        return
    for folder, settings in as_object(holder.get("projects")).items():  # Claude Code
        yield from _lists_at_top(as_object(settings), folder or ".")
    in_container = as_object(as_object(holder.get("customizations")).get("vscode"))
    # VS Code's settings, as a dev container or a workspace file holds them.
    for settings in (in_container, in_container.get("settings"), holder.get("settings")):
        about_mcp = {key: value for key, value in as_object(settings).items() if "mcp" in key}
        yield from _lists_at_top(about_mcp, "")
    extensions = holder.get("extensions")
    if any(map(_is_goose_extension, as_list(extensions) or as_object(extensions).values())):
        yield _ServerList(extensions, host="Goose")
    if older := as_list(as_object(holder.get("experimental")).get("modelContextProtocolServers")):
        yield _ServerList(older, host="Continue")


def _lists_at_top(holder: dict[str, Any], project: str) -> Iterator[_ServerList]:
    policy = as_object(holder.get("mcp"))
    switched_off = _names(holder.get("disabledMcpServers")) | _names(policy.get("excluded"))
    for key, value in jsonc.pairs(holder):
        if _LIST_KEY.fullmatch(key) and not _is_one_server(value):
            if isinstance(value, dict | list | None):
                host = "Continue" if key == OUR_KEY and isinstance(value, list) else ""
                yield _ServerList(value or {}, project, switched_off, host)
            elif key == OUR_KEY:
                raise InputError(f'"{key}" must be an object that holds the servers by name.')
    if isinstance(policy.get("servers"), dict) and not is_entry(policy["servers"]):
        yield _ServerList(policy["servers"], project)  # VS Code's settings.json
    elif not is_entry(policy) and any(map(is_entry, policy.values())):
        yield _ServerList(policy, project)  # opencode


def _is_goose_extension(value: object) -> bool:
    keys = as_object(value)
    return bool(keys.keys() & {"cmd", "uri"}) or keys.get("type") in ("builtin", "platform")


def _is_one_server(value: Any) -> bool:
    """Tells a server that is named "servers" from a list, even one with a stray "command" key in it."""
    return is_entry(value) and not any(is_entry(value[key]) for key in value.keys() - KNOWN_KEYS)


def _is_server_list(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(is_entry, value))
    members = [member for key, member in as_object(value).items() if not _is_remark(key, member)]
    if not all(isinstance(member, dict) for member in members) or is_entry(value):
        return False
    # A single entry has objects under `transport` and `env` too, so those do not make it a list.
    candidates = [
        as_object(member) for key, member in as_object(value).items() if key not in ("transport", "env")
    ]
    return any(is_entry(flattened(member)) or "args" in member for member in candidates)


def _members(
    servers: dict[str, Any] | list[Any], workspace: str, dialect: "Dialect | None"
) -> Iterator[FoundServer]:
    if isinstance(servers, list):
        yield from (unnamed(raw, dialect, workspace) for raw in servers)
        return
    for name, raw in servers.items():
        if not _is_remark(name, raw):
            found = named(name, raw, dialect, workspace)
            if name in jsonc.clashes(servers):
                fault = f'"{name}" is defined twice, differently. Rename or remove one.'
                found = replace(found, entry=replace(found.entry, fault=fault), defined_twice=True)
            yield found


def _is_remark(key: str, value: object) -> bool:
    """Such as `"$schema"`, or the `"_comment"` that strict JSON drives people to."""
    return key.startswith(("$", "_", "//", "#", "comment")) and not isinstance(value, dict)


def _names(value: object) -> frozenset[str]:
    return frozenset(name for name in as_list(value) if isinstance(name, str))
