"""`m2h hosts`, `m2h find`, `show --as` and `list --hint`, on the demo."""

import json

from inspector.hosts.table import HOSTS


def test_hosts_gives_every_tool_in_every_host_in_the_servers_order(m2h):
    names = [
        tool["name"]
        for tool in json.loads(m2h("list", "--demo", "bookshop", "--json").stdout)["servers"][0]["tools"]
    ]
    hosts = json.loads(m2h("hosts", "--demo", "bookshop", "--json").stdout)["hosts"]
    assert [host["host"] for host in hosts] == list(HOSTS)
    for host in hosts:
        (server,) = host["servers"]
        assert [tool["original"] for tool in server["tools"]] == names
        assert 0 < server["startTokens"] <= server["loadedTokens"]
    claude = hosts[0]["servers"][0]
    assert (claude["loading"], claude["tools"][0]["sent"]["name"]) == (
        "deferred",
        "mcp__bookshop__search_books",
    )
    assert claude["startTokens"] * 3 < claude["loadedTokens"]


def test_the_hosts_page_says_what_it_is_and_a_failed_server_gives_3(m2h):
    done = m2h("hosts", "--demo", "bookshop", "old-db", "--as", "codex")
    assert (done.returncode, "mock model" in done.stdout, "Gemini" in done.stdout) == (3, True, False)


def test_show_as_prints_the_page_the_json_or_the_description(m2h):
    words = "show", "--demo", "bookshop", "--tool", "search_books", "--as", "codex"
    sent = json.loads(m2h(*words, "--json").stdout)
    assert m2h(*words, "--exact").stdout == sent["description"]
    page = m2h(*words).stdout
    assert all(line in page for line in sent["schema"].split("\n"))
    assert "What the model does not get" in page


def test_find_is_a_gate(m2h):
    words = "find", "--demo", "bookshop", "weather", "--query"
    found = json.loads(m2h(*words, "cancel order", "--json").stdout)["results"]
    assert (found[0]["tool"], found[0]["rank"], found[0]["returned"]) == ("cancel_order", 1, True)
    passed = m2h(*words, "cancel order", "--expect", "cancel_order")
    assert (passed.returncode, "best case" in passed.stdout) == (0, True)
    for expected, cause in {"cancel_order": "does not match", "nope": "no server lists"}.items():
        failed = m2h(*words, "forecast", "--expect", expected)
        assert (failed.returncode, cause in failed.stderr) == (1, True)


def test_a_list_narrowed_by_hint_never_passes_for_the_whole(m2h, tmp_path):
    words = "list", "--demo", "bookshop", "--hint", "destructive"
    assert ("cancel_order" in m2h(*words).stdout, "search_books" in m2h(*words).stdout) == (True, False)
    assert "1 of 6 · 4 undeclared" in m2h("list", "--demo", "notes", "--hint", "destructive").stdout
    (server,) = json.loads(m2h(*words, "--json").stdout)["servers"]
    assert all(tool["annotations"]["destructiveHint"] for tool in server["tools"])
    assert "tools" in server["incomplete"]


def test_a_tool_that_asks_to_be_withheld_is_explained_and_is_no_loss(m2h, tmp_path):
    for_the_app = {
        "name": "redraw",
        "inputSchema": {"type": "object"},
        "_meta": {"ui": {"visibility": ["app"]}},
    }
    (tmp_path / "tools.json").write_text(json.dumps([for_the_app]))
    page = m2h("hosts", "--snapshot", tmp_path / "tools.json", "--as", "codex").stdout
    assert ("0 of 1" in page, "redraw" in page, "tool lost" in page) == (True, True, False)
