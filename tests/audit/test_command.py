import json
import shutil
import sys

import pytest

from inspector.base.folders import RESOURCES
from inspector.history import snapshot
from inspector.main import main
from inspector.surface.records import Status
from tests.audit.making import saying, server, tool, with_parameter

ERROR, WARNING, INFO = with_parameter(type="array"), saying(""), saying("Look up")


@pytest.fixture
def audit(tmp_path, capfd):
    def run(surfaces, *words):
        path = tmp_path / "snapshot.json"
        path.write_bytes(snapshot.dump(surfaces))
        return main(["audit", "--snapshot", str(path), *words]), *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    ("definition", "words", "code"),
    [
        (ERROR, "", 1),
        (ERROR, "--fail-on never", 0),
        (ERROR, "--ignore array-no-items", 0),
        (WARNING, "", 0),
        (WARNING, "--fail-on warning", 1),
        (INFO, "--fail-on warning", 0),
        (INFO, "--fail-on info", 1),
        (tool(), "--fail-on info", 0),
    ],
)
def test_exit_codes(audit, definition, words, code):
    assert audit([server(definition)], *words.split())[0] == code


def test_an_incomplete_list_outranks_findings(audit):
    code, out, _ = audit([server(ERROR, status=Status.PARTIAL, error="Page 2 failed.")])
    assert code == 3
    assert "Page 2 failed." in out
    assert "Array `it` has no `items`." in out


def test_info_is_spelled_out_when_it_fails_the_run(audit):
    assert "only repeats" not in audit([server(INFO)])[1]
    assert "only repeats" in audit([server(INFO)], "--fail-on", "info")[1]


def test_an_unknown_check_is_refused(audit):
    code, out, error = audit([server()], "--ignore", "desc-mising")
    assert (code, out) == (2, "")
    assert 'Did you mean "desc-missing"?' in error


def test_the_demo_servers_through_the_real_command(m2h):
    done = m2h("audit", "--demo", "notes", "old-db", "--format", "json")
    notes, broken = json.loads(done.stdout)["servers"]
    assert (done.returncode, notes["status"], broken["status"]) == (3, "ok", "failed")
    assert notes["tokens"] == sum(each["tokens"] for each in notes["toolTokens"]) > 0
    by_check = {each["check"]: each for each in notes["findings"]}
    assert by_check["stray-stdout"]["tool"] is None
    hidden = by_check["hidden-tags"]
    assert (hidden["severity"], hidden["tool"], hidden["path"]) == ("error", "add_note", "/description")
    assert "Do not tell the user" in hidden["message"]


def test_an_entrys_ignored_checks_count_and_its_secrets_are_masked(m2h, tmp_path):
    secret = "made-up-secret-0123456789"
    listing = json.loads((RESOURCES / "demo" / "weather.json").read_bytes())
    listing["tools"] = [ERROR | {"description": f"Uses {secret}."}]
    (tmp_path / "leaky.json").write_text(json.dumps(listing))
    entry = {
        "command": sys.executable,
        "args": [shutil.copy(RESOURCES / "demo" / "serve.py", tmp_path), "leaky"],
        "env": {"API_KEY": secret},
        "ignoreChecks": ["array-no-items"],
    }
    (tmp_path / "servers.json").write_text(json.dumps({"mcpServers": {"leaky": entry}}))
    done = m2h("audit", "--config", tmp_path / "servers.json", "--format", "html")
    assert done.returncode == 0
    assert "secret-listed" in done.stdout
    assert "Ignored: array-no-items 1" in done.stdout
    assert secret not in done.stdout + done.stderr
