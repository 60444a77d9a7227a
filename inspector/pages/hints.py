"""A tool's four behaviour hints: what the server set, and what a client assumes where it did not."""

from typing import NamedTuple

from inspector.render.document import Span, Style
from inspector.render.parts import DETAIL, pill
from inspector.surface.records import Item


class Hint(NamedTuple):
    key: str
    default: bool
    if_true: tuple[str, str]
    """A label and its meaning."""
    if_false: tuple[str, str]
    about_writing: bool = False


HINTS = (
    Hint(
        "readOnlyHint",
        False,
        ("read-only", "The tool changes nothing."),
        ("not read-only", "The tool may change things."),
    ),
    Hint(
        "destructiveHint",
        True,
        ("destructive", "The tool may delete or overwrite."),
        ("not destructive", "The tool only adds."),
        about_writing=True,
    ),
    Hint(
        "idempotentHint",
        False,
        ("idempotent", "A second call with the same arguments changes nothing more."),
        ("not idempotent", "A second call with the same arguments may have an effect of its own."),
        about_writing=True,
    ),
    Hint(
        "openWorldHint",
        True,
        ("open world", "The tool may deal with anything outside, as a web search does."),
        ("closed world", "The tool keeps to a domain of its own."),
    ),
)


def hint_pills(tool: Item) -> list[Span]:
    return [_hint_pill(tool, hint) for hint in HINTS]


def _hint_pill(tool: Item, hint: Hint) -> Span:
    sent = tool.hint(hint.key)
    label, meaning = hint.if_true if (hint.default if sent is None else sent) else hint.if_false
    if sent is None:
        origin = f"The server gave no true or false for {hint.key}, so this is the specification's default."
    else:
        origin = f"The server set {hint.key} to {str(sent).lower()}. That is a claim, which nothing enforces."
    if hint.about_writing and tool.hint("readOnlyHint"):
        shape = Style.OUTLINE if sent is None else Style.PILL
        tip = f"This hint does not apply, as the tool is read-only.\n{origin}"
        return Span(f"{label} · moot", shape | DETAIL | Style.EMPHASIS, tip)
    if sent is None:
        return Span(f"{label} · default", Style.OUTLINE | DETAIL, f"{meaning}\n{origin}")
    return pill(label, Style.ACCENT, f"{meaning}\n{origin}")
