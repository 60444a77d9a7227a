import os

import pytest

from inspector.servers.entry import Entry
from inspector.servers.variables import inputs_needed, resolve, variables_read
from tests.servers.cases import empty_home


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    empty_home("/home/rowan", monkeypatch)
    for name, value in {"UNIT": "m", "BLANK": "", "NESTED": "${UNIT}", "MY_TOKEN": "t0ken"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("ABSENT", raising=False)


@pytest.mark.parametrize(
    ("typed", "filled", "unset"),
    [
        ("${UNIT} ${env:UNIT} {env:UNIT}", "m m m", ()),
        ("${ABSENT:-a:b} ${BLANK:-c} ${UNIT:-d} ${ABSENT:-${UNIT}} ${ABSENT:-}", "a:b c m m ", ()),
        ("${ABSENT:-${BLANK:-${UNIT}}}} ${UNIT:-${ABSENT:-${ABSENT}}}", "m} m", ()),
        ('${ABSENT:-{"a":{"b":"${UNIT}"}}} ${ABSENT:-${UNIT}', '{"a":{"b":"m"}} ${ABSENT:-m', ()),
        ("${NESTED}", "${UNIT}", ()),
        ("${userHome}${/}${workspaceFolderBasename}", f"/home/rowan{os.sep}harbour", ()),
        ("~/a/~", "/home/rowan/a/~", ()),
        ("~other $UNIT ${UNIT-x} %UNIT%", "~other $UNIT ${UNIT-x} %UNIT%", ()),
        ("${ABSENT} {env:ABSENT}", "${ABSENT} {env:ABSENT}", ("ABSENT",)),
        ("{file:~/key} ${input:zone}", "{file:~/key} ${input:zone}", ("{file:~/key}", "input:zone")),
    ],
)
def test_forms(typed, filled, unset):
    launch = resolve(Entry("a", command="x", args=(typed,), workspace="/projects/harbour"))
    assert (launch.entry.args, launch.unset) == ((filled,), unset)


def test_secrets_are_collected_wherever_they_go():
    entry = Entry(
        "a", command="x", args=("${MY_TOKEN}", "${input:zone}", "${UNIT}"), env={"DB": "pg://u:p%40ss@h"}
    )
    assert inputs_needed(entry) == ["zone"]
    launch = resolve(entry, {"zone": "north", "other": "south"})
    assert {"t0ken", "north", "p%40ss", "p@ss"} <= launch.secrets
    assert not {"m", "south"} & launch.secrets


def test_a_shell_command_is_not_expanded_twice():
    launch = resolve(Entry("a", command="x", args=("${UNIT}", "~"), from_shell=True))
    assert launch.entry.args == ("${UNIT}", "~")
    assert "t0ken" in launch.secrets
    assert "t0ken" not in resolve(Entry("a", command="x")).secrets


def test_env_file(tmp_path):
    text = "# a remark\r\nexport A=1 # one\r\nB = 'x # y'\r\nC=\"two\\nlines\"\r\nAPI_KEY=k#1\r\nUNIT=ft\r\n"
    (tmp_path / ".env").write_bytes(text.encode("utf-8-sig"))
    launch = resolve(Entry("a", command="x", env={"A": "${UNIT}"}, env_file=".env", workspace=str(tmp_path)))
    assert launch.entry.env == {"A": "ft", "B": "x # y", "C": "two\nlines", "API_KEY": "k#1", "UNIT": "ft"}
    assert "k#1" in launch.secrets
    assert launch.entry.cwd == str(tmp_path)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (Entry("a", command="x", env_file="/no/such/.env"), "Cannot read"),
        (Entry("a", "http", url="${ABSENT}/mcp"), "Not set: ABSENT"),
        (Entry("a", "http", url="https://h:${UNIT}/"), "port"),
        (Entry("a", "http", url="https://h/", headers={"X": "a\r\nY: b"}), "line break"),
        (Entry("a", command="${BLANK}"), "empty"),
        (Entry("a", command="${ABSENT:-" * 2000 + "}" * 2000), "nested more than 20 deep"),
    ],
)
def test_what_cannot_start_is_a_fault(entry, cause):
    assert cause in resolve(entry).entry.fault


def test_an_env_file_is_unescaped_in_one_pass(tmp_path):
    (tmp_path / ".env").write_text('A="C:\\\\new" # a folder\nB="C:\\tmp \\"x\\""\nC="two\nlines"\nD=""\n')
    launch = resolve(Entry("a", command="x", env_file=str(tmp_path / ".env")))
    assert launch.entry.env == {"A": "C:\\new", "B": 'C:\\tmp "x"', "C": "two\nlines", "D": ""}


@pytest.mark.parametrize("rest", ['"hush\nC=1\n', '"hush\nC="1"\n', "'hush\nC='1'", '"hush\\"'])
def test_an_unclosed_quote_in_an_env_file_is_a_fault_that_names_its_line(tmp_path, rest):
    (tmp_path / ".env").write_text(f"A=1\nB={rest}")
    fault = resolve(Entry("a", command="x", env_file=str(tmp_path / ".env"))).entry.fault
    assert ("line 2, the value of B" in fault, "hush" in fault) == (True, False)


def test_what_a_nested_default_reads_is_known():
    entry = Entry("a", command="${A:-${B:-${C:-${MY_TOKEN}${input:zone}}}}")
    assert (variables_read(entry), inputs_needed(entry)) == (["A", "B", "C", "MY_TOKEN"], ["zone"])
