"""Scrolls a page of any length. Blocks have guessed heights until they come into view."""

from bisect import bisect_right
from collections.abc import Callable, Hashable
from itertools import accumulate, takewhile

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from inspector.render.document import Document, Line, Role, Row
from inspector.ui.document.feed import Feed
from inspector.ui.document.table import Table
from inspector.ui.document.typeset import Typeset, estimated_height, left_of
from inspector.ui.kit import theme

MARGIN = 30
_BLOCKS_PER_TICK = 1_500
_KEPT_LAYOUTS = 400
_MEASURED_BLOCKS = 40


class Scroller(QAbstractScrollArea):
    def __init__(self, top_margin: int) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.blocks: list[Line | Row] = []
        self._top_margin = top_margin
        self._page: Callable[[], Document] = tuple
        self._key: Hashable = object()
        self._feed: Feed | None = None
        self._showing_old_feed = False
        self._heights: list[int] = []
        self._tops = [top_margin]
        """Where each block starts, and last where the page ends."""
        self._layouts: dict[int, Typeset] = {}
        self._table_starts: list[int] = []
        """For each row, the number of its table's first row."""
        self._tables: dict[Hashable, Table] = {}
        self._open_folds: dict[tuple[str, ...], bool] = {}
        self._open_sections: dict[tuple[str, ...], bool] = {}
        self._timer = QTimer(self, interval=4)
        self._timer.timeout.connect(self._take_blocks)

    def show_page(self, page: Callable[[], Document], key: Hashable) -> None:
        """A page with the key of the last one keeps its scroll position and its folds."""
        if key != self._key:
            self._key, self._open_folds = key, {}
            self.blocks, self._heights, self._tops = [], [], [self._top_margin]
            self._forget_layouts()
            self.verticalScrollBar().setValue(0)
        self._page = page
        self._restart()

    @property
    def settled(self) -> bool:
        """Whether the whole page has arrived."""
        return not self._timer.isActive()

    def toggle(self, head: Line) -> None:
        assert head.fold
        path, is_open = head.fold
        # A section, such as JSON, stays open on the next tool's page. Any other fold is for this page only.
        folds = self._open_sections if head.role is Role.SECTION else self._open_folds
        folds[path] = not is_open
        self._restart()

    def _restart(self) -> None:
        chosen = self._open_sections | self._open_folds
        if self._feed:
            self._feed.cancelled.set()
        self._feed = Feed(self._page, lambda path, fold: chosen.get(path, fold.open), wanted=self.index_at(0))
        self._showing_old_feed = True
        self._timer.start()
        self._take_blocks()

    def _take_blocks(self) -> None:
        feed = self._feed
        if feed is None or (self._showing_old_feed and self.blocks and not feed.ready.is_set()):
            return  # The old blocks stay until the new ones reach the scroll position.
        done = feed.done
        if self._showing_old_feed:
            # The blocks above the view keep their heights, so that the page does not jump.
            first = min(self.index_at(0), len(feed.blocks))
            self._showing_old_feed, self.blocks, self._heights = (
                False,
                feed.blocks[:first],
                self._heights[:first],
            )
            self._forget_layouts()
        fresh = feed.blocks[len(self.blocks) : len(self.blocks) + _BLOCKS_PER_TICK]
        if fresh and max(self._layouts, default=-_MEASURED_BLOCKS) + _MEASURED_BLOCKS > len(self.blocks):
            self._forget_layouts()  # A table or a block of code depends on the blocks that follow.
        width = self.text_width
        del self._table_starts[len(self.blocks) :]
        for block in fresh:
            goes_on = (
                isinstance(block, Row)
                and not block.header
                and self.blocks
                and _same_columns(self.blocks[-1], block)
            )
            self._table_starts.append(self._table_starts[-1] if goes_on else len(self.blocks))
            self.blocks.append(block)
        self._heights += [estimated_height(block, width) for block in fresh]
        self._sum_heights(since=len(self.blocks) - len(fresh))
        if done and len(self.blocks) == len(feed.blocks):
            self._timer.stop()
        self.viewport().update()

    def _forget_layouts(self) -> None:
        self._layouts.clear()
        self._tables.clear()
        self.horizontalScrollBar().setMaximum(0)

    def _sum_heights(self, since: int) -> None:
        self._tops[since:] = accumulate(self._heights[since:], initial=self._tops[since])
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setPageStep(height - theme.px(42))
        bar.setSingleStep(theme.px(24))
        bar.setRange(0, max(0, self._tops[-1] + MARGIN - height))

    @property
    def text_width(self) -> int:
        """The scroll bar sits in the margin, so its coming and going moves no text."""
        return max(self.width() - 2 * MARGIN, 120)

    def top_of(self, index: int) -> int:
        return self._tops[index] - self.verticalScrollBar().value()

    def index_at(self, y: float) -> int:
        found = bisect_right(self._tops, y + self.verticalScrollBar().value()) - 1
        return max(0, min(found, len(self.blocks) - 1))

    def typeset(self, index: int) -> Typeset:
        if index not in self._layouts:
            if len(self._layouts) > _KEPT_LAYOUTS:
                self._layouts.clear()
            block = self.blocks[index]
            if isinstance(block, Row):
                self._layouts[index] = Typeset(block, self.text_width, self._table_of(block, index))
            else:
                ends = not self._continues_code(index), not self._continues_code(index + 1)
                self._layouts[index] = Typeset(block, self.text_width, ends=ends)
        return self._layouts[index]

    def _continues_code(self, index: int) -> bool:
        pair = self.blocks[max(index - 1, 0) : index + 1]
        is_code = [isinstance(block, Line) and block.role is Role.CODE for block in pair]
        return is_code == [True, True] and not pair[1].gap

    def first_row_of(self, index: int) -> Row:
        """Of the table that this block is a row of."""
        first = self.blocks[self._table_starts[index]]
        assert isinstance(first, Row)
        return first

    def _table_of(self, row: Row, index: int) -> Table:
        """It is measured on its first rows. Tables without a header line up with those like them."""
        start = self._table_starts[index]
        key = start if _is_header(self.blocks[start]) else (tuple(row.weights), row.indent)
        if key not in self._tables:
            first, *following = self.blocks[start : start + _MEASURED_BLOCKS]
            blocks = [first, *takewhile(lambda block: not _is_header(block), following)]
            rows = [each for each in blocks if isinstance(each, Row) and _same_columns(each, row)]
            self._tables[key] = Table(rows, self.text_width - left_of(row, self.text_width))
        return self._tables[key]

    def in_view(self) -> range:
        """Lays out the blocks in view, and corrects the heights that were guessed for them."""
        bar = self.verticalScrollBar()
        while True:
            at_end, first = 0 < bar.maximum() == bar.value(), self.index_at(0)
            index, bottom, corrected = first, self.top_of(first), False
            while index < len(self.blocks) and bottom < self.viewport().height():
                height = self.typeset(index).height
                corrected |= height != self._heights[index]
                self._heights[index] = height
                index, bottom = index + 1, bottom + height
            if not corrected:
                break
            self._sum_heights(since=first)
            if at_end:
                bar.setValue(bar.maximum())
        across = self.horizontalScrollBar()
        overflow = max((self.typeset(at).overflow for at in range(first, index)), default=0)
        across.setPageStep(self.text_width)
        across.setSingleStep(theme.px(24))
        across.setMaximum(max(across.maximum(), round(overflow)))
        return range(first, index)

    def bring_into_view(self, index: int) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        if not 0 <= self.top_of(index) <= height - self._heights[index]:
            bar.setValue(self._tops[index] - height // 3)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if any(layout.width != self.text_width for layout in self._layouts.values()):
            self._forget_layouts()
        self._sum_heights(since=len(self._heights))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._forget_layouts()
        super().changeEvent(event)


def _is_header(block: Line | Row) -> bool:
    return isinstance(block, Row) and block.header


def _same_columns(block: Line | Row, row: Row) -> bool:
    return isinstance(block, Row) and block.weights == row.weights and block.indent == row.indent
