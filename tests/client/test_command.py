import json
import os
import sys
from pathlib import Path

import anyio
import pytest

from inspector.client.failures import RunFailed
from inspector.client.inspection import Inspection
from inspector.client.stdio.command import prepare
from inspector.client.stdio.win32 import batch_line
from inspector.servers.entry import Entry
from inspector.servers.secrets import MASK
from inspector.servers.variables import resolve
from tests import wine
from tests.peers import inspect, program, scripted

posix = pytest.mark.skipif(sys.platform == "win32", reason="Makes shell scripts")
windows = pytest.mark.skipif(sys.platform != "win32", reason="Only Windows has these")


def test_a_saved_server_inherits_settings_and_no_credentials(monkeypatch):
    passed = ["LC_ALL", "HTTPS_PROXY", "NODE_EXTRA_CA_CERTS", "UV_INDEX_URL", "NPM_CONFIG_REGISTRY"]
    withheld = ["GITHUB_TOKEN", "AWS_PROFILE", "UV_PUBLISH_TOKEN", "NPM_CONFIG__AUTH", "PYTHONPATH"]
    for name in passed + withheld:
        monkeypatch.setenv(name, "x")
    env = prepare(Entry("s", command=sys.executable, env={"OWN": "1", "LC_ALL": "C"})).env
    assert [name for name in passed + withheld if name in env] == passed
    assert (env["OWN"], env["LC_ALL"]) == ("1", "C")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent))
    assert prepare(Entry("s", command=sys.executable, from_shell=True)).env == os.environ


@posix
def test_lookup_goes_from_the_entrys_path_to_ours_to_the_usual_places(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "ours"))
    monkeypatch.delenv("NVM_DIR", raising=False)
    places = ["own", "ours", ".local/bin", ".nvm/versions/node/v22.1.0/bin", ".nvm/versions/node/v9.0.0/bin"]
    paths = [program(tmp_path / place / "m2h-test-tool") for place in places]
    for path in paths:
        words, env, _ = prepare(Entry("s", command="m2h-test-tool", env={"PATH": str(tmp_path / "own")}))
        assert words == [path]
        assert str(Path(path).parent) in env["PATH"].split(os.pathsep)
        Path(path).unlink()


@posix
def test_a_relative_command_is_found_from_the_working_folder(tmp_path):
    program(tmp_path / "serve", "#!/bin/sh\npwd >&2; exit 4\n")
    run, _ = inspect(Entry("s", command="./serve", cwd=str(tmp_path)))
    assert (run.failure.headline, run.failure.output) == ("Exited with code 4", str(tmp_path.resolve()))


@posix
def test_what_cannot_start_says_why(tmp_path):
    (tmp_path / "plain.py").touch()
    for fields, words in [
        ({"command": "m2h-test-tool", "env": {"PATH": "/first"}}, "not found. Looked in: /first, "),
        ({"command": str(tmp_path / "absent")}, "was not found"),
        ({"command": str(tmp_path / "plain.py")}, "Permission denied"),
        ({"command": program(tmp_path / "text", "hello")}, "Exec format error"),
        ({"command": "sh", "cwd": str(tmp_path / "absent")}, "working folder"),
        ({"command": "sh", "fault": "It has two commands."}, "It has two commands."),
    ]:
        run, _ = inspect(Entry("s", **fields))
        assert (run.surface.status, words in run.surface.error) == ("failed", True), run.surface.error
        assert run.failure.advice


def test_an_unset_variable_is_noted():
    run, _ = inspect(Entry("s", command="m2h-test-tool", args=("${M2H_TEST_UNSET}",)))
    assert ["M2H_TEST_UNSET" in note for note in run.notes] == [True]


def test_arguments_for_a_batch_file_cannot_become_commands():
    words = [r"C:\Program Files\npx.cmd", "-y", "@a/b", "", "a&b", 'x"&calc', "%PATH%", "C:\\dir\\"]
    expected = r'"C:\Program Files\npx.cmd" -y @a/b "" "a&b" "x""&calc" "%PATH%" "C:\dir\\"'
    assert batch_line(words) == expected
    with pytest.raises(RunFailed, match="line break"):
        batch_line(["a.cmd", "x\ncalc"])


def test_a_short_answer_to_an_input_is_masked_in_the_command_line():
    entry = Entry("s", command=sys.executable, args=("-c", "pass", "--pin", "${input:pin}"))
    inspection, runs = Inspection(resolve(entry, {"pin": "x4711"})), []
    anyio.run(inspection.run, runs.append)
    assert runs[0].address.endswith(MASK) or runs[0].address.endswith(f"'{MASK}'")
    assert not any("x4711" in each.text for each in inspection.traffic.entries())


@posix
@pytest.mark.parametrize("from_shell", [False, True])
def test_a_launcher_given_by_its_full_path_finds_the_interpreter_beside_it(tmp_path, from_shell):
    program(tmp_path / "m2h-test-node", "#!/bin/sh\nexit 4\n")
    launcher = program(tmp_path / "npx", "#!/usr/bin/env m2h-test-node\n")
    run, _ = inspect(Entry("s", command=launcher, from_shell=from_shell))
    assert run.failure.headline == "Exited with code 4"


@windows
@pytest.mark.parametrize(
    "args",
    [
        ("-y", "@a/b", "", "two words", "a&b", "a|b>c", "!OS!", "C:\\dir\\", "é"),
        pytest.param(("%OS%", "a%20b"), marks=wine.gap("its cmd.exe expands a line more than once")),
    ],
)
def test_a_batch_file_is_found_by_its_bare_name_and_gets_its_arguments_whole(tmp_path, args):
    folder = tmp_path / "Program Files (x86)"
    show = "import json, sys; sys.exit(json.dumps(sys.argv[1:]))"
    program(folder / "show.py", show)
    program(folder / "npx.cmd", f'@"{sys.executable}" "{folder / "show.py"}" %*\n')
    run, _ = inspect(Entry("s", command="npx", args=args, env={"Path": str(folder)}, era="legacy"))
    assert json.loads(run.failure.output) == list(args)


@windows
def test_a_crash_code_is_given_as_windows_documents_it():
    run, _ = inspect(scripted("die(0xC0000005 - 2**32)", era="legacy"))
    assert run.failure.headline == "Exited with code 0xC0000005"


@windows
def test_a_server_that_gets_no_job_is_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr("inspector.client.stdio.win32._EXTENDED_LIMITS", 9999)
    run, _ = inspect(scripted(f"open({str(tmp_path / 'ran')!r}, 'w')"))
    assert "refused to track" in run.failure.cause
    assert not (tmp_path / "ran").exists()
