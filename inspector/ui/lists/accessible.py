"""A list as a screen reader gets it."""

from functools import partial
from typing import Any

from PySide6.QtGui import QAccessible

from inspector.render.visible import visible
from inspector.ui.kit.accessible_tree import Part, Tree, states
from inspector.ui.lists.rows import RowList


class ListTree(Tree):
    def __init__(self, view: RowList[Any]) -> None:
        self._view = view
        super().__init__(view, QAccessible.Role.List)

    def childCount(self) -> int:
        return len(self._view.rows)

    def part(self, number: int) -> Part:
        view, row = self._view, self._view.rows[number]
        name, area = visible(view.words(row)), partial(view.row_area, number)
        if not view.selectable(row):
            return Part(QAccessible.Role.Heading, name, area)

        def choose(*, in_passing: bool) -> None:
            if number < len(view.rows) and view.selectable(view.rows[number]):
                view.setFocus()
                view.choose(number, in_passing=in_passing)

        is_current = number == view.current
        return Part(
            QAccessible.Role.ListItem,
            name,
            area,
            states=states(selectable=True, selected=is_current, focused=is_current and view.hasFocus()),
            press=partial(choose, in_passing=False),
            focus=partial(choose, in_passing=True),
        )

    def number_at(self, y: int) -> int:
        return self._view.rowAt(y)

    def focused_number(self) -> int:
        return self._view.current

    def reveal(self, number: int) -> None:
        self._view.scrollTo(self._view.model().index(number, 0))
