"""Runs a page's generator off the window's thread, so that no page can stall it."""

import threading
from collections.abc import Callable

from inspector.render.document import Document, Fold, Line, Row
from inspector.render.flatten import flatten

SCREENFUL = 90
_FIRST_SCREEN_SECONDS = 0.008


class Feed:
    """`blocks` only grows. An ordinary page has its first screenful there when the constructor returns."""

    def __init__(
        self, page: Callable[[], Document], is_open: Callable[[tuple[str, ...], Fold], bool], wanted: int = 0
    ) -> None:
        self.blocks: list[Line | Row] = []
        self.done = False
        self._wanted = wanted + SCREENFUL
        self.ready = threading.Event()
        self.cancelled = threading.Event()
        threading.Thread(target=self._fill, args=(page, is_open), name="page", daemon=True).start()
        self.ready.wait(_FIRST_SCREEN_SECONDS)

    def _fill(self, page: Callable[[], Document], is_open: Callable[[tuple[str, ...], Fold], bool]) -> None:
        def whole() -> Document:
            yield from page()  # Inside a generator, so that `flatten` catches what `page()` raises.

        for block in flatten(whole(), is_open):
            self.blocks.append(block)
            if len(self.blocks) == self._wanted:
                self.ready.set()
            if self.cancelled.is_set():
                break
        self.done = True
        self.ready.set()
