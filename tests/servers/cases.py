"""Texts as people paste them, with what each must give. Names and packages are invented."""

import json
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parent / "paste-cases.json").read_bytes())
every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])


def assert_servers(case, stored):
    """`stored` is an `mcpServers` object. A case says nothing of timeouts and the like."""
    keys = ("command", "args", "env", "cwd", "url", "headers")
    expected = case["expect"]["servers"]
    assert expected == {
        "*" if "*" in expected else name: {"transport": entry["type"]}
        | {k: entry[k] for k in keys if k in entry}
        for name, entry in stored.items()
    }
    assert len(stored) == len(expected)


def empty_home(folder, monkeypatch):
    """Keeps Import away from the developer's own hosts."""
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder))
    for name in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "COPILOT_HOME", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OPENCODE_CONFIG", "MCP_CATALOG_PATH"):
        monkeypatch.delenv(name, raising=False)
    return folder
