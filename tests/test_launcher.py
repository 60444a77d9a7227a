import configparser
import platform
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QFileInfo

from inspector.cli.launcher_command import write_bundle, write_desktop_entry


@pytest.mark.skipif(sys.platform != "linux", reason="Desktop entries")
def test_the_entry_starts_the_app_and_can_be_removed(m2h, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    path = tmp_path / "applications" / "m2h.desktop"
    assert m2h("launcher").returncode == 0
    entry = configparser.ConfigParser()
    entry.read(path)
    command = shlex.split(entry["Desktop Entry"]["Exec"])
    assert subprocess.check_output([*command, "--version"], cwd=tmp_path).startswith(b"M2H Inspector")
    assert m2h("launcher", "--remove").returncode == 0
    assert not path.exists()


def test_an_odd_path_is_escaped_as_desktop_entries_require(tmp_path):
    write_desktop_entry(tmp_path / "entry", '/a b/100%/$x"/python')
    assert 'Exec="/a b/100%%/\\\\$x\\\\"/python" -P -m inspector\n' in (tmp_path / "entry").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="Runs a shell script")
def test_the_bundle_runs_the_python_that_it_was_given(tmp_path):
    python = tmp_path / "it's $here"
    python.write_text('#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)
    write_bundle(tmp_path / "App.app", str(python))
    contents = tmp_path / "App.app" / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    assert subprocess.check_output([contents / "MacOS" / about["CFBundleExecutable"]]) == b"-P -m inspector\n"
    assert (contents / "Resources" / about["CFBundleIconFile"]).read_bytes().startswith(b"icns")
    assert about["LSArchitecturePriority"] == [platform.machine()]


@pytest.mark.skipif(sys.platform != "win32", reason="The Start menu")
def test_the_shortcut_leads_to_pythonw_and_can_be_removed(m2h, tmp_path, monkeypatch):
    monkeypatch.setenv("APPDATA", str(tmp_path / "Zoë's"))
    done = m2h("launcher")
    (path,) = tmp_path.rglob("M2H Inspector.lnk")
    assert (done.returncode, done.stderr) == (0, f"Added {path}\n")
    assert Path(QFileInfo(path).symLinkTarget()) == Path(sys.executable).with_name("pythonw.exe")
    assert "-P -m inspector".encode("utf-16-le") in path.read_bytes()
    assert m2h("launcher", "--remove").returncode == 0
    assert not path.exists()
