"""What the window shows while no server is selected."""

from pathlib import Path

from inspector.render import parts
from inspector.render.description.displays import Display, displayed
from inspector.render.document import Document, Gap, Line, Span, Style, Verb

_EXAMPLE = """{
  "mcpServers": {
    "git": {"command": "uvx", "args": ["mcp-server-git"]},
    "docs": {"url": "https://example.com/mcp"}
  }
}"""


def welcome_page(file: Path | None, error: str, has_servers: bool) -> Document:
    yield parts.title(Span("M2H Inspector"), "See what MCP servers expose")
    if error:
        yield parts.banner(error, Style.ERROR)
        yield _paragraph("The file is left as it is. Mend it and save it, and the list here follows.")
    elif has_servers:
        yield _paragraph(
            "Select a server to list its tools. Nothing starts until you do, and no tool is ever called."
        )
        yield _buttons(parts.button("Refresh All", Verb.COMMAND, "refresh_all"))
    else:
        yield _paragraph(
            "There are no servers yet. Paste one from its README as JSON, a URL or a command line, "
            "or import those of Claude, VS Code, Cursor, Codex and other hosts."
        )
        yield _buttons(
            parts.button("Add Servers from JSON…", Verb.COMMAND, "add"),
            parts.button("Import from Other Hosts…", Verb.COMMAND, "import"),
            parts.button("Try the Demo", Verb.COMMAND, "demo"),
        )
        if file:
            yield parts.section("Or write the file yourself")
            yield Line(
                [Span(str(file), Style.CODE), parts.SPACE, parts.copy_button(str(file), "Copy the path")]
            )
            yield Line([])
            yield from displayed(_EXAMPLE, Display.ORIGINAL)


def _paragraph(text: str) -> Line:
    return Line([Span(text)], gap=Gap.PARAGRAPH)


def _buttons(*buttons: Span) -> Line:
    return Line(parts.spaced(buttons, Span("   ")), gap=Gap.SECTION)
