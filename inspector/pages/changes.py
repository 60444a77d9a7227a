"""What changed in a server: its own page, and its section of the audit."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from inspector.base.long_text import runs, stretches
from inspector.base.words import counted, moment, shortened
from inspector.diff.changes import Change, Difference, Edit, Group, Piece, is_prose
from inspector.render.description.displays import first_line
from inspector.render.document import Action, Document, Gap, Line, Place, Span, Style, Verb
from inspector.render.parts import SPACE, absent, banner, button, detail, link, pill, section, spaced
from inspector.surface.records import Kind

_TONES: dict[str, Style] = {Edit.ADDED: Style.GOOD, Edit.REMOVED: Style.ERROR, Edit.CHANGED: Style.ACCENT}
_STYLES = {Edit.ADDED: Style.SHADED | Style.GOOD, Edit.REMOVED: Style.SHADED | Style.ERROR | Style.STRIKE}
_BRACKETS = {Edit.ADDED: ("{+", "+}"), Edit.REMOVED: ("[-", "-]")}
_BLANKS = {" ": "·", "\t": "→", "\n": "↵\n", "\r": "\r"}
_ODD_BLANK = re.compile(r"[^\S \t\r\n]")
_MANY_BLANKS = re.compile(r"[ \t\r\n]{100,}")
_BREAKING = pill("breaking", Style.ERROR, "This can fail a caller that worked before.")
_LOOSENED = pill("hint loosened", Style.WARNING, "The tool promises less about what it does.")
_INDENT = 2
_CONTEXT = 80
_SUMMARY_CHARACTERS = 120
_SECTION_LINES = 5
_SECTION_CHARACTERS = 600


def summary(difference: Difference) -> list[Span]:
    """Pills, with the spaces between them. None if nothing changed."""
    counts = [f"{difference.counts[edit]:,} {edit}" for edit in Edit if difference.counts[edit]]
    pills = [pill(" · ".join(counts), Style.ACCENT)] if counts else []
    return spaced(pills + _alarms(difference))


def changes_page(difference: Difference, server: str, *, bracketed: bool = False) -> Document:
    """With no `server`, nothing leads to an item's page. `bracketed` marks edits for where colour is lost."""
    old, new = difference.releases
    release = [SPACE, detail(f"version {old} → {new}")] if old and new and old != new else []
    yield Line([*(summary(difference) or [_nothing(difference)]), *release], gap=Gap.ITEM)
    yield from _unknown(difference)
    for kind in (*Kind, None):
        if groups := [group for group in difference.groups if group.kind is kind]:
            yield section(f"{kind.noun.capitalize()}s" if kind else "Server", detail(f"{len(groups):,}"))
            for group in groups:
                yield _head(group, server)
                yield from _details(group, bracketed)


def changes_section(
    server: str,
    difference: Difference,
    since: float,
    version: object = None,
    *,
    limit: int = 8,
    bracketed: bool = False,
) -> Document:
    """The start of up to `limit` items. If not all fit, those that break or loosen come first."""
    review = button("Mark as reviewed", Verb.REVIEW, (server, version))
    yield section("Changes", detail(f"{server}, since {moment(since)}"), aside=[review] if difference else [])
    yield from _unknown(difference)
    groups, is_cut = difference.groups, False
    if len(groups) > limit:
        groups = sorted(groups, key=lambda group: not (group.breaking or group.loosened))
    for group in groups[:limit]:
        yield _head(group, server, with_noun=True)
        lines = list(islice(_details(group, bracketed), _SECTION_LINES + 1))
        shown = [_clipped(line) for line in lines[:_SECTION_LINES]]
        is_cut |= shown != lines
        yield from shown
    if len(groups) > limit or is_cut:
        rest = counted(len(groups) - limit, "more item") if len(groups) > limit else "There is more"
        go = link("Show all changes", Verb.GO, Place(server, "changes"))
        yield Line([Span(f"{rest}.", Style.MUTED), SPACE, go], gap=Gap.PARAGRAPH)
    elif not groups:
        yield Line([_nothing(difference)], gap=Gap.ITEM)


def _alarms(changed: Difference | Group | Change) -> list[Span]:
    return [
        span for span, applies in ((_BREAKING, changed.breaking), (_LOOSENED, changed.loosened)) if applies
    ]


def _nothing(difference: Difference) -> Span:
    if Kind.TOOL in difference.unknown:
        return absent("Whether the tools changed is not known")
    return absent("No changes in what could be compared" if difference.unknown else "No changes")


def _unknown(difference: Difference) -> Iterator[Line]:
    if nouns := ", ".join(f"{kind.noun}s" for kind in difference.unknown):
        yield banner(f"Not compared, as listing failed on one side or both: {nouns}.", Style.WARNING)


