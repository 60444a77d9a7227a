"""Filling in an entry's variables when a run starts. What is filled in is never saved."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from inspector.base.errors import InputError
from inspector.servers.entry import Entry, Launch, fault_of
from inspector.servers.file.text import read_text
from inspector.servers.secrets import SecretCollector, in_entry, in_field

_VARIABLE = re.compile(
    r"\$\{input:(?P<input>[^{}]+)\}"
    r"|(?P<file>\$?\{file:[^{}]+\})"
    r"|\$\{(?P<name>/|(?:env:)?[A-Za-z_]\w*+)(?:\}|(?P<has_default>:-))"
    r"|\{(?P<bare>env:[A-Za-z_]\w*+)\}"
)
_ENV_LINE = re.compile(
    r"^[ \t]*+(?:export[ \t]++)?(?P<name>[\w.-]++)[ \t]*+=[ \t]*+"
    r"""(?:(?:"(?P<double>(?:[^"\\]|\\[\s\S])*+)"|'(?P<single>[^']*+)')[ \t]*+(?:#.*)?$|(?P<bare>.*))""",
    re.MULTILINE,
)
_ENV_ESCAPES = {"\\n": "\n", '\\"': '"', "\\\\": "\\"}
_DEEPEST_DEFAULT = 20
_PLACES = ("userHome", "pathSeparator", "/", "workspaceFolder", "workspaceFolderBasename")


def resolve(entry: Entry, answers: Mapping[str, str] = {}) -> Launch:
    """Never raises: what stops the entry from starting becomes its `fault`."""
    resolver = _Resolver(entry, answers)
    try:
        filled = entry if entry.from_shell else resolver.filled()
    except InputError as error:
        filled = replace(entry, fault=entry.fault or str(error))
    in_entry(filled, resolver.secrets)
    for name, value in os.environ.items():
        # Any server inherits proxy and package-index URLs, and those may hold a password.
        if entry.transport == "stdio" and (entry.from_shell or "://" in value):
            in_field(name if entry.from_shell else "", value, resolver.secrets)
    if not filled.fault and (fault := fault_of(filled, resolved=True)):
        hint = f" Not set: {', '.join(resolver.unset)}." if resolver.unset else ""
        filled = replace(filled, fault=fault + hint)
    return Launch(filled, frozenset(resolver.secrets), tuple(resolver.unset), tuple(answers.values()))


def inputs_needed(entry: Entry) -> list[str]:
    return list(dict.fromkeys(match["input"] for match in _references(entry) if match["input"]))


def variables_read(entry: Entry) -> list[str]:
    """The environment variables that starting the entry hands to its server."""
    names = (match["name"] or match["bare"] for match in _references(entry))
    return list(dict.fromkeys(name.removeprefix("env:") for name in names if name and name not in _PLACES))


def env_file_of(entry: Entry) -> str:
    """Its path, with the file still unread."""
    try:
        return _Resolver(entry, {}).places()[1]
    except InputError:  # The entry then cannot start, and its run says why.
        return ""


def names_a_file(entry: Entry) -> bool:
    """Whether it holds a `{file:…}`, which some hosts read and we never do."""
    return any(match["file"] for match in _references(entry))


def _references(entry: Entry) -> list[re.Match[str]]:
    oauth = entry.oauth
    texts = [entry.command, *entry.args, *entry.env.values(), entry.env_file, entry.cwd, entry.url]
    texts += [*entry.headers.values(), oauth.client_id, oauth.client_secret, oauth.client_metadata_url]
    return [] if entry.from_shell else [match for text in texts for match, _ in _variables(text)]


