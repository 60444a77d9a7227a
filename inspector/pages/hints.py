"""A tool's behaviour hints as pills."""

from inspector.render.document import Span, Style
from inspector.render.parts import DETAIL, pill
from inspector.surface.hints import DESTRUCTIVE, READ_ONLY, Hint
from inspector.surface.records import Item

DECLARED_TONES = {READ_ONLY: Style.GOOD, DESTRUCTIVE: Style.ERROR}


def hint_pill(tool: Item, hint: Hint) -> Span:
    sent = tool.hint(hint.key)
    label, meaning = hint.claim(hint.default if sent is None else sent)
    if sent is None:
        origin = f"The server gave no true or false for {hint.key}, so this is the specification's default."
    else:
        origin = f"The server set {hint.key} to {str(sent).lower()}. That is a claim, which nothing enforces."
    if not hint.applies_to(tool):
        shape = Style.OUTLINE if sent is None else Style.PILL
        tip = f"This hint does not apply, as the tool is read-only.\n{origin}"
        return Span(f"{label} · moot", shape | DETAIL | Style.EMPHASIS, tip)
    if sent is None:
        return Span(f"{label} · default", Style.OUTLINE | DETAIL, f"{meaning}\n{origin}")
    return pill(label, Style.ACCENT, f"{meaning}\n{origin}")
