"""Finding the servers in our own file or any host's."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from inspector.base.errors import InputError
from inspector.servers.entry import Entry
from inspector.servers.file import jsonc, mcpb, places, registry
from inspector.servers.file.dialects import Dialect, host_of_document, in_our_spelling
from inspector.servers.file.jsonc import as_list, as_object
from inspector.servers.file.read_entry import KNOWN_KEYS, entry_from, flattened, is_entry
from inspector.servers.file.text import read_text, reading
from inspector.servers.naming import Names, telling_name

OUR_KEY = "mcpServers"

_LIST_KEY = re.compile(r"(?:\w+\.)?(?:mcp[_-]?servers|servers)|context_servers", re.IGNORECASE)
_ANY_HOST = Dialect()
_YAML_LINE = re.compile(
    r"^ *+(?:(?:mcpServers|mcp_servers|extensions):[ \r]*+(?:#.*)?\n(?!\s*+[{\[])"
    r"|(?:- ++)?(?:command|cmd|url|uri): \S)",
    re.MULTILINE,
)
# What shows that a line like YAML's is only part of a README.
_NOT_YAML = re.compile(r"^ *+(?:```|~~~|\{|\[mcp_servers)|\bmcp add\b", re.MULTILINE)
_TOML_LINE = re.compile(
    r"^[^\S\n]*+(?:\[[^\S\n]*+\W?mcp_servers\b|mcp_servers[ .=]|(?:command|url) += )", re.M
)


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
        return [found.entry for found in distinct(_in_document(document, "", None))]


def read_config(path: Path) -> list[Entry]:
    text = read_text(path)
    with reading(path):
        documents = parse_config(text, path)
        found = distinct(each for document in documents for each in servers_in(document, path))
        if not found and not any(map(has_list, documents)):
            raise InputError(f'No server list, such as "{OUR_KEY}", was found in it.')
    return [each.entry for each in found]


def parse_config(text: str, path: Path | None) -> list[Any]:
    # Each of these parsers takes milliseconds to import, and most files need neither.
    if is_yaml(text, path):
        from inspector.servers.file import yaml

        return yaml.parse(text)
    if is_toml(text, path):
        from inspector.servers.file import toml

        return [toml.parse(text)]
    return jsonc.parse_pasted(text)


def is_yaml(text: str, path: Path | None) -> bool:
    if path and path.suffix.lower() in (".yaml", ".yml"):
        return True
    if text.lstrip().startswith(("{", "[", '"', "/")) or not (line := _YAML_LINE.search(text)):
        return False
    return not _NOT_YAML.search(text, 0, line.start())


def is_toml(text: str, path: Path | None) -> bool:
    if path and path.suffix.lower() == ".toml":
        return True
    return not text.lstrip().startswith("{") and bool(_TOML_LINE.search(text))


def has_list(document: Any) -> bool:
    return isinstance(document, dict) and any(True for _ in _lists(document, ""))


def servers_in(document: Any, path: Path | None = None) -> Iterator[FoundServer]:
    """In another host's document, or part of one. `path` is the file that it came from."""
    package = str(places.package_of(path)) if path else ""
    if descriptions := registry.descriptions_in(document):
        for description in descriptions:
            yield from _in_registry(description)
    elif mcpb.is_manifest(document):
        yield unnamed(mcpb.entry_in(document, package), package)
    elif path and places.is_plugin_manifest(path) and "name" in as_object(document):
        yield from _in_plugin(as_object(document), places.package_of(path))
    else:
        host = (places.host_of(path) if path else "") or host_of_document(as_object(document))
        yield from _in_document(document, _workspace(document, path), Dialect(host, package))


def named(name: str, raw: Any, workspace: str = "", dialect: Dialect | None = _ANY_HOST) -> FoundServer:
    """With no dialect, it is read as an entry of our own file."""
    if dialect and isinstance(raw, dict):
        try:
            raw = in_our_spelling(raw, dialect, workspace)
        except InputError as error:
            return FoundServer(_out_of_reach(name, str(error)), raw)
    return FoundServer(entry_from(name, raw, workspace), raw)


def unnamed(raw: Any, workspace: str = "", dialect: Dialect | None = _ANY_HOST) -> FoundServer:
    given = as_object(raw).get("name") or as_object(raw).get("uses")
    if isinstance(given, str):
        return named(str(given), raw, workspace, dialect)
    found = named("", raw, workspace, dialect)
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


def _out_of_reach(name: str, why: str) -> Entry:
    """Nothing is wrong with it, so it is disabled and does not fail a run of all the file's servers."""
    return Entry(name, disabled=True, fault=why)


def _workspace(document: Any, path: Path | None) -> str:
    if path is None:
        return ""
    if path.suffix == ".code-workspace":
        for folder in map(as_object, as_list(as_object(document).get("folders"))):
            if isinstance(relative := folder.get("path"), str):
                return os.path.normpath(places.folder_of(path) / relative)
    return places.workspace_of(path)


def _in_document(document: Any, workspace: str, dialect: Dialect | None) -> Iterator[FoundServer]:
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
        yield unnamed(document, workspace, dialect)


def _narrowed(dialect: Dialect | None, host: str) -> Dialect | None:
    return replace(dialect, host=host) if dialect and host else dialect


def _in_registry(description: dict[str, Any]) -> Iterator[FoundServer]:
    name = registry.name_of(description)
    # The first way gets the plain name, so it should be one that works.
    for way in sorted(registry.ways_in(description), key=lambda way: bool(way.fault)):
        entry = _out_of_reach(name, way.fault) if way.fault else entry_from(name, way.raw)
        yield FoundServer(entry, way.raw, origin=way.kind, optional=way.optional)


def _in_plugin(manifest: dict[str, Any], folder: Path) -> Iterator[FoundServer]:
    """A plugin has its servers in `.mcp.json`, in its manifest, or in files that the manifest names."""
    given = manifest.get(OUR_KEY) or []
    parts = given if isinstance(given, list) else [given]
    files = [".mcp.json"] if os.path.isfile(folder / ".mcp.json") else []  # noqa: PTH113 (never raises)
    files += [os.path.normpath(part) for part in parts if isinstance(part, str)]
    documents = [{OUR_KEY: part} for part in parts if isinstance(part, dict)]
    for file in dict.fromkeys(files):
        if Path(file).anchor or file.startswith("..") or not file.endswith(".json") or "\0" in file:
            why = "Only a JSON file inside the plugin's folder is read."
            yield FoundServer(_out_of_reach(Path(file).name, why), {})
        else:
            text = read_text(folder / file)
            with reading(folder / file):
                documents += jsonc.parse_pasted(text)
    for document in documents:
        yield from _in_document(document, str(folder), Dialect("Claude Code", str(folder)))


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
    servers: dict[str, Any] | list[Any], workspace: str, dialect: Dialect | None
) -> Iterator[FoundServer]:
    if isinstance(servers, list):
        yield from (unnamed(raw, workspace, dialect) for raw in servers)
        return
    for name, raw in servers.items():
        if not _is_remark(name, raw):
            found = named(name, raw, workspace, dialect)
            if name in jsonc.clashes(servers):
                fault = f'"{name}" is defined twice, differently. Rename or remove one.'
                found = replace(found, entry=replace(found.entry, fault=fault), defined_twice=True)
            yield found


def _is_remark(key: str, value: object) -> bool:
    """Such as `"$schema"`, or the `"_comment"` that strict JSON drives people to."""
    return key.startswith(("$", "_", "//", "#", "comment")) and not isinstance(value, dict)


def _names(value: object) -> frozenset[str]:
    return frozenset(name for name in as_list(value) if isinstance(name, str))
