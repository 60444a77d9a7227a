"""Hiding the secrets that `secrets` found in an entry, wherever a server repeats them.

It guesses at no others there, since an example in a description must stay as it was sent.
"""

import json
import re
import shlex
import sys
from bisect import bisect_left
from collections.abc import Iterable
from decimal import Decimal
from typing import Any
from urllib.parse import quote, quote_plus

from inspector.base import log
from inspector.servers.entry import Entry
from inspector.servers.secret_shapes import is_plain_words
from inspector.servers.secrets import AUTH_SCHEME, MASK, in_arguments, in_field, in_text, masked

_SHORTEST_IN_TEXT = 8
_LONG = 16
# A name that held the usual mask would be illegal, and the audit would blame the server for that.
_MASK_IN_NAMES = "MASKED"
_HOLDS_NAMES = ("name", "required", "$ref")
_KEYED_BY_NAMES = ("properties", "$defs", "definitions")
# What the JSON writers of PHP, Go and .NET escape though they need not.
_OPTIONAL_ESCAPES = (
    {ord("/"): "\\/"},
    {code: f"\\u{code:04x}" for code in b"<>&"},
    {code: f"\\u{code:04X}" for code in b"<>&+'`"},
)
_NEEDS_NO_QUOTES = re.compile(r"[\w@%+=:,./~•-]+")


def masked_address(entry: Entry) -> str:
    """The entry's whole command line or URL, fit to be shown."""
    return Masker().address(entry)


class Masker:
    """Hides the secrets that it was given wherever they turn up, and any secret in its own field."""

    def __init__(self, secrets: Iterable[str] = (), answers: Iterable[str] = ()) -> None:
        """An answer to `${input:…}` is hidden at any length in a header, a URL and a command line."""
        self._answers: list[str] = []
        _insert(self._answers, (form for each in answers if each for form in _spellings(each)))
        self._in_text: list[str] = []
        self._in_items: list[str] = []
        self._numbers: list[str] = []
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str, *, in_items: bool = True) -> None:
        log.secrets.add(secret)
        if scheme := AUTH_SCHEME.match(secret):
            secret = secret[scheme.end() :]
        for form in {secret, secret.strip()}:
            if len(form) >= _SHORTEST_IN_TEXT:
                _insert(self._in_text, _spellings(form))
            # A password such as `postgres` is in many an innocent description.
            stands_out = len(form) >= _LONG or (len(form) >= _SHORTEST_IN_TEXT and not is_plain_words(form))
            if in_items and stands_out:
                _insert(self._in_items, _spellings(form))
                number = re.fullmatch(r"[+-]?0*+([0-9][0-9.]*+)", form)
                if number and len(number[1]) >= _SHORTEST_IN_TEXT:
                    _insert(self._numbers, [number[1]])
        # Output is recorded a line at a time, so a private key is never seen there whole.
        lines = (line for line in map(str.strip, secret.split("\n")) if len(line) >= _SHORTEST_IN_TEXT)
        _insert(self._in_text, lines)

    def text(self, text: str) -> str:
        return _without(self._in_text, text)

    def value(self, value: Any) -> tuple[Any, bool]:
        """The JSON value without secrets, and whether it held any. What held none is not copied."""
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

    def _cleaned(self, value: Any, under: str = "") -> Any:
        """`under` is the key that holds the value."""
        if isinstance(value, str):
            return self._cleaned_text(value, is_name=under in _HOLDS_NAMES)
        if isinstance(value, list):
            items = [self._cleaned(item, under) for item in value]
            if any(new is not old for new, old in zip(items, value, strict=True)):
                return items
        elif isinstance(value, dict):
            members, changed = {}, False
            for old_key, old in value.items():
                key = self._cleaned_text(old_key, is_name=under in _KEYED_BY_NAMES)
                new = self._cleaned(old, old_key)
                changed = changed or key is not old_key or new is not old
                while key in members:  # Two keys that differed only in their secrets.
                    key += "_"
                members[key] = new
            if changed:
                return members
        elif self._numbers and isinstance(value, int | float | Decimal):
            return self._cleaned_number(value)
        return value

    def _cleaned_number(self, number: int | float | Decimal) -> int | float | Decimal:
        """It stays a number of as many digits, since text in its place would make a schema invalid."""
        clean = str(number)
        for secret in self._numbers:
            clean = re.sub(rf"(?<!\d){re.escape(secret)}(?!\d)", re.sub(r"\d", "9", secret), clean)
        if clean == str(number):
            return number
        return type(number)(clean)

    def _cleaned_text(self, text: str, *, is_name: bool) -> str:
        if len(text) < _SHORTEST_IN_TEXT:
            return text
        clean = text
        for secret in self._in_items:
            if secret in clean:
                pattern = re.escape(secret)
                if secret.isdecimal():  # 12345678 is not what 1234567890 gives away.
                    pattern = rf"(?<!\d){pattern}(?!\d)"
                clean = re.sub(pattern, _MASK_IN_NAMES if is_name else MASK, clean)
        return text if clean == text else clean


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


def _insert(known: list[str], secrets: Iterable[str]) -> None:
    """Longest first: one secret may contain another, whose mask would leave the rest of it readable."""
    for secret in secrets:
        at = bisect_left(known, (-len(secret), secret), key=lambda each: (-len(each), each))
        if known[at : at + 1] != [secret]:
            known.insert(at, secret)


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text
