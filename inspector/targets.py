"""Which servers the options name, for the window and the command line alike."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from inspector.base.errors import InputError
from inspector.base.files import explained
from inspector.base.folders import RESOURCES, servers_file
from inspector.servers.entry import Entry, Era
from inspector.servers.faults import fault_of
from inspector.servers.file import find_servers
from inspector.servers.file.read_entry import guessed_transport
from inspector.servers.file.write_entry import narrowed
from inspector.servers.naming import derived_name, unknown_name
from inspector.servers.secrets import in_entry, masked

_DEMO = "demo"


@dataclass(frozen=True)
class Source:
    path: Path | None = None
    """The file that the entries come from."""
    writable: bool = False
    """Only our own servers file is."""
    scope: str = ""
    """Keeps apart the histories of servers that share a name."""
    snapshot: Path | None = None
    ad_hoc: Entry | None = None
    timeout: float | None = None
    era: Era | None = None

    @property
    def is_demo(self) -> bool:
        return self.scope == _DEMO

    def entries(self) -> list[Entry]:
        """Read afresh. A snapshot has none."""
        return [
            replace(narrowed(entry), timeout=self.timeout or entry.timeout, era=self.era or entry.era)
            for entry in self.as_written()
        ]

    def as_written(self) -> list[Entry]:
        """Without the options' overrides, as Settings shows them."""
        if self.path is None:
            return [self.ad_hoc] if self.ad_hoc else []
        if self.writable:
            return find_servers.read_own(self.path)
        entries = find_servers.read_config(self.path)
        if self.is_demo:
            return [replace(entry, command=_python(), workspace=str(self.path.parent)) for entry in entries]
        return entries


def source(options: Namespace) -> Source:
    """Takes the options of any command, of which some have only `--config`."""
    given = {key: value for key, value in vars(options).items() if value not in (None, False, [])}
    _refuse_contradictions(given)
    base = Source(timeout=given.get("timeout"), era=given.get("era"))
    if "snapshot" in given:
        return replace(base, snapshot=options.snapshot, scope=_real(options.snapshot))
    if "url" in given or "server_command" in given:
        entry = _remote(options.url, options.header) if "url" in given else _local(options.server_command)
        if fault := fault_of(entry):
            raise InputError(fault)
        return replace(base, ad_hoc=replace(entry, name=derived_name(entry)), scope=_digest(entry))
    if "demo" in given:
        return replace(base, path=RESOURCES / "demo" / "servers.json", scope=_DEMO)
    path = given.get("config") or servers_file()
    return replace(base, path=path, writable="config" not in given, scope=_real(path))


def chosen(entries: Sequence[Entry], names: Sequence[str]) -> list[Entry]:
    """With no names, every enabled entry."""
    if not names:
        return [entry for entry in entries if not entry.disabled]
    by_name = {entry.name: entry for entry in entries}
    for name in names:
        if name not in by_name:
            raise unknown_name(name, list(by_name))
    return [by_name[name] for name in dict.fromkeys(names)]


def _refuse_contradictions(given: dict[str, object]) -> None:
    places = {"url": "--url", "server_command": "a command after --", "snapshot": "--snapshot"}
    places |= {"demo": "--demo", "config": "--config"}
    named = [words for key, words in places.items() if key in given]
    if "names" in given and ("url" in given or "server_command" in given):
        named.append("a server's name")
    if len(named) > 1:
        raise InputError(f"Give either {named[0]} or {named[1]}, not both.")
    if "header" in given and "url" not in given:
        raise InputError("--header goes with --url. A saved server keeps its headers in its entry.")


def _remote(url: str, header_lines: Sequence[str]) -> Entry:
    headers: dict[str, str] = {}
    for line in header_lines:
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not colon:
            raise InputError("--header needs a name, a colon and a value, such as 'X-Team: north'.")
        if name.lower() in map(str.lower, headers):
            raise InputError(f"The header {name} is given twice.")
        headers[name] = value
    return Entry("", guessed_transport(url), url=url.strip(), headers=headers)


def _local(words: Sequence[str]) -> Entry:
    return Entry("", command=words[0], args=tuple(words[1:]), from_shell=True)


def _digest(entry: Entry) -> str:
    from hashlib import sha256

    safe = in_entry(entry, masked)
    identity = [safe.url] if safe.url else [_real(os.curdir), safe.command, *safe.args]
    return sha256(ascii(identity).encode()).hexdigest()[:16]


def _real(path: Path | str) -> str:
    with explained("find", "the current folder"):  # It may have been deleted, as `dist/` is by a build.
        return os.path.realpath(path)


def _python() -> str:
    """pythonw, which runs the window on Windows, has no standard streams to speak through."""
    python = Path(sys.executable)
    return str(python.with_name("python.exe")) if python.name.lower() == "pythonw.exe" else sys.executable
