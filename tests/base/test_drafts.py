"""What a killed save leaves behind."""

import os
import subprocess
import sys

from inspector.base.files import locked, write_private


def kill_a_save(path):
    script = (
        "import os, pathlib, sys; from inspector.base.files import write_private;"
        "write_private(pathlib.Path(sys.argv[1]), map(os._exit, [9]))"
    )
    before = set(path.parent.iterdir())
    subprocess.run([sys.executable, "-c", script, path], timeout=60)
    (draft,) = set(path.parent.iterdir()) - before
    return draft


def test_the_next_edit_removes_the_drafts_of_its_file(tmp_path):
    path, released, foreign = (tmp_path / name for name in ("a.json", ".a.json.k2_x9qzp.tmp", ".a.json.tmp"))
    released.touch()
    foreign.touch()
    draft = kill_a_save(path)
    with locked(path):
        assert [each.exists() for each in (draft, released, foreign)] == [False, False, True]


def test_any_save_in_the_folder_removes_old_drafts_and_spares_one_in_progress(tmp_path):
    old, recent = kill_a_save(tmp_path / "a"), kill_a_save(tmp_path / "b")
    os.utime(old, (0, 0))
    write_private(tmp_path / "c", b"")
    assert (old.exists(), recent.exists()) == (False, True)
