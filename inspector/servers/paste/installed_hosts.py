"""The files in which the hosts installed for this user keep their servers. They are only ever read."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from inspector.base.errors import InputError
from inspector.servers.file import find_servers, host_files, jsonc
from inspector.servers.file.jsonc import as_list, as_object
from inspector.servers.file.text import read_text, reading
from inspector.servers.paste.plan import Plan, Unusable, nothing_to_add, plan_of

_PLUGIN = "Claude Code plugin"
# A path starts at the home folder, at APP (where desktop programs keep settings), or at a variable.
_FILES = {
    "Claude Desktop": (
        "APP/Claude/claude_desktop_config.json",
        "$LOCALAPPDATA/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
    ),
    "Claude Code": ("~/.claude.json", "$CLAUDE_CONFIG_DIR/.claude.json"),
    "VS Code": (
        "APP/Code*/User/mcp.json",
        "APP/Code*/User/profiles/*/mcp.json",
        "APP/Code*/User/settings.json",
    ),
    "Copilot": ("~/.copilot/mcp-config.json", "$COPILOT_HOME/mcp-config.json"),
    "Cursor": ("~/.cursor/mcp.json",),
    "Windsurf": (
        "~/.codeium/windsurf/mcp_config.json",
        "~/.config/devin/mcp_config.json",
        "$APPDATA/devin/mcp_config.json",
    ),
    "Zed": (
        "~/.config/zed/settings.json",
        "$XDG_CONFIG_HOME/zed/settings.json",
        "$APPDATA/Zed/settings.json",
    ),
    "Codex": ("~/.codex/config.toml", "$CODEX_HOME/config.toml"),
    "Gemini CLI": ("~/.gemini/settings.json", "~/.gemini/extensions/*/gemini-extension.json"),
    "Cline": (
        "~/.cline/data/settings/cline_mcp_settings.json",
        "~/.cline/mcp.json",
        "APP/Code*/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
    ),
    "Roo": ("APP/Code*/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",),
    "opencode": (
        "~/.config/opencode/opencode.json",
        "~/.config/opencode/opencode.jsonc",
        "$OPENCODE_CONFIG/",
    ),
    "Antigravity": ("~/.gemini/config/mcp_config.json", "~/.gemini/antigravity/mcp_config.json"),
    "Kiro": ("~/.kiro/settings/mcp.json",),
    "Goose": (
        "~/.config/goose/config.yaml",
        "$XDG_CONFIG_HOME/goose/config.yaml",
        "$APPDATA/Block/goose/config/config.yaml",
    ),
    "Continue": (
        "~/.continue/config.yaml",
        "~/.continue/config.json",
        "~/.continue/mcpServers/*.y*ml",
        "~/.continue/mcpServers/*.json",
    ),
    "MCP Inspector": ("~/.mcp-inspector/mcp.json", "$MCP_CATALOG_PATH/"),
}


def installed_files() -> dict[Path, str]:
    """Each file that exists, and its host."""
    files: dict[Path, str] = {}
    for host, places in _FILES.items():
        for place in places:
            base, _, pattern = place.partition("/")
            if folder := _folder(base):
                paths = sorted(Path(folder).glob(pattern)) if "*" in pattern else [Path(folder, pattern)]
                files |= {path: host for path in paths if os.path.isfile(path)}  # noqa: PTH113 (never raises)
    return files


def _plugin_files() -> Iterator[Path]:
    """For each plugin that Claude Code has installed, its manifest or else its `.mcp.json`."""
    record = Path(
        _folder("$CLAUDE_CONFIG_DIR") or f"{_folder('~')}/.claude", "plugins/installed_plugins.json"
    )
    if not os.path.isfile(record):  # noqa: PTH113
        return
    text = read_text(record)
    with reading(record):
        plugins = as_object(as_object(jsonc.parse(text)).get("plugins"))
    for installs in plugins.values():
        for install in map(as_object, as_list(installs) or [installs]):
            if isinstance(folder := install.get("installPath"), str):
                files = (Path(folder, ".claude-plugin/plugin.json"), Path(folder, ".mcp.json"))
                yield from islice(filter(os.path.isfile, files), 1)


def _servers_in_file(path: Path, is_plugin: bool) -> list[find_servers.FoundServer]:
    text = read_text(path)
    with reading(path):
        documents = host_files.parse_config(text, path)
        # A host's settings may have a command for something else, such as its terminal.
        lists = [document for document in documents if is_plugin or find_servers.has_list(document)]
        return [found for document in lists for found in host_files.servers_in(document, path)]


def read_hosts() -> Plan:
    """Raises InputError unless there is at least one server to add."""
    found, skipped = [], []
    files = installed_files()
    try:
        files |= dict.fromkeys(_plugin_files(), _PLUGIN)
    except InputError as error:
        skipped.append(Unusable(_PLUGIN, str(error)))
    for path, host in files.items():
        try:
            listed = _servers_in_file(path, is_plugin=host == _PLUGIN)
            found += [replace(each, origin=each.origin or host) for each in listed]
        except InputError as error:
            skipped.append(Unusable(host, str(error)))
    plan = plan_of(found, skipped)
    if plan.additions:
        return plan
    if plan.skipped:
        raise nothing_to_add(plan.skipped)
    raise InputError(f"No server was found in the files of these hosts: {', '.join(_FILES)}.")


def _folder(base: str) -> str:
    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home raises where there is none)
    if base != "APP":
        return home if base == "~" else os.environ.get(base[1:], "")
    by_system = {"darwin": f"{home}/Library/Application Support", "win32": os.environ.get("APPDATA", "")}
    return by_system.get(sys.platform, os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config")
