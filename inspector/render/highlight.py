"""JSON as indented, coloured lines."""

from collections.abc import Iterator

from inspector.render.description.reflowed import hanging
from inspector.render.document import Line, Role, Span, Style
from inspector.surface.jsontext import Json, compact

_KEY = Style.CODE | Style.ACCENT
_STRING = Style.CODE | Style.GOOD
_LITERAL = Style.CODE | Style.WARNING
_PUNCTUATION = Style.CODE | Style.MUTED

_Member = tuple[str | None, Json, str]
"""A key if there is one, a value, and the comma after it."""


def json_lines(value: Json) -> Iterator[Line]:
    """Lazy. The lines' text is that of `jsontext.pretty`."""
    stack: list[tuple[Iterator[_Member], str]] = [(iter([(None, value, "")]), "")]
    while stack:
        members, closing = stack[-1]
        if (member := next(members, None)) is None:
            stack.pop()
            if stack:
                yield _line(len(stack) - 1, [Span(closing, _PUNCTUATION)])
            continue
        key, value, comma = member
        spans = [] if key is None else [Span(compact(key), _KEY), Span(": ", _PUNCTUATION)]
        if value and isinstance(value, dict | list):
            opening, closing = "{}" if isinstance(value, dict) else "[]"
            yield _line(len(stack) - 1, [*spans, Span(opening, _PUNCTUATION)])
            stack.append((_members(value), closing + comma))
        else:
            spans.append(Span(compact(value), _style(value)))
            yield _line(len(stack) - 1, [*spans, Span(comma, _PUNCTUATION)] if comma else spans)


def _members(parent: dict[str, Json] | list[Json]) -> Iterator[_Member]:
    pairs = parent.items() if isinstance(parent, dict) else ((None, member) for member in parent)
    for count, (key, member) in enumerate(pairs, 1):
        yield key, member, "," if count < len(parent) else ""


def _style(value: Json) -> Style:
    return _STRING if isinstance(value, str) else _PUNCTUATION if isinstance(value, dict | list) else _LITERAL


def _line(depth: int, spans: list[Span]) -> Line:
    margin = "  " * depth
    return Line([Span(margin, Style.CODE), *spans] if depth else spans, role=Role.CODE, hang=hanging(margin))
