import queue
import time

import pytest

from inspector.base import folder_watch
from inspector.base.errors import InputError
from inspector.base.folder_watch import Watch

QUIET = 0.25


@pytest.fixture
def watching(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_watch, "_POLL_SECONDS", 0.01)
    calls, watches = queue.Queue(), []

    def start(then=lambda: None):
        watches.append(Watch(tmp_path, lambda: (then(), calls.put(True))))
        return calls

    yield start
    for each in watches:
        each.stop()


def write(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_saving_and_deleting_are_noticed_at_any_depth(tmp_path, watching):
    calls = watching()
    write(tmp_path / "dist" / "deep" / "index.js")
    assert calls.get(timeout=10)
    (tmp_path / "dist" / "deep" / "index.js").unlink()
    assert calls.get(timeout=10)


def test_what_is_no_source_is_ignored(tmp_path, watching):
    write(tmp_path / "any-name" / "pyvenv.cfg")
    calls = watching()
    folders = [".git/index", "node_modules/a/b.js", "any-name/lib/a.py", "src/__pycache__/a", "logs/today"]
    for name in [
        *folders,
        ".a.py.swp",
        "a.py~",
        ".#a.py",
        "server.log",
        "app.log.1",
        "a.db-wal",
        "a.sqlite3",
    ]:
        write(tmp_path / name)
    time.sleep(QUIET)
    assert calls.empty()
    write(tmp_path / "catalog.py")
    assert calls.get(timeout=10)


def test_a_server_that_writes_its_own_data_does_not_refresh_for_ever(tmp_path, watching):
    starts = []

    def start_server():
        starts.append("x")
        write(tmp_path / "state.json", "".join(starts))

    calls = watching(start_server)
    write(tmp_path / "server.py")
    assert calls.get(timeout=10)
    time.sleep(2 * QUIET)
    settled = len(starts)
    assert settled < 8
    while not calls.empty():
        calls.get()
    write(tmp_path / "server.py", "edited")
    assert calls.get(timeout=10)


def test_refusals(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="not a folder"):
        Watch(tmp_path / "missing", print)
    monkeypatch.setattr(folder_watch, "ENTRIES", 1)
    write(tmp_path / "a" / "b")
    with pytest.raises(InputError, match="limit of 1 files"):
        Watch(tmp_path, print)


def test_saving_one_data_file_again_and_again_always_refreshes(tmp_path, monkeypatch):
    monkeypatch.setattr(folder_watch, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(folder_watch, "_SHUTDOWN_SECONDS", -1)
    calls = queue.Queue()
    watcher = Watch(tmp_path, lambda: calls.put(True))
    try:
        for number in range(6):
            write(tmp_path / "tools.json", "x" * (number + 1))
            assert calls.get(timeout=10)
            watcher.run_ended()
    finally:
        watcher.stop()
