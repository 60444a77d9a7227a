"""What counts as a secret, and keeping it out of what is shown or stored."""

import json
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from inspector.base import log
from inspector.servers.entry import Entry

MASK = "••••••"

Substitute = Callable[[str, str], str]
"""Given the name that a secret goes by and the secret, what stands in its place."""

_SHORTEST_IN_TEXT = 8
_SHORTEST_IN_ITEMS = 16
# What the JSON writers of PHP, Go and .NET escape though they need not.
_OPTIONAL_ESCAPES = (
    {ord("/"): "\\/"},
    {code: f"\\u{code:04x}" for code in b"<>&"},
    {code: f"\\u{code:04X}" for code in b"<>&+'`"},
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_WORD = re.compile(
    r"keys?|pat|pass|pwd?|auth|authorization|bearer|jwt|cookies?|creds?|sig|signature|verifier|dsn"
    r"|.*(?:token|secrets?|passwords?|passwd|passphrase|passcode|credentials?)"
    r"|(?:api|app|access|auth|secret|private|licen[cs]e)(?:keys?|tokens)"
)
# TOKEN_URL, KEY_FILE and SSH_AUTH_SOCK say something about a secret without being one.
_ABOUT_A_SECRET = re.compile(
    r"file|path|dir|sock|url|uri|endpoint|host|port|server|domain|type|mode|method|scheme|provider"
    r"|name|user|username|scopes?|limit|count|budget|timeout|ttl|enabled|disabled|required"
)
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +", re.IGNORECASE)
_REFERENCE = re.compile(r"(?:\$\{(?:env:|input:)?[\w.-]+\}|\{env:\w+\}|\$?\{file:[^{}]+\})+")
_URL_USER = re.compile(r"(?<=://)(?P<user>[^\s/:?#]*+)(?::(?P<password>[^\s/]*)@|(?<=@))")
_BEARER = re.compile(r"(?<=\bBearer )[^\s\"',]+")
_DEFAULT = re.compile(r"\$\{(?:env:)?(\w++):-([^{}]++)\}")
_NAMED = re.compile(r"(?<![\w.-])([\w.-]++)(?:=|\\?[\"']\s*+:\s*+(?=\\?[\"']))")
_FLAG_IN_SCRIPT = re.compile(r"(?<!\S)(--[\w-]++) ++(?!--)")
_VALUE = re.compile(r"""\\"(.*?)\\"|"((?:[^"\\]|\\.)*+)"|'([^']*+)'|((?:Bearer |Basic )?[^\s&;"']*+)""")
_SCRIPT_FLAG = re.compile(r"-[a-z]{0,2}c|/c|-command", re.IGNORECASE)
_QUERY_VALUE = re.compile(r"""(?:Bearer )?[^\s&#"']*+""")
_NEEDS_NO_QUOTES = re.compile(r"[\w@%+=:,./~•-]+")
_WHOLE_PAIR = re.compile(r"(?P<lead>(?P<name>[\w.-]+)(?:=|:(?!//) *))(?P<value>.*)", re.DOTALL)


def is_secret_name(name: str) -> bool:
    """Judged by whole words, so that AUTHOR, KEYBOARD and MAX_TOKENS are not taken for secrets."""
    words = [word.lower() for word in _WORD.findall(name)]
    if "webhook" in words and words[-1] in ("webhook", "url"):
        return True
    if not words or name == "PWD" or words[0] in ("no", "max") or _ABOUT_A_SECRET.fullmatch(words[-1]):
        return False
    return any(map(_SECRET_WORD.fullmatch, [*words, *map("".join, pairwise(words))]))


def in_field(name: str, value: str, substitute: Substitute) -> str:
    """A header or an env value with its secrets replaced."""
    return _substituted(name, value, substitute) if is_secret_name(name) else in_text(value, substitute)


def in_text(text: str, substitute: Substitute) -> str:
    """Replace the secrets that are part of a longer value: a URL, a connection string, JSON or a script."""
    pieces, done = [], 0
    for start, end, name in sorted(_spans(text)):
        if start >= done:
            pieces += [text[done:start], _substituted(name, text[start:end], substitute)]
            done = end
    return "".join(pieces) + text[done:]


def in_arguments(args: Sequence[str], substitute: Substitute) -> tuple[str, ...]:
    return tuple(_in_argument(before, word, substitute) for before, word in pairwise(["", *args]))


def in_entry(entry: Entry, substitute: Substitute) -> Entry:
    secret = _substituted("client_secret", entry.oauth.client_secret, substitute)
    return replace(
        entry,
        command=in_text(entry.command, substitute),
        args=in_arguments(entry.args, substitute),
        env={name: in_field(name, value, substitute) for name, value in entry.env.items()},
        url=in_text(entry.url, substitute),
        headers={name: in_field(name, value, substitute) for name, value in entry.headers.items()},
        oauth=replace(entry.oauth, client_secret=secret),
    )


def masked(name: str, secret: str) -> str:
    return MASK


def masked_address(entry: Entry) -> str:
    """The entry's whole command line or URL, fit to be shown."""
    return Masker().address(entry)


class SecretCollector(set[str]):
    """A `Substitute` that changes nothing and remembers what it saw."""

    def __call__(self, name: str, secret: str) -> str:
        self.update((secret, unquote(secret)))
        if "cookie" in name.lower():
            self.update(filter(None, (pair.partition("=")[2].strip() for pair in secret.split(";"))))
        return secret


def _substituted(name: str, value: str, substitute: Substitute) -> str:
    scheme = match[0] if (match := _SCHEME.match(value)) else ""
    secret = value[len(scheme) :]
    if not secret or _REFERENCE.fullmatch(secret):  # A `${VARIABLE}` only names a secret.
        return value
    return scheme + substitute(name, secret)


def _in_argument(before: str, word: str, substitute: Substitute) -> str:
    if re.fullmatch(r"--?[\w.-]+", before) and is_secret_name(before) and not word.startswith("--"):
        return _substituted(before, word, substitute)
    if _SCRIPT_FLAG.fullmatch(before):
        return in_text(word, substitute)
    # `--token=X`, `-e KEY=X` and `--header "Key: X"`: the value runs to the end, spaces and all.
    lead, pair = "", _WHOLE_PAIR.fullmatch(word)
    if pair and word.startswith("-") and not is_secret_name(pair["name"]):  # As in `--env=KEY=X`.
        lead, pair = pair["lead"], _WHOLE_PAIR.fullmatch(pair["value"])
    if pair and is_secret_name(pair["name"]):
        return lead + pair["lead"] + _substituted(pair["name"], pair["value"], substitute)
    return in_text(word, substitute)


def _spans(text: str) -> Iterable[tuple[int, int, str]]:
    for match in _URL_USER.finditer(text):
        if match["password"]:
            yield *match.span("password"), "password"
        elif len(match["user"]) > _SHORTEST_IN_ITEMS:  # A token in the user's place.
            yield match.start(), match.end() - 1, "token"
    for match in _BEARER.finditer(text):
        yield *match.span(), "token"
    for match in _DEFAULT.finditer(text):
        if is_secret_name(match[1]):
            yield *match.span(2), match[1]
    for pattern in (_NAMED, _FLAG_IN_SCRIPT):
        at = 0
        while named := pattern.search(text, at):
            at = named.end()
            in_query = text.endswith(("?", "&"), 0, named.start())
            # OAuth's code, and the key of an Azure function, go by that name in a query.
            is_secret = is_secret_name(named[1]) or (in_query and named[1] == "code")
            if is_secret and (value := (_QUERY_VALUE if in_query else _VALUE).match(text, at)):
                yield *value.span(value.lastindex or 0), named[1]
                at = value.end()


class Masker:
    """Hides the secrets that it was given wherever they turn up, and any secret in its own field."""

    def __init__(self, secrets: Iterable[str] = (), answers: Iterable[str] = ()) -> None:
        """An answer to `${input:…}` is hidden at any length in a header, a URL and a command line."""
        self._answers = _longest_first(*(form for each in answers if each for form in _spellings(each)))
        self._in_text: list[str] = []
        self._in_items: list[str] = []
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        log.secrets.add(secret)
        if scheme := _SCHEME.match(secret):
            secret = secret[scheme.end() :]
        for form in {secret, secret.strip()}:
            if len(form) >= _SHORTEST_IN_TEXT:
                self._in_text = _longest_first(*self._in_text, *_spellings(form))
            if len(form) >= _SHORTEST_IN_ITEMS:
                self._in_items = _longest_first(*self._in_items, *_spellings(form))
        # Output is recorded a line at a time, so a private key is never seen there whole.
        lines = (line for line in map(str.strip, secret.split("\n")) if len(line) >= _SHORTEST_IN_TEXT)
        self._in_text = _longest_first(*self._in_text, *lines)

    def text(self, text: str) -> str:
        return _without(self._in_text, text)

    def value(self, value: Any) -> tuple[Any, bool]:
        """The JSON value without long secrets, and whether it held any. What held none is not copied."""
        clean = self._cleaned(value) if self._in_items else value
        return clean, clean is not value

    def header(self, name: str, value: str) -> str:
        return self._field(in_field(name, value, masked))

    def url(self, url: str) -> str:
        return self._field(in_text(url, masked))

    def address(self, entry: Entry) -> str:
        if entry.transport == "stdio":
            return _for_a_shell(map(self._field, in_arguments([entry.command, *entry.args], masked)))
        return self.url(entry.url)

    def _field(self, text: str) -> str:
        return _without(self._answers, self.text(text))

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, str):
            if len(value) >= _SHORTEST_IN_ITEMS and (text := _without(self._in_items, value)) != value:
                return text
        elif isinstance(value, list):
            items = [self._cleaned(item) for item in value]
            if any(new is not old for new, old in zip(items, value, strict=True)):
                return items
        elif isinstance(value, dict):
            members, changed = {}, False
            for old_key, old in value.items():
                key, new = self._cleaned(old_key), self._cleaned(old)
                changed = changed or key is not old_key or new is not old
                while key in members:  # Two keys that differed only in their secrets.
                    key += MASK[0]
                members[key] = new
            if changed:
                return members
        return value


def _for_a_shell(words: Iterable[str]) -> str:
    """Quoted for this system's shell, so that the user can try the line there."""
    if sys.platform == "win32":
        import subprocess

        return subprocess.list2cmdline(words)
    else:  # noqa: RET505 (mypy follows the platform only through an else)
        return " ".join(word if _NEEDS_NO_QUOTES.fullmatch(word) else shlex.quote(word) for word in words)


def _spellings(secret: str) -> set[str]:
    """As it is, and as it looks in JSON, in JSON within JSON, in a traceback and in a URL."""
    raw = secret.encode(errors="replace")
    in_json = {json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
    in_json |= {text.translate(escapes) for text in in_json for escapes in _OPTIONAL_ESCAPES}
    nested = {json.dumps(text)[1:-1] for text in in_json}
    return {secret, *in_json, *nested, repr(secret)[1:-1], quote(raw), quote(raw, safe=""), quote_plus(raw)}


def _longest_first(*secrets: str) -> list[str]:
    """One secret may contain another, whose mask would leave the rest of it readable."""
    return sorted(set(secrets), key=lambda secret: (-len(secret), secret))


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text
