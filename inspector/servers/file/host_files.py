"""Another host's file: which format and dialect it is written in, and the servers that it describes."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from inspector.base.errors import InputError
from inspector.servers.entry import Entry
from inspector.servers.file import jsonc, mcpb, places, registry
from inspector.servers.file.dialects import ANY_HOST, Dialect, host_of_document
from inspector.servers.file.find_servers import (
    OUR_KEY,
    FoundServer,
    distinct,
    has_list,
    in_document,
    out_of_reach,
    unnamed,
)
from inspector.servers.file.jsonc import as_list, as_object
from inspector.servers.file.read_entry import entry_from
from inspector.servers.file.text import read_text, reading, with_plain_spaces

_YAML_LINE = re.compile(
    r"^ *+(?:(?:mcpServers|mcp_servers|extensions):[ \r]*+(?:#.*)?\n(?!\s*+[{\[])"
    r"|(?:- ++)?(?:command|cmd|url|uri): ++\S)",
    re.MULTILINE,
)
# What shows that a line like YAML's is only part of a README.
_NOT_YAML = re.compile(r"^ *+(?:```|~~~|\{|\[mcp_servers)|\bmcp add\b", re.MULTILINE)
_TOML_LINE = re.compile(
    r"^[^\S\n]*+(?:\[[^\S\n]*+\W?mcp_servers\b|mcp_servers[ .=]|(?:command|url) += )", re.M
)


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
    if text.lstrip().startswith(("{", "[", '"', "/")):
        return False
    text = with_plain_spaces(text)
    line = _YAML_LINE.search(text)
    return line is not None and not _NOT_YAML.search(text, 0, line.start())


def is_toml(text: str, path: Path | None) -> bool:
    if path and path.suffix.lower() == ".toml":
        return True
    return not text.lstrip().startswith("{") and bool(_TOML_LINE.search(text))


def servers_in(document: Any, path: Path | None = None) -> Iterator[FoundServer]:
    """In another host's document, or part of one. `path` is the file that it came from."""
    package = str(places.package_of(path)) if path else ""
    if descriptions := registry.descriptions_in(document):
        for description in descriptions:
            yield from _in_registry(description)
    elif mcpb.is_manifest(document):
        yield unnamed(mcpb.entry_in(document, package), ANY_HOST, package)
    elif path and places.is_plugin_manifest(path) and "name" in as_object(document):
        yield from _in_plugin(as_object(document), places.package_of(path))
    else:
        host = (places.host_of(path) if path else "") or host_of_document(as_object(document))
        yield from in_document(document, _workspace(document, path), Dialect(host, package))


def _workspace(document: Any, path: Path | None) -> str:
    if path is None:
        return ""
    if path.suffix == ".code-workspace":
        for folder in map(as_object, as_list(as_object(document).get("folders"))):
            if isinstance(relative := folder.get("path"), str):
                return os.path.normpath(places.folder_of(path) / relative)
    return places.workspace_of(path)


def _in_registry(description: dict[str, Any]) -> Iterator[FoundServer]:
    name = registry.name_of(description)
    # The first way gets the plain name, so it should be one that works.
    for way in sorted(registry.ways_in(description), key=lambda way: bool(way.fault)):
        entry = out_of_reach(name, way.fault) if way.fault else entry_from(name, way.raw)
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
            yield FoundServer(out_of_reach(Path(file).name, why), {})
        else:
            text = read_text(folder / file)
            with reading(folder / file):
                documents += jsonc.parse_pasted(text)
    for document in documents:
        yield from in_document(document, str(folder), Dialect("Claude Code", str(folder)))
