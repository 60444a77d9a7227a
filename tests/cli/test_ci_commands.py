"""A CI runner reads commands from a job's output, and no server may give it one."""

import json
import re

import pytest

ORDERS = ["::error::a", " \xa0::add-mask::b", "x ##[error]c", "##VSO[task.complete]d"]
TEXT = "\n".join(["First.", *ORDERS, "", "```", *ORDERS, "```"])
OBEYED = re.compile(r"^\s*::|##(vso)?\[", re.IGNORECASE | re.MULTILINE)


@pytest.fixture(autouse=True)
def snapshots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tools = [{"name": name, "description": TEXT} for name in ["plain", *ORDERS]]
    for name, listed in (("old", []), ("new", tools)):
        servers = [
            {"name": ORDERS[0], "status": "ok", "tools": listed},
            {"name": "broken", "status": "failed", "error": TEXT},
        ]
        (tmp_path / name).write_text(json.dumps({"format": 1, "servers": servers}))


@pytest.mark.parametrize(
    "line",
    [
        *(f"audit --snapshot new --format {name}" for name in ("text", "json", "markdown", "html")),
        "list --snapshot new",
        "list --snapshot new --json",
        "show --snapshot new ::error::a --tool plain",
        "diff old new",
    ],
)
def test_no_line_is_a_command(m2h, line):
    done = m2h(*line.split())
    assert "task.complete" in done.stdout
    assert not OBEYED.search(f"{done.stdout}\n{done.stderr}")


def test_json_and_exact_text_keep_their_meaning(m2h):
    show = ("show", "--snapshot", "new", ORDERS[0], "--tool", "plain")
    assert json.loads(m2h(*show, "--json").stdout)["description"] == TEXT
    assert m2h(*show, "--exact").stdout == TEXT
