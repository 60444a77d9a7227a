"""Runs a page's generator off the window's thread, so that no page can stall it."""

import threading
from collections.abc import Callable

from inspector.render.document import Document, Fold, Line, Row
from inspector.render.flatten import flatten

SCREENFUL = 90
_PATIENCE_SECONDS = 0.008
_PAINT_SECONDS = 0.03


class Feed:
    """`blocks` only grows. An ordinary page has its first screenful there when the constructor returns."""

    def __init__(
        self, page: Callable[[], Document], is_open: Callable[[tuple[str, ...], Fold], bool], wanted: int = 0
    ) -> None:
        self.blocks: list[Line | Row] = []
        self.done = False
        self._wanted = wanted + SCREENFUL
        self._ready = threading.Event()
        self._dropped = threading.Event()
        threading.Thread(target=self._fill, args=(page, is_open), name="page", daemon=True).start()
        self._ready.wait(_PATIENCE_SECONDS)

    @property
    def ready(self) -> bool:
        return self._ready.is_set()

    def drop(self) -> None:
        self._dropped.set()

    def _fill(self, page: Callable[[], Document], is_open: Callable[[tuple[str, ...], Fold], bool]) -> None:
        def whole() -> Document:
            yield from page()  # Called in here, a page that raises is caught by `flatten`.

        for block in flatten(whole(), is_open):
            self.blocks.append(block)
            if len(self.blocks) == self._wanted:
                self._ready.set()
                self._dropped.wait(_PAINT_SECONDS)  # Leave the interpreter to the paint that is due.
            if self._dropped.is_set():
                break
        self.done = True
        self._ready.set()
