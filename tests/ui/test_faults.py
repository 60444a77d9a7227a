"""A fault of our own leaves a masked traceback, and one box that says where."""

import json
import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMessageBox

from inspector.base import log
from inspector.base.errors import InputError
from inspector.ui.runtime.faults import logging_faults


@pytest.fixture
def log_file(tmp_path):
    return tmp_path / "data" / "faults.log"


@pytest.fixture
def boxes(qapp):
    """The texts of the boxes that were shown. Each is closed as it appears."""
    texts = []

    def close():
        if isinstance(box := qapp.activeModalWidget(), QMessageBox):
            texts.append(box.text())
            box.accept()

    timer = QTimer(interval=5)
    timer.timeout.connect(close)
    timer.start()
    yield texts
    timer.stop()


def fail(text):
    raise ValueError(text)


def in_slot(text):
    QTimer.singleShot(0, lambda: fail(text))


def in_thread(text):
    thread = threading.Thread(target=fail, args=[text])
    thread.start()
    thread.join()


def caught(text):
    try:
        fail(text)
    except ValueError as error:
        log.report(error)


@pytest.mark.parametrize("fault", [in_slot, in_thread, caught])
def test_each_fault_is_logged_once_and_one_box_tells_where(fault, qapp, qtbot, boxes, log_file):
    with logging_faults(qapp):
        for text in ("first", "first", "second"):
            fault(text)
        qtbot.waitUntil(lambda: bool(boxes))
        qtbot.wait(50)
    assert [str(log_file) in text for text in boxes] == [True]
    logged = log_file.read_text("utf-8")
    assert [logged.count(text) for text in ("Error: first", "Error: second", "in fail")] == [1, 1, 2]


def test_a_fault_at_start_up_is_told_before_the_exit(qapp, boxes, log_file):
    with pytest.raises(SystemExit, match="1"), logging_faults(qapp):
        fail("early")
    assert (len(boxes), "ValueError: early" in log_file.read_text("utf-8")) == (1, True)


def test_bad_input_is_no_fault(qapp, log_file):
    with pytest.raises(InputError), logging_faults(qapp):
        raise InputError("No such file.")
    assert not log_file.exists()


def test_secrets_are_masked_by_value_and_by_shape(qapp, log_file, servers_file, monkeypatch, capsys):
    monkeypatch.setattr(log, "secrets", {"hunter2-of-a-run"})
    servers_file.parent.mkdir()
    entry = {"command": "x", "env": {"API_KEY": "hunter2-of-the-list"}}
    servers_file.write_text(json.dumps({"mcpServers": {"a": entry}}))
    with pytest.raises(SystemExit), logging_faults(qapp, unattended=True):
        in_thread("hunter2-of-a-run hunter2-of-the-list https://me:hunter2@host {'token': 'hunter2'} kept")
    for text in (log_file.read_text("utf-8"), capsys.readouterr().err):
        assert ("hunter2" in text, "kept" in text) == (False, True)


def test_the_log_stays_small_and_private(log_file):
    for _ in range(40):
        log.append(log_file, "x" * 1_000_000)
    files = list(log_file.parent.iterdir())
    assert [file.stat().st_size <= 500_000 for file in files] == [True, True]
    if sys.platform != "win32":
        assert {file.stat().st_mode & 0o777 for file in files} == {0o600}


def test_a_log_that_cannot_be_written_is_told(qapp, qtbot, boxes, log_file):
    log_file.parent.write_text("a file in the folder's place")
    with logging_faults(qapp):
        caught("lost")
        qtbot.waitUntil(lambda: bool(boxes))
    assert "cannot write" in boxes[0]
