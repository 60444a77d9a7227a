import pytest

from inspector.diff.compare import compare
from inspector.pages.changes import changes_page, changes_section, summary
from inspector.render.document import Action, Place, Verb
from inspector.render.output.terminal import terminal_lines
from inspector.surface.records import Kind
from tests.history.surfaces import surface, tool


def text(document):
    return "\n".join(terminal_lines(document, None, colour=False))


def reworded(old, new):
    return compare(surface([tool(description=old)]), surface([tool(description=new)]))


def actions(document):
    return [span.action for line in document for span in (*line.spans, *line.aside) if span.action]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        (
            "Close it and notify its owner.",
            "Close it and erase its files.",
            "[-notify its owner-]{+erase its files+}.",
        ),
        ("One two", "One  two", "One[-·-]{+··+}two"),
        ("One two", "One\ttwo", "One[-·-]{+→+}two"),
        ("One two", "One\xa0two", "One[-·-]{+‹U+00A0›+}two"),
        ("One", "One\n", "One{+↵"),
        ("One\ntwo", "One\r\ntwo", "{+‹CR›↵"),
        ("One", "One\u200b", "One{+‹ZWSP›+}"),
        ("One", "One\U000e0068\U000e0069", "One{+‹hidden text: hi›+}"),
        ("One", "One\x1b[2J", "{+‹ESC›[2J+}"),
        ("", "One", 'is now "One" (was "")'),
    ],
)
def test_every_edit_can_be_seen_without_colour(old, new, shown):
    assert shown in text(changes_page(reworded(old, new), "shop", bracketed=True))


def test_text_that_stayed_is_elided_and_new_text_is_whole():
    kept, added = "same old words " * 1_000, "brand new " * 1_000
    shown = text(changes_page(reworded(kept, kept + added), "shop"))
    assert "…" in shown
    assert shown.count("same") < 10
    assert shown.count("brand") == 1_000


def test_items_that_are_there_lead_to_their_page():
    difference = compare(surface([tool("gone"), tool("kept")]), surface([tool("kept"), tool("fresh")]))
    assert actions(changes_page(difference, "shop")) == [
        Action(Verb.GO, Place("shop", kind=Kind.TOOL, position=1, name="fresh"))
    ]
    assert actions(changes_page(difference, "")) == []
    assert [span.text for span in summary(difference)] == ["1 added · 1 removed", "  ", "breaking"]


def test_a_section_shows_what_matters_first_and_leads_to_the_rest():
    old = surface([tool(annotations={"readOnlyHint": True})])
    difference = compare(old, surface([*(tool(f"new{n}") for n in range(20)), tool()]))
    section = list(changes_section("shop", difference, 1e9, limit=2))
    assert "the tool is no longer read-only" in text(section)
    assert text(section).endswith("19 more items.")
    found = actions(section)
    assert (found[0], found[-1]) == (
        Action(Verb.REVIEW, ("shop", None)),
        Action(Verb.GO, Place("shop", "changes")),
    )


def test_a_section_says_when_it_cuts_a_text_short():
    shown = text(changes_section("shop", reworded("Short", "Long " * 10_000), 1e9))
    assert len(shown) < 1_000
    assert shown.endswith("There is more.")
