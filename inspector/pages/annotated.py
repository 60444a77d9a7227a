"""An item's page with what the audit says of it."""

from collections.abc import Iterator, Sequence
from itertools import chain

from inspector.audit.findings import Audited
from inspector.pages.cost import token_aside
from inspector.pages.findings import item_notes
from inspector.pages.item import item_page
from inspector.render.description.displays import Display
from inspector.render.document import Block, Document
from inspector.surface.jsontext import compact
from inspector.surface.records import Item, Kind, Surface

_QUICK_TO_CHECK = 50_000


def annotated_page(
    item: Item,
    surface: Surface,
    display: Display,
    audited: Audited | None,
    notices: Sequence[Block] = (),
    *,
    thorough: bool = False,
) -> Document:
    """With no audit, the item is checked by itself: unless `thorough`, only as far as that is quick."""

    def notes() -> Iterator[Block]:
        if audited:
            yield from item_notes(audited.of_item(item))
        elif thorough or len(compact(item.sent)) < _QUICK_TO_CHECK:
            from inspector.audit.run import check_item

            yield from item_notes(check_item(item, surface, validate=thorough))

    aside = token_aside(audited.cost, item.position) if audited and item.kind is Kind.TOOL else ()
    return item_page(item, display, chain(notices, notes()), aside)
