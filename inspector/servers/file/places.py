"""What the place of a host's file tells: whose it is, and which project or plugin it belongs to."""

import os
from pathlib import Path

_PROJECT_FOLDERS = (
    *(".vscode", ".cursor", ".zed", ".roo", ".gemini", ".codex", ".devin"),
    *(".continue", ".kiro", ".devcontainer", ".claude-plugin"),
)
_FILES_AT_A_PROJECTS_TOP = (".mcp.json", ".devcontainer.json", "librechat.yaml")


def folder_of(path: Path) -> Path:
    return Path(os.path.abspath(path)).parent  # noqa: PTH100 (a linked file belongs where the link is)


def workspace_of(path: Path) -> str:
    """The project that a host's file belongs to, if its place tells."""
    folder = folder_of(path)
    if folder.parent.name in (".continue", ".kiro", ".devcontainer"):  # These have folders of their own.
        folder = folder.parent
    if folder.name in _PROJECT_FOLDERS and str(folder.parent) != os.path.expanduser("~"):  # noqa: PTH111
        return str(folder.parent)
    at_top = path.name in _FILES_AT_A_PROJECTS_TOP or path.suffix == ".code-workspace"
    if at_top or (path.stem == "opencode" and folder.name != "opencode"):
        return str(folder)
    return ""


def package_of(path: Path) -> Path:
    """The top folder of the plugin, extension or bundle that the file describes."""
    folder = folder_of(path)
    if is_plugin_manifest(path) and folder.name.startswith(".") and folder.name.endswith("-plugin"):
        return folder.parent
    return folder


def is_plugin_manifest(path: Path) -> bool:
    return path.name == "plugin.json"


def host_of(path: Path) -> str:
    """Only for the hosts that have rules of their own in `dialects`."""
    folder = folder_of(path)
    if path.name in (".mcp.json", ".claude.json", "managed-mcp.json") or folder.name == ".claude-plugin":
        return "Claude Code"
    if (folder.name, path.name) == (".gemini", "settings.json") or path.name == "gemini-extension.json":
        return "Gemini CLI"
    if ".continue" in (folder.name, folder.parent.name):
        return "Continue"
    if path.name == "mcp-config.json":
        return "Copilot"
    return {"opencode": "opencode", "librechat": "LibreChat"}.get(path.name.partition(".")[0], "")
