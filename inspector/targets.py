"""Which servers are meant, for the window and the command line alike."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from inspector.base.errors import InputError
from inspector.base.files import explained
from inspector.base.folders import RESOURCES, servers_file
from inspector.servers.entry import Entry, Era, fault_of
from inspector.servers.file import find_servers
from inspector.servers.file.read_entry import guessed_transport
from inspector.servers.file.write_entry import narrowed
from inspector.servers.naming import derived_name, unknown_name
from inspector.servers.secrets import in_entry, masked

_DEMO = RESOURCES / "demo"
_CHECKS_FOR_HIDING = (
    "hidden-tags",
    "hidden-bidi",
    "hidden-format",
    "control-chars",
    "padding",
    "conceal-phrase",
)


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
    client: str = ""
    wait: float = 0
    asks_first: bool = False
    """Whether its entries run only once the user has agreed to them."""
    first_versions: Path | None = None
    """A snapshot that the servers' histories begin with."""
    label: str = ""
    """What a window's title calls it."""

    def overriding(self, timeout: float | None, era: Era | None, client: str, wait: float) -> Self:
        """A server may say other things in another era or to another client, so that is another history."""
        scope = self.scope
        if era:
            scope += f" era={era}"
        if client:
            scope += f" client={client}"
        return replace(self, timeout=timeout, era=era, client=client, wait=wait, scope=scope)

    def entries(self) -> list[Entry]:
        """Read afresh. A snapshot has none."""
        return [self._as_run(narrowed(entry)) for entry in self.as_written()]

    def _as_run(self, entry: Entry) -> Entry:
        ignored = entry.ignored_checks
        if not self.writable:  # Whoever wrote the file may also have written the server.
            ignored = tuple(check for check in ignored if check not in _CHECKS_FOR_HIDING)
        return replace(
            entry,
            timeout=self.timeout or entry.timeout,
            era=self.era or entry.era,
            client=self.client or entry.client,
            wait=self.wait or entry.wait,
            ignored_checks=ignored,
        )

    def as_written(self) -> list[Entry]:
        """Without the options' overrides, as Settings shows them."""
        if self.path is None:
            return [self.ad_hoc] if self.ad_hoc else []
        if self.writable:
            return find_servers.read_own(self.path)
        entries = find_servers.read_config(self.path)
        if self.path.parent == _DEMO:
            return [replace(entry, command=_python(), workspace=str(_DEMO)) for entry in entries]
        return entries


def own_list() -> Source:
    return Source(servers_file(), writable=True, scope=_real(servers_file()))


def in_config(path: Path, *, trusted: bool = False) -> Source:
    return Source(path, scope=_real(path), label=path.name, asks_first=not trusted)


def in_snapshot(path: Path) -> Source:
    return Source(snapshot=path, label=path.name)


def demo() -> Source:
    return Source(_DEMO / "servers.json", scope="demo", first_versions=_DEMO / "earlier.json", label="Demo")


def at_url(url: str, header_lines: Sequence[str] = ()) -> Source:
    headers: dict[str, str] = {}
    for line in header_lines:
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not colon:
            raise InputError("--header needs a name, a colon and a value, such as 'X-Team: north'.")
        if name.lower() in map(str.lower, headers):
            raise InputError(f"The header {name} is given twice.")
        headers[name] = value
    return _ad_hoc(Entry("", guessed_transport(url), url=url.strip(), headers=headers))


def of_command(words: Sequence[str]) -> Source:
    return _ad_hoc(Entry("", command=words[0], args=tuple(words[1:]), from_shell=True))


def chosen(entries: Sequence[Entry], names: Sequence[str]) -> list[Entry]:
    """With no names, every enabled entry."""
    if not names:
        return [entry for entry in entries if not entry.disabled]
    by_name = {entry.name: entry for entry in entries}
    for name in names:
        if name not in by_name:
            raise unknown_name(name, list(by_name))
    return [by_name[name] for name in dict.fromkeys(names)]


def _ad_hoc(entry: Entry) -> Source:
    if fault := fault_of(entry):
        raise InputError(fault)
    return Source(ad_hoc=replace(entry, name=derived_name(entry)), scope=_digest(entry))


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
