from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from inspector.diff.compare import compare
from inspector.pages.changes_report import Compared, changes_report
from inspector.render.document import Bar, Gap, Line, Row, Span
from inspector.render.highlight import json_lines
from inspector.render.output.markdown import markdown_lines
from tests.history.surfaces import surface, takes, tool

PIECES = [
    "<img src=x>",
    "</details>",
    "</ins>",
    "`",
    "```",
    "\n",
    "\n\n",
    "    ",
    "- ",
    "# ",
    "|",
    "[a](b)",
    "@me",
    "a",
]


def comment(olds, news):
    return changes_report(
        [Compared("shop", None, None, compare(surface(olds), surface(news)))], "markdown"
    ).decode()


def markdown(*blocks):
    return "\n".join(markdown_lines(blocks))


def test_a_comment_folds_its_details_and_marks_edits():
    shown = comment([tool(description="Keeps the files.")], [tool(description="Erases the files.")])
    assert shown.index("| Breaks | Nothing |") < shown.index("<details><summary>Tools (1)</summary>")
    assert "<del>Keeps</del>\u2009<ins>Erases</ins> the files." in shown


def test_a_comment_fits_whatever_the_release_and_keeps_what_breaks():
    fresh = [tool(f"t{n}", description=f"{n} 語" * 300) for n in range(400)]
    olds = [tool(f"old{n}", inputSchema=takes(a={})) for n in range(50)]
    shown = comment(olds, fresh + [each | {"inputSchema": takes()} for each in olds])
    assert 60_000 < len(shown.encode()) < 65_536
    assert "`old49`" in shown
    assert shown.count("<details>") == shown.count("</details>") == 2
    assert "does not fit" in shown.splitlines()[-1]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
def test_server_text_stays_text_in_a_comment(text):
    schema = takes(**{text: {"description": text, "enum": [text]}})
    olds = [tool(text, description="Was.", inputSchema=takes())]
    news = [
        tool(text, description=text, inputSchema=schema),
        tool(f"{text}2", description=f"a{text}", x=text),
    ]
    tokens = MarkdownIt().parse(comment(olds, news))
    tokens += [child for token in tokens for child in token.children or ()]
    markup = [token.content.strip() for token in tokens if token.type.startswith("html")]
    ours = {"<del>", "</del>", "<ins>", "</ins>", "</details>"}
    assert all(each in ours or each.startswith("<details><summary>") for each in markup)
    assert markup.count("</details>") == 2
    assert not {"link_open", "image"} & {token.type for token in tokens}


def test_a_table_has_no_bars_arrows_or_empty_headers():
    head = Row([[Span("Server")], [Span("Context ▾")], []], (1, 1, 1), header=True)
    row = Row([[Span("shop")], [Span("9")], Bar(1)], (1, 1, 1))
    assert markdown(head, row) == "| Server | Context |\n| --- | --- |\n| shop | 9 |"
    assert markdown(row) == "shop  9"


def test_indented_lines_are_a_list_and_code_is_fenced():
    lines = [Line([Span("a")], 1, Gap.ITEM), Line([Span("about")], 1), Line([Span("b")], 3, Gap.ITEM)]
    assert markdown(*lines, Line([Span("c")], 1, Gap.ITEM)) == "- a  \n  about\n\n  - b\n\n- c"
    assert markdown(*json_lines(["```"])) == '````\n[\n  "```"\n]\n````'
