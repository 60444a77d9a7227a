import json
import sys

import pytest

from inspector.base.folders import RESOURCES
from inspector.history import snapshot
from inspector.main import main
from inspector.surface.records import Status
from tests.history.surfaces import surface, tool

EARLIER = RESOURCES / "demo" / "earlier.json"
ONE, TWO = surface([tool("a")]), surface([tool("a"), tool("b")])
FAILED = surface(None, status=Status.FAILED, error="It exited.")
PARTIAL = surface([tool("a")], status=Status.PARTIAL)


@pytest.fixture
def diff(tmp_path, capfd):
    def run(olds, news, *options):
        paths = [tmp_path / "old.json", tmp_path / "new.json"][: 1 if news is None else 2]
        for path, surfaces in zip(paths, (olds, news), strict=False):
            path.write_bytes(snapshot.dump(surfaces))
        return main(["diff", *map(str, paths), *options]), *capfd.readouterr()

    return run


def test_the_demo_has_changed_since_its_earlier_release(m2h):
    done = m2h("diff", EARLIER, "--demo", "--json")
    changes = json.loads(done.stdout)["changes"]
    assert done.returncode == 1
    assert [
        (each["server"], each["item"], each["kind"], each["path"], each["breaking"]) for each in changes
    ] == [
        ("tickets", "delete_ticket", "added", "", False),
        ("tickets", "close_ticket", "changed", "/description", False),
        ("tickets", "close_ticket", "changed", "/inputSchema/properties/resolution", True),
    ]


@pytest.mark.parametrize(
    ("old", "new", "codes"), [(ONE, ONE, [0, 0]), (ONE, TWO, [1, 0]), (TWO, ONE, [1, 1])]
)
def test_exit_codes(diff, old, new, codes):
    assert [diff([old], [new], "--fail-on", level)[0] for level in ("any", "breaking")] == codes


@pytest.mark.parametrize(("old", "new"), [(TWO, FAILED), (FAILED, TWO), (TWO, PARTIAL), (PARTIAL, PARTIAL)])
def test_a_side_that_failed_is_neither_unchanged_nor_empty(diff, old, new):
    code, shown, said = diff([old], [new])
    assert code == 3
    assert "is not known" in shown
    assert "removed" not in shown
    assert "records its status" in said


def test_servers_are_matched_by_name_unless_each_is_alone(diff):
    renamed = surface([tool("a")], name="store")
    assert diff([ONE], [renamed])[0] == 0
    code, shown, _ = diff([ONE, surface(name="kept")], [surface(name="kept"), renamed], "--json")
    told = [(each["message"], each["breaking"]) for each in json.loads(shown)["changes"]]
    assert (code, told) == (1, [("Server store was added.", False), ("Server shop was removed.", True)])


def test_a_command_is_compared_whatever_its_name(m2h):
    done = m2h("diff", EARLIER, "--", sys.executable, "-IS", RESOURCES / "demo" / "serve.py", "tickets")
    assert done.returncode == 1
    assert "[-notify its owner-]{+tell its watchers+}" in done.stdout


@pytest.mark.parametrize(
    ("olds", "news", "options", "words"),
    [
        ([ONE], [ONE], ["--demo"], "not both"),
        ([], None, ["--demo"], "holds no servers"),
        ([ONE], None, ["--demo"], "shop"),
        ([ONE, surface(name="other")], None, ["--", "never-started"], "holds 2 servers"),
    ],
)
def test_bad_usage_starts_nothing(diff, olds, news, options, words):
    code, shown, said = diff(olds, news, *options)
    assert (code, shown) == (2, "")
    assert words in said