def _head(group: Group, server: str, with_noun: bool = False) -> Line:
    name = Span(group.name, Style.CODE)
    if server and group.kind and group.status != Edit.REMOVED:
        place = Place(server, kind=group.kind, position=group.position, name=group.name)
        name = name._replace(tip=f"Open this {group.kind.noun}", action=Action(Verb.GO, place))
    spans = [pill(group.status, _TONES.get(group.status, Style.ACCENT)), name]
    if with_noun and group.kind and group.kind is not Kind.TOOL:
        spans.append(detail(group.kind.noun))
    spans += _alarms(group)
    if group.status != Edit.CHANGED and (about := group.changes[0].new or group.changes[0].old):
        spans.append(Span(shortened(first_line(about), _SUMMARY_CHARACTERS), Style.MUTED))
    return Line(spaced(spans), gap=Gap.ITEM)


def _details(group: Group, bracketed: bool) -> Iterator[Line]:
    """The changes that break or loosen come first."""
    if group.status != Edit.CHANGED:
        return
    for change in sorted(group.changes, key=lambda change: not (change.breaking or change.loosened)):
        topic = [Span(change.topic, Style.MUTED), SPACE]
        has_text = bool(change.old or change.new)
        style = Style.PLAIN if is_prose(change.path) else Style.CODE
        text = _edited(change.pieces, style, bracketed) if has_text else ()
        if has_text and change.predicate == change.edit and not (change.subject or change.breaking):
            yield from _lines(topic, text, Gap.ITEM)
            continue
        subject = [Span(change.subject, Style.CODE), Span(" ")] if change.subject else []
        sentence = Span(f"{change.predicate}{':' if has_text else '.'}")
        alarms = (
            [part for span in _alarms(change) for part in (SPACE, span)] if len(group.changes) > 1 else []
        )
        yield Line([*topic, *subject, sentence, *alarms], _INDENT, Gap.ITEM)
        if has_text:
            yield from _lines([], text, Gap.NONE)


def _lines(start: list[Span], spans: Iterable[Span], gap: Gap) -> Iterator[Line]:
    """Broken where the text is."""
    line, indent = start, _INDENT if start else _INDENT + 1
    for span in spans:
        for at, text in enumerate(span.text.split("\n")):
            if at:
                yield Line(line, indent, gap)
                line, indent, gap = [], _INDENT + 1, Gap.NONE
            line += [span._replace(text=text)] if text else []
    if line:
        yield Line(line, indent, gap)


def _edited(pieces: list[Piece], style: Style, bracketed: bool) -> Iterator[Span]:
    for at, (edit, text) in enumerate(pieces):
        if edit is None:
            yield from _elided(text, style, at > 0, at < len(pieces) - 1)
            continue
        if at and pieces[at - 1].edit and not bracketed:
            yield Span("\u2009", source="")  # Keeps what was removed apart from what replaced it.
        opening, closing = _BRACKETS[edit] if bracketed else ("", "")
        yield Span(f"{opening}{_blanks_shown(text)}{closing}", style | _STYLES[edit])


def _blanks_shown(text: str) -> str:
    """A long run of them is counted, as the words after it are what matters."""
    shown, start = [], 0
    for first, last in runs(_MANY_BLANKS, text):
        shown += [text[start:first], f"‹{last - first:,} spaces or line breaks›"]
        start = last
    if not start and text.isspace():
        text = "".join(_BLANKS.get(each, each) for each in text)
    pieces = stretches("".join([*shown, text[start:]]))
    return "".join(_ODD_BLANK.sub(lambda blank: f"‹U+{ord(blank[0]):04X}›", piece) for piece in pieces)


def _elided(text: str, style: Style, after_edit: bool, before_edit: bool) -> Iterator[Span]:
    """Of text that stayed, only what is near an edit, in whole words."""
    text = text.replace("\r\n", "\n")
    if len(text) <= _CONTEXT * (1 + after_edit + before_edit):
        yield Span(text, style)
        return
    head = text[:_CONTEXT].rsplit(" ", 1)[0] if after_edit else ""
    tail = text[-_CONTEXT:].split(" ", 1)[-1] if before_edit else ""
    tip = f"{counted(len(text) - len(head) - len(tail), 'character')} without a change"
    yield from (
        Span(head, style),
        Span(f"{head and ' '}…{tail and ' '}", Style.MUTED, tip),
        Span(tail, style),
    )


def _clipped(line: Line) -> Line:
    room, spans = _SECTION_CHARACTERS, []
    for span in line.spans:
        spans.append(span._replace(text=shortened(span.text, room)))
        if (room := room - len(span.text)) <= 0:
            break
    return line._replace(spans=spans)
