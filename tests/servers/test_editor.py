import json
import os
import re
import sys
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.base.errors import InputError
from inspector.servers.additions import Addition
from inspector.servers.entry import Entry, OAuthSettings
from inspector.servers.file import editor, jsonc
from inspector.servers.file.find_servers import read_own
from inspector.servers.file.json_edit import JsonDraft

FILE = """// my servers
{
  "mcpServers": {
    // the harbour's
    "tides": {
      "command": "node", // version 22
      "args": ["--api", 1.10, /* careful */ "--write"],
      "env": {"DEBUG": true, "UNIT": "m"},
      "autoApprove": [1e3],
      "timeout": 30000
    }, // slow
    "atlas": {"serverUrl": "https://atlas.example.com/mcp", "enabled": true}
  },
  "theme": "night"
}
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="modes and links differ on Windows")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "servers.json").write_bytes(FILE.encode())
    return tmp_path / "servers.json"


def entry(path, name):
    return next(each for each in read_own(path) if each.name == name)


def change(path, name, **fields):
    old = entry(path, name)
    editor.update(path, old, replace(old, **fields))


@pytest.mark.parametrize(
    ("name", "fields", "old", "new"),
    [
        ("tides", {"command": "deno"}, '"node"', '"deno"'),
        ("tides", {"args": ("--api", "1.10", "--read")}, '"--write"', '"--read"'),
        ("tides", {"args": ("-v", "--api", "1.10", "--write")}, '["--api"', '["-v", "--api"'),
        ("tides", {"args": ("1.10", "--write")}, '"--api", ', ""),
        ("tides", {"env": {"DEBUG": "true", "UNITS": "m"}}, '"UNIT"', '"UNITS"'),
        ("tides", {"env": {"DEBUG": "true"}}, ', "UNIT": "m"', ""),
        ("tides", {"timeout": None}, ',\n      "timeout": 30000', ""),
        ("tides", {"cwd": "/é"}, "30000", '30000,\n      "cwd": "/é"'),
        ("atlas", {"url": "https://b.example.com/mcp"}, "//atlas", "//b"),
        ("atlas", {"disabled": True}, '"enabled": true', '"enabled": false'),
        ("atlas", {"client_capabilities": {}}, ": true}\n", ': true, "clientCapabilities": {}}\n'),
    ],
)
def test_only_the_changed_value_is_rewritten(path, name, fields, old, new):
    change(path, name, **fields)
    assert path.read_text("utf-8") == FILE.replace(old, new)


def test_a_new_file_is_plain_json(servers_file):
    editor.add(servers_file, [Addition(Entry("a", command="x", env={"K": "v"}))])
    expected = {"mcpServers": {"a": {"type": "stdio", "command": "x", "env": {"K": "v"}}}}
    assert servers_file.read_text() == json.dumps(expected, indent=2) + "\n"


def test_comments_travel_with_a_moved_entry(path):
    editor.move(path, "tides", "atlas")
    text = path.read_text()
    assert '"enabled": true},\n    // the harbour\'s\n    "tides"' in text
    assert "    } // slow\n" in text
    editor.move(path, "tides", "atlas")
    assert path.read_text() == FILE


def test_undo_restores_an_entry_whatever_happened_since(path):
    editor.restore(path, editor.remove(path, "tides"))
    assert path.read_text() == FILE
    removal = editor.remove(path, "tides")
    editor.rename(path, "atlas", "tides")
    assert editor.restore(path, removal) == "tides-2"
    assert [each.name for each in read_own(path)] == ["tides-2", "tides"]
    assert '1.10, /* careful */ "--write"' in path.read_text()


def test_an_outside_edit_is_kept_or_reported(path):
    old = entry(path, "tides")
    path.write_text(FILE.replace('"m"', '"ft"'))
    saved = editor.update(path, old, replace(old, env={"DEBUG": "no", "UNIT": "m"}))
    assert saved.env == {"DEBUG": "no", "UNIT": "ft"}
    before, mine = path.read_bytes(), replace(old, env={"DEBUG": "true", "UNIT": "km"})
    with pytest.raises(editor.Conflict, match="UNIT"):
        editor.update(path, old, mine)
    assert path.read_bytes() == before
    assert editor.update(path, old, mine, overwrite=True).env == {"DEBUG": "no", "UNIT": "km"}


@pytest.mark.parametrize("exists", [True, False])
def test_an_outside_edit_during_a_save_is_not_overwritten(path, exists):
    theirs = FILE.replace("night", "light")  # Of the same size, so that only the content tells.

    class SavedMeanwhile(list):
        """Additions are read after the file is, and before it is written."""

        def __iter__(self):
            path.write_bytes(theirs.encode())
            return super().__iter__()

    if not exists:
        path.unlink()
    with pytest.raises(InputError, match="Another program changed"):
        editor.add(path, SavedMeanwhile([Addition(Entry("mine", command="node"))]))
    assert path.read_text() == theirs


def test_a_save_waits_for_another_and_keeps_its_change(path):
    second = threading.Thread(target=editor.rename, args=(path, "atlas", "maps"))

    class Overtaken(list):
        def __iter__(self):
            if second.ident is None:
                second.start()
                second.join(0.3)  # Time to finish, were it not held back.
            return super().__iter__()

    try:
        editor.add(path, Overtaken([Addition(Entry("mine", command="node"))]))
    finally:
        second.join()
    assert [each.name for each in read_own(path)] == ["tides", "maps", "mine"]


def test_a_field_that_was_changed_outside_is_kept_or_reported(path):
    old = entry(path, "tides")
    path.write_text(FILE.replace('"node"', '"bun"'))
    assert editor.update(path, old, replace(old, cwd="/srv")).command == "bun"
    assert editor.update(path, old, replace(old, command="bun")).command == "bun"
    with pytest.raises(editor.Conflict, match="command"):
        editor.update(path, old, replace(old, command="deno"))


def test_a_server_that_was_removed_outside_is_not_brought_back(path):
    old = entry(path, "tides")
    path.write_text(FILE.replace('"tides"', '"waves"'))
    with pytest.raises(InputError, match='no server named "tides"'):
        editor.update(path, old, replace(old, command="deno"))


def test_undo_keeps_an_outside_edit(path):
    removal = editor.remove(path, "tides")
    path.write_text(path.read_text().replace("night", "light"))
    editor.restore(path, removal)
    assert [each.name for each in read_own(path)] == ["tides", "atlas"]
    assert "light" in path.read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_encoding_and_line_ends_stay(path, encoding):
    path.write_bytes(("\ufeff" + FILE.replace("\n", "\r\n")).encode(encoding))
    editor.set_ignored(path, "tides", "long", True)
    expected = FILE.replace("30000", '30000,\n      "ignoreChecks": ["long"]')
    assert path.read_bytes() == ("\ufeff" + expected.replace("\n", "\r\n")).encode(encoding)
    editor.set_ignored(path, "tides", "long", False)
    assert entry(path, "tides").ignored_checks == ()


@pytest.mark.parametrize(
    "raw",
    [
        {"type": "local", "command": ["node", "a"], "environment": {"K": "1"}, "extra": 1},
        {"transport": {"type": "stdio", "command": "node", "args": ["a"]}, "extra": 1},
        {"command": {"path": "node", "args": ["a"], "env": {"K": "1"}}, "extra": 1},
        {"command": "node", "args": "a", "env_vars": ["K"], "startup_timeout_sec": 5, "extra": 1},
    ],
)
def test_entries_in_other_dialects_can_be_edited(path, raw):
    path.write_text(json.dumps({"mcpServers": {"a": raw}}))
    change(path, "a", args=("b",), env={}, timeout=None)
    assert entry(path, "a") == Entry("a", command="node", args=("b",))
    assert '"extra": 1' in path.read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": {\n"a" {}}}', "line 2, column 5"),
        ("[]", "object"),
        ('{"mcpServers": "a"}', "object"),
        ('{"mcpServers": {}, "mcpServers": {}}', "more than once"),
        ('{"a": {"command": "x"}}', "mcpServers"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(path, text, cause):
    path.write_text(text)
    with pytest.raises(InputError, match=cause):
        editor.add(path, [Addition(Entry("b", command="x"))])
    assert path.read_text() == text


@pytest.mark.parametrize(
    "text", ["", " \n", "// soon", "{}", '{"mcpServers": null}', '{"mcpServers": { // soon\n}}']
)
def test_adding_to_a_file_without_servers(path, text):
    path.write_text(text)
    assert read_own(path) == []
    editor.add(path, [Addition(Entry("b", command="x"))])
    assert read_own(path) == [Entry("b", command="x")]
    assert ("// soon" in text) == ("// soon" in path.read_text())


def test_names_must_be_free_and_known(path):
    with pytest.raises(InputError, match="already"):
        editor.rename(path, "tides", "atlas")
    with pytest.raises(InputError, match='Did you mean "tides"'):
        editor.remove(path, "tide")


@posix_only
def test_a_link_is_followed_and_the_file_is_private(path, tmp_path):
    link = tmp_path / "link.json"
    link.symlink_to(path)
    assert editor.duplicate(link, "tides") == "tides-2"
    assert link.is_symlink()
    assert [each.name for each in read_own(path)] == ["tides", "tides-2", "atlas"]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_read_only_file_is_not_replaced(path):
    path.chmod(0o400)
    if os.access(path, os.W_OK):
        pytest.skip("root may write any file")
    with pytest.raises(InputError, match="read-only"):
        editor.remove(path, "tides")


_TEXT = st.text(st.sampled_from('ab /*#,]}"\\é“'), max_size=4)
_NAME = st.sampled_from(["A", "B", "C", "command"])
_ENTRIES = st.builds(
    Entry,
    name=st.just(""),
    transport=st.sampled_from(["stdio", "http", "sse"]),
    command=_TEXT.map("x{}x".format),
    args=st.lists(st.sampled_from(["1.10", "a", "b"]) | _TEXT, max_size=4).map(tuple),
    env=st.dictionaries(_NAME, _TEXT, max_size=3),
    url=st.sampled_from(["https://h/mcp", "https://h/sse"]),
    oauth=st.builds(OAuthSettings, client_id=_TEXT, scopes=st.sampled_from([(), ("a", "b")])),
    timeout=st.sampled_from([None, 0.5, 30, 7200]),
    disabled=st.booleans(),
)
_RAW = '{ "command" : "x" , "args" : [ 1.10 , "a" ,? ] , "env" : { "A" : true ,? } , "own" : 1e3 ,? }'


@st.composite
def _files(draw):
    """Three servers, with numbered comments and any layout between the tokens."""
    servers = " , ".join(f'"{name}" : {_RAW}' for name in "pqr")
    text, random = "", draw(st.randoms(use_true_random=True))
    for number, token in enumerate(f'{{ "a" : 1.0 , "mcpServers" : {{ {servers} ,? }} , "z" : -0 }}'.split()):
        gaps = ["", "", " ", " ", "\n", "\n  ", f' /* c{number}; ", */', f" // c{number}; }},\n"]
        text += (random.choice(["", ","]) if token == ",?" else token) + random.choice(gaps)
    return text.replace("\n", random.choice(["\n", "\r\n"]))


@given(_files(), st.sampled_from("pqr"), st.sampled_from("pqr"), _ENTRIES, st.integers(0, 7))
def test_any_edit_keeps_the_rest_of_the_file(tmp_path, text, name, other, wanted, edit):
    path = tmp_path / "servers.json"
    path.write_bytes(text.encode())
    expected = read_own(path)
    at, own_text = "pqr".index(name), JsonDraft(text).verbatim(("mcpServers",), name)
    if edit == 0:
        expected.append(replace(wanted, name="new"))
        editor.add(path, [Addition(expected[-1])])
    elif edit == 1:
        editor.rename(path, name, 'n"ew')
        expected[at] = replace(expected[at], name='n"ew')
    elif edit == 2:
        expected.insert(at + 1, replace(expected[at], name=editor.duplicate(path, name)))
    elif edit == 3:
        editor.move(path, name, other)
        expected.insert("pqr".index(other), expected.pop(at))
    elif edit == 4:
        editor.remove(path, name)
        del expected[at]
    else:
        editor.update(path, expected[at], replace(wanted, name=name))
        expected[at] = replace(wanted, name=name)
    after = path.read_bytes().decode()
    assert read_own(path) == expected
    assert [value for key, value in jsonc.parse(after).items() if key != "mcpServers"] == ["1.0", "-0"]
    assert after.count("1e3") == {2: 4, 4: 2}.get(edit, 3)
    for untouched in set("pqr") - {name}:
        assert JsonDraft(text).verbatim(("mcpServers",), untouched) in after
    lost = set(re.findall(r"c\d+;", text)) - set(re.findall(r"c\d+;", after))
    assert lost <= (set(re.findall(r"c\d+;", own_text)) if edit == 4 else set())
    assert "\r" not in text or "\n" not in after.replace("\r\n", "")
