"""Banners and buttons."""

from inspector.render.document import Action, Gap, Line, Role, Span, Style, Verb


def banner(text: str, tone: Style, aside: str | Span = "") -> Line:
    note = Span(aside, Style.SMALL | tone) if isinstance(aside, str) else aside
    return Line([Span(text, tone)], gap=Gap.PARAGRAPH, role=Role.BANNER, aside=[note] if note.text else ())


def button(text: str, verb: Verb, value: object = None) -> Span:
    return Span(text, Style.LINK | Style.PILL | Style.ACCENT, action=Action(verb, value))
