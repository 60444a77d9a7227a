"""What a server and its tools take of a model's context."""

from collections.abc import Iterator

from inspector.audit.findings import Audited, Cost
from inspector.base.words import counted
from inspector.render.document import (
    Action,
    Bar,
    Block,
    Document,
    Fold,
    Gap,
    Line,
    Place,
    Row,
    Span,
    Style,
    Verb,
)
from inspector.render.parts import detail, section
from inspector.surface.records import Item, Kind

ESTIMATE = "Token counts are an estimate, made with the o200k_base tokenizer. They vary by model and host."

_COLUMNS = (34, 9, 30, 27)
_HEAVIEST = 8


def about_tokens(count: int) -> str:
    return f"about {counted(count, 'token')}"


def token_aside(cost: Cost | None, position: int) -> list[Span]:
    """For the tool at this position."""
    if cost is None or position >= len(cost.tools):
        return []
    tool = cost.tools[position]
    split = f"description {tool.description:,} · schema {tool.schema:,}"
    return [
        detail(f"{about_tokens(tool.total)} · {split}", f"The schema's count includes the name.\n{ESTIMATE}")
    ]


def cost_section(audited: Audited) -> Document:
    cost, surface = audited.cost, audited.surface
    if cost is None or not (cost.tools or cost.instructions):
        return
    summary = f"{about_tokens(cost.total)} for {counted(len(cost.tools), 'tool')}"
    yield section("Context cost", detail(summary, ESTIMATE))
    tools = surface.lists.get(Kind.TOOL) or []
    order = sorted(range(len(cost.tools)), key=lambda at: -cost.tools[at].total)
    longest = max(1, cost.instructions, *(cost.tools[at].total for at in order[:1]))

    def row(name: Span, tokens: int, note: str) -> Row:
        return Row([[name], [Span(f"{tokens:,}")], Bar(tokens / longest), [detail(note)]], _COLUMNS)

    def rows(positions: list[int]) -> Iterator[Block]:
        for at in positions:
            tool, item = cost.tools[at], Item(Kind.TOOL, at, tools[at])
            place = Place(surface.name, kind=Kind.TOOL, position=at, name=item.name)
            name = Span(item.name, Style.CODE, action=Action(Verb.GO, place))
            yield row(name, tool.total, f"description {tool.description:,} · schema {tool.schema:,}")

    if cost.instructions:
        yield row(Span("Instructions"), cost.instructions, "on top of the tools")
    few = len(order) if len(order) <= _HEAVIEST + 1 else _HEAVIEST
    yield from rows(order[:few])
    if rest := order[few:]:
        lighter = (
            f"{counted(len(rest), 'lighter tool')}, {about_tokens(sum(cost.tools[at].total for at in rest))}"
        )
        yield Fold("cost", Line([detail(lighter)], gap=Gap.ITEM), lambda: rows(rest), printed=False)
    yield Line([detail(ESTIMATE)], gap=Gap.ITEM)
