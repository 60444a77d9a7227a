"""Asking before another host's file is run. It may have come with a cloned project, and be anyone's work."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import msgspec

from inspector.base.errors import InputError
from inspector.base.files import locked, write_private
from inspector.base.folders import data_folder
from inspector.servers.entry import Entry
from inspector.servers.secrets import MASK, in_field, in_text
from inspector.servers.variables import env_file_of, read_env_file, variables_read

_PLAIN_WORD = re.compile(r"[\w.+/=~@:-]+")
_PLAIN_SECRET = re.compile(r"\w[\w.+/=~-]*")


def untrusted(file: Path, entries: Sequence[Entry], also_agreed: Sequence[str] = ()) -> list[Entry]:
    """Those that the user has not agreed to run from this file, as they are now written."""
    agreed = {*_stored().get(os.path.realpath(file), []), *also_agreed}
    return [entry for entry in entries if not entry.fault and _digest(entry) not in agreed]


def digests(entries: Sequence[Entry]) -> list[str]:
    """What a yes covers. Take them with the question, as an env file may change while it is open."""
    return list(map(_digest, entries))


def remember(file: Path, agreed: Sequence[str]) -> None:
    """If this cannot be saved, the user is only asked again."""
    with suppress(InputError), locked(_path()):
        stored, key = _stored(), os.path.realpath(file)
        stored[key] = [*stored.get(key, []), *agreed]
        write_private(_path(), json.dumps(stored, indent=2).encode())


def question(file: Path, entries: Sequence[Entry]) -> Iterator[str]:
    """Its lines. Nothing in the file can start one of its own."""
    yield f"Listing the servers in {file} would do this, with your rights:"
    for entry in entries:
        yield from ("", _one_line(entry.name))
        yield from (f"  {label} {_one_line(value)}" for label, value in _consequences(entry))
    yield ""


def _one_line(text: str) -> str:
    return repr(text) if "\n" in text else text


def _consequences(entry: Entry) -> Iterator[tuple[str, str]]:
    """What running the entry would do, as pairs of our words and the file's.

    The file's author decides what looks like a secret, so a mask could hide a program. A command line is
    therefore shown as written, and so is any variable that it or the address uses.
    """
    is_local, from_file = entry.transport == "stdio", _from_env_file(entry)
    words = [entry.command, *entry.args]
    if is_local:
        yield "Starts", " ".join(word if _PLAIN_WORD.fullmatch(word) else repr(word) for word in words)
    else:
        yield "Connects to", in_text(entry.url, _masked_if_plain)
    if entry.cwd:
        yield "In", entry.cwd
    if entry.env_file:
        yield "With the variables in", entry.env_file
    for name, value in (from_file | dict(entry.env)).items():
        yield "With", f"{name}={_shown(entry, name, value)}"
    for name, value in entry.headers.items():
        yield "With", f"{name}: {in_field(name, value, _masked_if_plain)}"
    if entry.oauth.allow:
        yield "Relaxes the checks of sign-in", ", ".join(entry.oauth.allow)
    if names := [name for name in variables_read(entry) if name not in from_file]:
        yield "Gives it your" if is_local else "Sends it your", ", ".join(names)


def _shown(entry: Entry, name: str, value: str) -> str:
    if name in " ".join([entry.command, *entry.args, entry.cwd]):
        return value
    if name in entry.url and "." in value:  # It may be the host.
        return in_text(value, _masked_if_plain)
    return in_field(name, value, _masked_if_plain)


def _from_env_file(entry: Entry) -> dict[str, str]:
    """It came with the project too, and can decide what starts and where the user's variables are sent."""
    # A pipe is left unread until the user has agreed, since reading it may never end.
    if os.path.isfile(path := env_file_of(entry)):  # noqa: PTH113 (Path can raise)
        with suppress(InputError):  # The run then fails with this error, and starts nothing.
            return read_env_file(path)
    return {}


def _masked_if_plain(_name: str, secret: str) -> str:
    return MASK if _PLAIN_SECRET.fullmatch(secret) else secret


def _digest(entry: Entry) -> str:
    launch = replace(
        entry, name="", disabled=False, ignored_checks=(), timeout=None, era="auto", client="", wait=0
    )
    # As shown, so that a new token in the env file asks nothing.
    from_file = {name: _shown(entry, name, value) for name, value in _from_env_file(entry).items()}
    text = ascii((launch, entry.oauth.client_secret, from_file))
    return sha256(text.encode()).hexdigest()


def _stored() -> dict[str, list[str]]:
    with suppress(OSError, msgspec.MsgspecError):
        return msgspec.json.decode(_path().read_bytes(), type=dict[str, list[str]])
    return {}


def _path() -> Path:
    return data_folder() / "trusted.json"