def _variables(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each with its end, those within a default too. A default ends at the brace that pairs with its own."""
    ends, opened = {}, []
    for brace in re.finditer(r"[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            ends[opened.pop()] = brace.end()
    for match in _VARIABLE.finditer(text):
        if not match["has_default"]:
            yield match, match.end()
        elif end := ends.get(match.start() + 1):
            yield match, end


class _Resolver:
    def __init__(self, entry: Entry, answers: Mapping[str, str]) -> None:
        self.secrets = SecretCollector(filter(None, (answers.get(name) for name in inputs_needed(entry))))
        self.unset: dict[str, None] = {}
        self._entry, self._answers = entry, answers
        self._home = os.path.expanduser("~")  # noqa: PTH111 (Path.home raises where there is none)
        places = (self._home, os.sep, os.sep, entry.workspace, Path(entry.workspace).name)
        self._places = {name: place for name, place in zip(_PLACES, places, strict=True) if place}
        self._from_file: dict[str, str] = {}

    def places(self) -> tuple[str, str]:
        """The working folder and the env file."""
        entry = self._entry
        cwd = _within(entry.workspace, self._path(entry.cwd)) or entry.workspace
        return cwd, _within(entry.workspace or cwd, self._path(entry.env_file))

    def filled(self) -> Entry:
        entry, oauth = self._entry, self._entry.oauth
        cwd, env_file = self.places()
        if env_file:
            self._from_file = read_env_file(env_file)
        command, args = self._path(entry.command), tuple(map(self._path, entry.args))
        # A server such as mcp-remote fills in its own arguments from the env that it is given.
        self.unset = {name: None for name in self.unset if name not in entry.env}
        return replace(
            entry,
            command=command,
            args=args,
            env=self._from_file | {name: self._path(value) for name, value in entry.env.items()},
            env_file=env_file,
            cwd=cwd,
            url=self._text(entry.url).strip(),
            headers={name: self._text(value).strip() for name, value in entry.headers.items()},
            oauth=replace(
                oauth,
                client_id=self._text(oauth.client_id),
                client_secret=self._text(oauth.client_secret),
                client_metadata_url=self._text(oauth.client_metadata_url),
            ),
        )

    def _path(self, text: str) -> str:
        if text == "~" or text.startswith(("~/", "~" + os.sep)):
            return self._home + self._text(text[1:])
        return self._text(text)

    def _text(self, text: str, depth: int = 0) -> str:
        if depth > _DEEPEST_DEFAULT:
            raise InputError(f"The defaults of its variables are nested more than {_DEEPEST_DEFAULT} deep.")
        pieces, done = [], 0
        for match, end in _variables(text):
            if match.start() >= done:
                pieces += [text[done : match.start()], self._value(match, text[match.end() : end - 1], depth)]
                done = end
        return "".join(pieces) + text[done:]

    def _value(self, match: re.Match[str], default: str, depth: int) -> str:
        if match["file"]:
            name, value = match["file"], None
        elif match["input"]:
            name, value = f"input:{match['input']}", self._answers.get(match["input"])
        elif match["name"] in self._places:
            return self._places[match["name"]]
        else:
            name = (match["name"] or match["bare"]).removeprefix("env:")
            value = self._from_file.get(name, os.environ.get(name))
            if not value and match["has_default"]:
                value = self._text(default, depth + 1)
            in_field(name, (value or "").strip(), self.secrets)
        if value is None:
            self.unset[name] = None
            return match[0]
        return value


def _within(folder: str, path: str) -> str:
    return str(Path(folder, path)) if folder and path and not _VARIABLE.match(path) else path


def read_env_file(path: str) -> dict[str, str]:
    if "\0" in path:
        raise InputError("The path of envFile holds a NUL character.")
    values = {}
    text = read_text(Path(path)).replace("\r\n", "\n")
    for line in _ENV_LINE.finditer(text):
        if line["double"] is not None:
            value = re.sub(r"\\.", lambda escape: _ENV_ESCAPES.get(escape[0], escape[0]), line["double"])
        elif line["single"] is not None:
            value = line["single"]
        elif line["bare"].startswith(("'", '"')):
            number = text.count("\n", 0, line.start()) + 1
            raise InputError(
                f"In {path}, line {number}, the value of {line['name']} opens a quote "
                "and does not end by closing it."
            )
        else:
            value = re.split(r"(?:^|\s)#", line["bare"], maxsplit=1)[0].strip()
        values[line["name"]] = value
    return values
