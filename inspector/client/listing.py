"""The four lists, page by page, with every item as it was sent."""

import anyio

from inspector.base.limits import ITEMS, PAGES
from inspector.client import handshake
from inspector.client.failures import PastLimit, RunFailed, SessionExpired, Unauthorized
from inspector.client.handshake import Greeting
from inspector.client.protocol import LIST_METHODS, Reply
from inspector.surface.jsontext import Json, as_object, as_text, compact
from inspector.surface.records import Kind


class _ListFailed(RunFailed):
    """The fault of one list. The connection is sound."""


class Listing:
    def __init__(self, greeting: Greeting) -> None:
        self.greeting = greeting
        self._context = greeting.connection.context
        self.unfinished = [kind for kind in Kind if self._is_advertised(kind)]
        self.lists: dict[Kind, list[Json] | None] = {
            kind: None if kind in self.unfinished else [] for kind in Kind
        }
        self.failures: dict[Kind, RunFailed] = {}
        self.first_page: int | None = None
        """How many tools the first page held, if the list had more pages."""

    async def fetch(self) -> None:
        """Tools go first and alone, so that a server that dies of another list has already given them."""
        if Kind.TOOL in self.unfinished:
            await self._fetch(Kind.TOOL, tolerated=_ListFailed)
        try:
            async with anyio.create_task_group() as others:
                for kind in self.unfinished:
                    others.start_soon(self._fetch, kind, RunFailed)
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    def _is_advertised(self, kind: Kind) -> bool:
        if not isinstance(capabilities := self.greeting.capabilities, dict):
            return kind is Kind.TOOL
        advertised = capabilities.get(Kind.RESOURCE if kind is Kind.TEMPLATE else kind)
        return advertised is not None and advertised is not False

    async def _fetch(self, kind: Kind, tolerated: type[RunFailed]) -> None:
        try:
            with self._context.phase(f"Listing {kind.noun}s"):
                await self._turn_pages(kind)
        except tolerated as failure:
            if isinstance(failure, PastLimit | SessionExpired) or (
                isinstance(failure, Unauthorized) and failure.failure.needs_sign_in
            ):
                raise
            self.failures[kind] = failure
        self.unfinished.remove(kind)

    async def _turn_pages(self, kind: Kind) -> None:
        method = LIST_METHODS[kind]
        params: dict[str, Json] = {}
        reply = self.greeting.first_tools if kind is Kind.TOOL else None
        items: list[Json] = []
        cursors: set[str] = set()
        pages: dict[int, list[Json]] = {}
        for number in range(PAGES):
            page, cursor = self._read(kind, reply or await self.greeting.connection.request(method, params))
            if kind is Kind.TOOL and number == 0 and cursor is not None:
                self.first_page = len(page)
            if cursor is not None and page:
                names = hash(tuple(as_text(as_object(item).get(kind.identifier)) for item in page))
                if pages.get(names) == page:
                    raise self._loop(kind, "page")
                pages[names] = page
            self.lists[kind] = items
            items += page
            self._context.progress = f"Listing {kind.noun}s · {len(items):,}"
            if len(items) > ITEMS:
                del items[ITEMS:]
                raise PastLimit(f"The server lists more than the limit of {ITEMS:,} {kind.noun}s.")
            if cursor is None:
                return
            if compact(cursor) in cursors:
                raise self._loop(kind, "cursor")
            cursors.add(compact(cursor))
            reply, params = None, {"cursor": cursor}
        raise PastLimit(f"The list of {kind.noun}s runs past the limit of {PAGES:,} pages.")

    def _read(self, kind: Kind, reply: Reply) -> tuple[list[Json], Json]:
        method, result = LIST_METHODS[kind], as_object(reply.result)
        if reply.error is not None:
            headline, cause, advice, *_ = handshake.refused(self._context, method, reply).failure
            raise _ListFailed(headline, cause, advice, self.greeting.connection.last_words())
        if not isinstance(page := result.get(kind), list):
            cause = f'The result of {method} has no "{kind}" array.'
            raise _ListFailed(f"No list of {kind.noun}s", cause, "Look at the traffic to see what it holds.")
        if self.greeting.era == "modern":
            handshake.require(self._context, method, result, handshake.MODERN_FIELDS)
        return page, result.get("nextCursor")

    def _loop(self, kind: Kind, repeated: str) -> RunFailed:
        return CursorLoop(
            "List never ends",
            f"The server repeats a {repeated} of {LIST_METHODS[kind]}, so the list may be incomplete.",
            "The server should follow the cursor it is given, and leave nextCursor out of its last page.",
        )


class CursorLoop(_ListFailed):
    """The pages go round in a circle."""
