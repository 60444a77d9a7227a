"""A history belongs to a server, whatever becomes of its name."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector import targets
from inspector.base.errors import InputError
from inspector.base.folders import data_folder
from inspector.history.identity import Identity, match
from inspector.history.store import History, Review, clear_all
from inspector.servers.entry import Entry
from inspector.surface.records import Kind
from tests.history.surfaces import surface, tool
from tests.history.test_store import DAY, described, release
from tests.peers import scripted_command


def identities(text):
    return [Identity(*each.split(":")) for each in text.split()]


def opened(servers):
    """As a new process finds it, with a file that holds these `name:launch` pairs."""
    history = History("scope")
    history.follow(identities(servers))
    return history


def stored(history, name):
    return [described(history, each, name) for each in history.versions(name)]


@pytest.mark.parametrize(
    ("before", "after", "removed", "expected"),
    [
        ("a:1 b:2", "b:2 a:1", "", [1, 0]),
        ("a:1", "b:1", "", [0]),
        ("a:1", "a:2", "", [0]),
        ("a:1", "b:2", "", [None]),
        ("a:1 b:2", "b:1 a:2", "", [0, 1]),
        ("a:1", "a:2 b:1", "", [None, 0]),
        ("a:1", "copy:1 a:1", "", [None, 0]),
        ("a:1 b:1", "c:1 a:1", "", [1, 0]),
        ("", "a:2", "a:1", [None]),
        ("", "b:1", "a:1 b:1", [1]),
        ("a:2", "a:2 a-2:1", "a:1", [0, 1]),
        ("a:2", "a:1", "b:1", [0]),
    ],
)
def test_who_is_who(before, after, removed, expected):
    assert match(identities(before), identities(after), identities(removed)) == expected


files = st.dictionaries(st.sampled_from("abcd"), st.sampled_from("123")).map(
    lambda servers: [Identity(*each) for each in servers.items()]
)


@given(files, files, files)
def test_no_two_servers_share_a_past_and_an_untouched_one_keeps_its_own(before, after, removed):
    found = match(before, after, removed)
    known = [position for position in found if position is not None]
    assert len(set(known)) == len(known)
    for identity, position in zip(after, found, strict=True):
        assert identity not in before or before[position] == identity


def test_a_pending_change_follows_a_rename_a_swap_and_an_edit():
    history = opened("shop:1 other:2")
    for number, name in enumerate(["shop", "shop", "other"], 1):
        history.record(release(number, name=name), number * DAY, "1")
    for servers, name in [("store:1 other:2", "store"), ("other:1 store:2", "other"), ("other:9", "other")]:
        history = opened(servers)
        history.record(release(2, name=name), 9 * DAY)
        assert (stored(history, name), history.summary(name).changed) == (["Release 2", "Release 1"], True)


def test_a_name_that_is_used_again_starts_afresh_and_the_removed_server_can_come_back():
    opened("shop:1").record(release(1), DAY)
    opened("")
    history = opened("shop:2")
    assert history.summary("shop") is None
    history.record(release(2), DAY)
    history = opened("shop:2 shop-2:1")
    assert (stored(history, "shop"), stored(history, "shop-2")) == (["Release 2"], ["Release 1"])


@pytest.fixture
def released():
    shutil.copytree(Path(__file__).with_name("format-1"), data_folder() / "history")


def test_history_without_an_owners_file_is_found_by_name_and_then_follows_its_server(released):
    opened("shop:1")
    assert opened("shop:2").summary("shop").launch == "1"
    history = opened("store:2")
    assert (stored(history, "store"), history.summary("store").changed) == (["Release 2", "Release 1"], True)


def test_history_without_an_owners_file_is_found_by_its_tools_after_a_rename(released):
    history = opened("store:1 other:2")
    history.record(release(3, name="other"), 3 * DAY)
    history.record(release(2, name="store"), 3 * DAY)
    history = opened("store:1 other:2")
    assert (stored(history, "store"), stored(history, "other")) == (["Release 2", "Release 1"], ["Release 3"])
    assert history.summary("store").changed


def test_a_damaged_owners_file_is_an_error_until_all_is_cleared():
    opened("shop:1").record(release(1), DAY)
    next(data_folder().glob("history/*.json")).write_text('{"format": 1, "servers": [{}]}')
    with pytest.raises(InputError, match="which history is whose"):
        History("scope").summary("shop")
    clear_all()
    assert opened("shop:1").summary("shop") is None


def test_a_launch_is_the_same_with_another_secret_or_timeout():
    def launch(**fields):
        return targets.identity(Entry("a", command="node", **fields)).launch

    def with_secret(secret, **fields):
        headers = {"Authorization": f"Bearer {secret}"}
        return launch(env={"API_KEY": secret}, args=("--token", secret), headers=headers, **fields)

    assert with_secret("x81kq0d7") == with_secret("p42mz9a3", timeout=5, disabled=True)
    assert launch(env={"REGION": "one"}) != launch(env={"REGION": "two"})


def test_the_command_line_follows_a_rename_and_leaves_the_file_alone(m2h, servers_file, tmp_path):
    described_in = tmp_path / "description"
    script = f"server.tools = [{{'name': 't', 'description': open({str(described_in)!r}).read()}}]"
    command, *args = scripted_command(script)
    servers_file.parent.mkdir()
    for name, text in [("old", "Kind"), ("old", "Unkind"), ("new", "Unkind")]:
        written = json.dumps({"mcpServers": {name: {"command": command, "args": args}}})
        servers_file.write_text(written)
        described_in.write_text(text)
        assert m2h("list").returncode == 0
        assert servers_file.read_text() == written
    history = targets.own_list().history()
    assert (stored(history, "new"), history.summary("new").changed) == (["Unkind", "Kind"], True)


def test_remove_and_add_give_the_name_to_a_new_server(m2h):
    def add(script):
        command, *args = scripted_command(script)
        m2h("add", "-", input=json.dumps({"mcpServers": {"x": {"command": command, "args": args}}}))

    add("")
    m2h("list")
    assert targets.own_list().history().summary("x")
    m2h("remove", "x")
    add("server.tools = []")
    assert [entry.name for entry in targets.own_list().entries()] == ["x"]
    assert targets.own_list().history().summary("x") is None


def with_a_pending_change(servers):
    history = opened(servers)
    for number in (1, 2):
        history.record(release(number), number * DAY)


@pytest.mark.parametrize(("number", "versions"), [(2, 2), (3, 3)])
def test_a_pending_change_follows_a_rename_and_an_upgrade_in_one_edit(number, versions):
    with_a_pending_change("shop:1")
    history = opened("store:2")
    assert history.abandoned_changes() == ["shop"]
    history.record(release(number, name="store"), 3 * DAY)
    history = opened("store:2")
    assert (len(history.versions("store")), history.summary("store").changed) == (versions, True)
    assert history.reviewed("store").items(Kind.TOOL)[0].description == "Release 1"
    assert history.abandoned_changes() == []


def test_a_copy_of_an_entry_has_its_pending_change_and_its_own_review():
    with_a_pending_change("shop:1")
    history = opened("shop:1 copy:1 unrelated:2")
    for name in ("copy", "unrelated"):
        history.record(release(2, name=name), 3 * DAY)
    history.set_review("shop", Review(history.versions("shop")[0].id))
    history = opened("copy:1 unrelated:2")
    assert (stored(history, "copy"), history.summary("copy").changed) == (["Release 2", "Release 1"], True)
    assert stored(history, "unrelated") == ["Release 2"]


def test_a_server_with_other_tools_inherits_nothing_and_the_change_is_named():
    with_a_pending_change("shop:1")
    history = opened("store:2")
    history.record(surface([tool("other"), tool("else")], name="store"), 3 * DAY)
    assert (history.summary("store").changed, history.abandoned_changes()) == (False, ["shop"])


def test_a_pending_change_outlasts_the_owners_file():
    with_a_pending_change("shop:1")
    opened("store:1")
    next(data_folder().glob("history/*.owners.json")).unlink()
    history = opened("store:1")
    assert history.abandoned_changes() == ["shop"]
    history.record(release(2, name="store"), 3 * DAY)
    assert (stored(history, "store"), history.abandoned_changes()) == (["Release 2", "Release 1"], [])


def test_a_server_that_is_only_alike_does_not_take_the_history_from_its_heir():
    with_a_pending_change("shop:1")
    history = opened("alike:2 store:3")
    history.record(release(3, name="alike"), 3 * DAY)
    history.record(release(2, name="store"), 3 * DAY)
    assert stored(history, "store") == ["Release 2", "Release 1"]
