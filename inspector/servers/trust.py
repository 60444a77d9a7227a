"""Asking before another host's file is run. It may have come with a cloned project, and be anyone's work."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from inspector.base.errors import InputError
from inspector.base.files import locked, write_private
from inspector.base.folders import data_folder
from inspector.servers.entry import Entry
from inspector.servers.secrets import MASK, Masker, in_entry
from inspector.servers.variables import env_file_of, resolve, variables_read

_PLAIN_VALUE = re.compile(r"[\w.+/=~-]+")


def untrusted(file: Path, entries: Sequence[Entry]) -> list[Entry]:
    """Those that the user has not agreed to run from this file, as they are now written."""
    agreed = _stored().get(os.path.realpath(file), [])
    return [entry for entry in entries if not entry.fault and _digest(entry) not in agreed]


def remember(file: Path, entries: Sequence[Entry]) -> None:
    """If this cannot be saved, the user is only asked again."""
    with suppress(InputError), locked(_path()):
        stored, key = _stored(), os.path.realpath(file)
        stored[key] = [*stored.get(key, []), *map(_digest, entries)]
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
    """What running the entry would do, as pairs of our words and the file's."""
    shown = in_entry(entry, _masked_if_plain)
    if entry.transport == "stdio":
        yield (
            "Starts",
            " ".join(
                word if _PLAIN_VALUE.fullmatch(word) else repr(word) for word in (shown.command, *shown.args)
            ),
        )
        facts = {"In": entry.cwd, "With the variables in": entry.env_file}
        yield from ((label, value) for label, value in facts.items() if value)
        yield from (("With", f"{name}={value}") for name, value in shown.env.items())
    else:
        yield "Connects to", shown.url
        if host := _host_from_env_file(entry):
            yield "Which is at", host
        yield from (("With", f"{name}: {value}") for name, value in shown.headers.items())
        if entry.env_file:
            yield "With the variables in", entry.env_file
        if entry.oauth.allow:
            yield "Relaxes the checks of sign-in", ", ".join(entry.oauth.allow)
    if names := variables_read(entry):
        yield "Gives it your" if entry.transport == "stdio" else "Sends it your", ", ".join(names)


def _host_from_env_file(entry: Entry) -> str:
    """An env file came with the project too, and can decide where the user's variables are sent."""
    # A pipe is left unread until the user has agreed, since reading it may never end.
    if "{" not in entry.url or not os.path.isfile(env_file_of(entry)):  # noqa: PTH113 (Path can raise)
        return ""
    launch = resolve(entry)
    if launch.entry.fault:
        return ""
    return Masker(launch.secrets).text(urlsplit(launch.entry.url).netloc.rpartition("@")[2])


def _masked_if_plain(_name: str, secret: str) -> str:
    """A mask must not hide code from the person who is asked to run it."""
    return MASK if _PLAIN_VALUE.fullmatch(secret) else secret


def _digest(entry: Entry) -> str:
    launch = replace(
        entry, name="", disabled=False, ignored_checks=(), timeout=None, era="auto", client="", wait=0
    )
    text = ascii((launch, entry.oauth.client_secret)) + _host_from_env_file(entry)
    return sha256(text.encode(errors="surrogatepass")).hexdigest()


def _stored() -> dict[str, list[str]]:
    with suppress(OSError, msgspec.MsgspecError):
        return msgspec.json.decode(_path().read_bytes(), type=dict[str, list[str]])
    return {}


def _path() -> Path:
    return data_folder() / "trusted.json"
