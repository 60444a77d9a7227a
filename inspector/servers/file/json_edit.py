"""Changing JSON text in place, so that comments, order, spelling and layout outside the change stay."""

import json
import re
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from inspector.servers.file import jsonc

Keys = tuple[str, ...]
"""The way from the top to an object or array."""

_SPACE = re.compile(r"\s*+")
_INDENT = re.compile(r"[ \t]*+")
_REST_OF_LINE = re.compile(r"[ \t]*+(?:(?>/\*.*?\*/)[ \t]*+)*+(?:(?://|#)[^\r\n]*+)?(?=[\r\n])")
_LINE_WIDTH = 80


class Verbatim(str):
    """A value that is already JSON text."""


class _Member(NamedTuple):
    """Positions, in the order that they come in the text."""

    key: str
    lead: int
    """Of the comments above it."""
    start: int
    key_end: int
    value: int
    end: int
    after: int
    """Past its comma, if it has one."""
    tail: int
    """Past the comment on the rest of its line."""


class _Container(NamedTuple):
    open: int
    close: int
    members: list[_Member]

    def find(self, key: str) -> _Member:
        """The last of that name, which is the one that counts."""
        return next(member for member in reversed(self.members) if member.key == key)


class JsonDraft:
    """JSON text that is being edited. It must parse, and hold an object or nothing but comments.

    `_bare` is the text with its comments blanked, and `_clean` with its trailing commas too. All three have
    the same length, so a position that is found in one holds in the others.
    """

    def __init__(self, text: str) -> None:
        self._newline = match[0] if (match := re.search(r"\r\n?|\n", text)) else "\n"
        self._step = match[1] if (match := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "  "
        self.reset(text)
        if not self._clean.strip():
            self.reset(f"{text.rstrip()}{self._newline}{{}}{self._newline}".lstrip())

    def reset(self, text: str) -> None:
        self.text = text
        self._bare = jsonc.without_comments(text)
        self._clean = jsonc.without_trailing_commas(self._bare)
        self._containers: dict[Keys, _Container] = {}

    def names(self, path: Keys) -> list[str]:
        return [member.key for member in self._container(path).members]

    def value(self, path: Keys, key: str) -> Any:
        return jsonc.value_at(self._clean, self._container(path).find(key).value)[0]

    def verbatim(self, path: Keys, key: str) -> Verbatim:
        member = self._container(path).find(key)
        return Verbatim(self.text[member.value : member.end])

    def set(self, path: Keys, values: Mapping[str, Any]) -> None:
        """Keys that the object lacks are added at its end."""
        present = {member.key: member for member in self._container(path).members}
        self._apply([self._replacing(present[key], values[key]) for key in values if key in present])
        self.insert(path, len(self.names(path)), [pair for pair in values.items() if pair[0] not in present])

    def set_items(self, path: Keys, old: Sequence[Any], new: Sequence[Any]) -> None:
        """The items of an array that stay keep their spelling and their comments."""
        for verb, start, end, new_start, new_end in reversed(SequenceMatcher(None, old, new).get_opcodes()):
            if verb != "equal":
                items, members = new[new_start:new_end], self._container(path).members[start:end]
                self._apply([self._replacing(*pair) for pair in zip(members, items, strict=False)])
                self.insert(path, end, [(None, item) for item in items[len(members) :]])
                for index in reversed(range(start + len(items), end)):
                    self._remove_at(path, index)

    def rename(self, path: Keys, key: str, new_key: str) -> None:
        member = self._container(path).find(key)
        self._apply([(member.start, member.key_end, _inline(new_key))])

    def insert(self, path: Keys, index: int, pairs: Sequence[tuple[str | None, Any]]) -> None:
        """An array's items have None for a key."""
        if not pairs:
            return
        container = self._container(path)
        outer = self._indent_at(container.open)
        indent = self._indent_at(container.members[0].start) if container.members else outer + self._step
        on_one_line = (
            bool(container.members) and "\n" not in self.text[container.open : container.members[0].start]
        )
        gap = " " if on_one_line else self._newline + indent
        added = f",{gap}".join(
            ("" if key is None else f"{_inline(key)}: ")
            + self._spelled(value, None if on_one_line else indent)
            for key, value in pairs
        )
        if not container.members:
            holds_comments = self.text[container.open + 1 : container.close].strip()
            end = container.open + 1 if holds_comments else container.close
            self._apply([(container.open + 1, end, gap + added + self._newline + outer)])
        elif index < len(container.members):
            self._apply([(container.members[index].lead, container.members[index].lead, f"{added},{gap}")])
        else:
            last = container.members[-1]
            rest = self.text[last.end : last.tail]
            gap = self._newline + indent if last.tail > last.after else gap
            ending = f"{rest}{gap}{added}," if last.after > last.end else f",{rest}{gap}{added}"
            self._apply([(last.end, last.tail, ending)])

    def remove(self, path: Keys, key: str) -> int:
        """Returns the place that it had. The comments around it stay."""
        container = self._container(path)
        index = container.members.index(container.find(key))
        self._remove_at(path, index)
        return index

    def move(self, path: Keys, key: str, index: int) -> None:
        """The comments above a member, and beside it, travel with it."""
        container = self._container(path)
        order = container.members.copy()
        order.insert(index, order.pop(order.index(container.find(key))))
        moved = [
            (slot, member)
            for slot, member in zip(container.members, order, strict=True)
            if slot is not member
        ]
        edits = [(slot.lead, slot.end, self.text[member.lead : member.end]) for slot, member in moved]
        if all(self.text[slot.tail] in "\r\n" for slot, _ in moved):
            edits += [
                (slot.after, slot.tail, self.text[member.after : member.tail]) for slot, member in moved
            ]
        self._apply(edits)

    def _remove_at(self, path: Keys, index: int) -> None:
        container = self._container(path)
        member = container.members[index]
        colon = self._clean.find(":", member.key_end, member.value)
        around_colon = (
            self.text[member.key_end : colon] + self.text[colon + 1 : member.value] if colon > 0 else ""
        )
        between = around_colon + self.text[member.end : member.after - 1]
        edits, start, end = [], member.start, member.after
        if member.after == member.end and index:
            comma = container.members[index - 1].after - 1
            edits.append((comma, comma + 1, ""))
        line_start = self.text.rfind("\n", 0, start) + 1
        if between.strip() or self.text[end : member.tail].strip():
            edits.append((start, end, between.lstrip()))
        elif (
            len(container.members) == 1
            and not (self.text[container.open + 1 : start] + self.text[end : container.close]).strip()
        ):
            edits.append((container.open + 1, container.close, ""))
        elif not self.text[line_start:start].strip() and self.text.startswith(self._newline, member.tail):
            edits.append((line_start, member.tail + len(self._newline), ""))
        elif edits:
            edits.append((len(self.text[:start].rstrip(" ")), end, ""))
        else:
            edits.append((start, jsonc.past(_INDENT, self.text, end), ""))
        self._apply(edits)

    def _replacing(self, member: _Member, value: Any) -> tuple[int, int, str]:
        # A bounded look back, as the whole file may be one line.
        _, newline, indent = self.text[max(0, member.start - _LINE_WIDTH) : member.start].rpartition("\n")
        begins_line = newline and not indent.strip()
        return member.value, member.end, self._spelled(value, indent if begins_line else None)

    def _spelled(self, value: Any, indent: str | None) -> str:
        """With no indent, on one line."""
        if isinstance(value, Verbatim):
            return value
        if indent is None or not value or not isinstance(value, dict | list):
            return _inline(value)
        inner = indent + self._step
        if isinstance(value, dict):
            marks, lines = "{}", [f"{_inline(key)}: {self._spelled(value[key], inner)}" for key in value]
        elif len(short := _inline(value)) <= _LINE_WIDTH:
            return short
        else:
            marks, lines = "[]", [self._spelled(item, inner) for item in value]
        gap = self._newline + inner
        return marks[0] + gap + f",{gap}".join(lines) + self._newline + indent + marks[1]

    def _indent_at(self, position: int) -> str:
        start = self.text.rfind("\n", 0, position) + 1
        return self.text[start : jsonc.past(_INDENT, self.text, start)]

    def _apply(self, edits: Sequence[tuple[int, int, str]]) -> None:
        pieces, done = [], 0
        for start, end, text in sorted(edits, key=lambda edit: edit[0]):
            pieces += [self.text[done:start], text]
            done = end
        if edits:
            self.reset("".join(pieces) + self.text[done:])

    def _container(self, path: Keys) -> _Container:
        if path not in self._containers:
            if path:
                start = self._container(path[:-1]).find(path[-1]).value
            else:
                start = jsonc.past(_SPACE, self._clean, 0)
            self._containers[path] = self._scan(start)
        return self._containers[path]

    def _scan(self, opening: int) -> _Container:
        clean, members = self._clean, []
        tail = jsonc.past(_REST_OF_LINE, self.text, opening + 1)
        while clean[start := jsonc.past(_SPACE, clean, tail)] not in "]}":
            key, key_end, value = "", start, start
            if clean[opening] == "{":
                key, key_end = jsonc.value_at(clean, start)
                value = jsonc.past(_SPACE, clean, clean.index(":", key_end) + 1)
            end = jsonc.value_at(clean, value)[1]
            following = jsonc.past(_SPACE, self._bare, end)
            after = following + 1 if self._bare[following] == "," else end
            lead, tail = jsonc.past(_SPACE, self.text, tail), jsonc.past(_REST_OF_LINE, self.text, after)
            members.append(_Member(key, lead, start, key_end, value, end, after, tail))
        return _Container(opening, start, members)


def _inline(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
