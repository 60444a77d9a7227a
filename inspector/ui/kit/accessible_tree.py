"""What a screen reader is shown of a widget that paints itself.

The widget's `Tree` describes each of its rows or blocks as an `AccessiblePart`. An `AccessibleNode` stands
for one part, and is made when a reader first asks for it. Qt owns every node from then on, and gives readers
its number.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QPoint, QRect, QRectF, QTimer
from PySide6.QtGui import (
    QAccessible,
    QAccessibleActionInterface,
    QAccessibleEvent,
    QAccessibleInterface,
    QAccessibleStateChangeEvent,
    QWindow,
)
from PySide6.QtWidgets import QAbstractScrollArea, QAccessibleWidget

Path = tuple[int, ...]
"""A part's number in the widget, then in that part, and so on."""

_PRESS = QAccessibleActionInterface.pressAction()
_FOCUS = QAccessibleActionInterface.setFocusAction()
_SHOW = QAccessibleActionInterface.showOnScreenAction()


class AccessiblePart(NamedTuple):
    role: QAccessible.Role
    name: str
    area: Callable[[], QRectF]
    """In the widget's viewport."""
    description: str = ""
    states: frozenset[str] = frozenset()
    """Names of the fields of `QAccessible.State`."""
    press: Callable[[], object] | None = None
    focus: Callable[[], object] | None = None
    children: Sequence["AccessiblePart"] = ()


class Tree(QAccessibleWidget):
    def __init__(self, view: QAbstractScrollArea, role: QAccessible.Role) -> None:
        super().__init__(view, role)
        self.viewport = view.viewport()
        self._nodes: dict[Path, AccessibleNode] = {}
        self._focused: AccessibleNode | None = None
        self._last_number = self.focused_number()
        view.destroyed.connect(lambda: self._drop(list(self._nodes)))

    # What a tree says about its widget, with `childCount`

    def part(self, number: int) -> AccessiblePart:
        raise NotImplementedError

    def number_at(self, y: int) -> int:
        """The part at this height of the viewport, or -1."""
        raise NotImplementedError

    def focused_number(self) -> int:
        """The part that has the focus or holds it, or -1."""
        raise NotImplementedError

    def reveal(self, number: int) -> None:
        raise NotImplementedError

    # What the widget tells its tree

    def refresh(self, only: Collection[int] | None = None) -> bool:
        """Drops the nodes whose parts have gone, reports changes of state, and says whether any has gone."""
        gone = []
        for path, node in list(self._nodes.items()):
            if only is not None and path[0] not in only:
                continue
            old, new = node.part, self._part_at(path)
            if new is None or new.role != old.role:
                gone.append(path)
                continue
            node.part = new
            if new.name != old.name:
                notify(node, QAccessible.Event.NameChanged)
            for name in (new.states ^ old.states) - {"focused"}:
                QAccessible.updateAccessibility(QAccessibleStateChangeEvent(node, _state({name})))
        self._drop(gone)
        return bool(gone)

    def forget(self, since: int = 0) -> None:
        """Readers then take the parts from this one on for new."""
        self._drop([path for path in self._nodes if path[0] >= since])

    def report_focus(self) -> None:
        self.refresh(only=(self._last_number, self.focused_number()))
        self._last_number = self.focused_number()
        node, before = self.focusChild(), self._focused
        self._focused = node
        if node and node is not before:
            notify(node, QAccessible.Event.Focus)

    # What Qt asks

    def child(self, index: int) -> "AccessibleNode | None":  # type: ignore[override]
        return self.node((index,))

    def indexOfChild(self, child: QAccessibleInterface) -> int:
        return child.path[0] if isinstance(child, AccessibleNode) and child.parent() is self else -1

    def childAt(self, x: int, y: int) -> "AccessibleNode | None":  # type: ignore[override]
        return self.node((self.number_at(self.viewport.mapFromGlobal(QPoint(x, y)).y()),))

    def focusChild(self) -> "AccessibleNode | None":  # type: ignore[override]
        number = self.focused_number()
        if not 0 <= number < self.childCount():
            return None
        paths = (path for path, part in _within((number,), self.part(number)) if "focused" in part.states)
        return next(map(self.node, paths), None)

    def node(self, path: Path) -> "AccessibleNode | None":
        if path not in self._nodes and (part := self._part_at(path)):
            self._nodes[path] = AccessibleNode(self, path, part)
        return self._nodes.get(path)

    def _part_at(self, path: Path) -> AccessiblePart | None:
        if not 0 <= path[0] < self.childCount():
            return None
        part = self.part(path[0])
        for number in path[1:]:
            if not 0 <= number < len(part.children):
                return None
            part = part.children[number]
        return part

    def _drop(self, paths: Sequence[Path]) -> None:
        for path in sorted(paths, reverse=True):  # Children before their parents.
            self._nodes[path].is_gone = True
            QAccessible.deleteAccessibleInterface(self._nodes[path].number)
            del self._nodes[path]


class AccessibleNode(QAccessibleWidget):
    """It is no widget, but this base class already offers Qt its actions."""

    def __init__(self, tree: Tree, path: Path, part: AccessiblePart) -> None:
        super().__init__(tree.viewport)
        self._tree, self.path, self.part = tree, path, part
        self.is_gone = False
        self.number = QAccessible.registerAccessibleInterface(self)

    def object(self) -> QObject | None:  # type: ignore[override]
        return None

    def isValid(self) -> bool:
        return not self.is_gone and self.path[0] < self._tree.childCount()

    def window(self) -> QWindow:
        return self._tree.window()

    def parent(self) -> "AccessibleNode | Tree | None":  # type: ignore[override]
        if self.is_gone:
            return None
        return self._tree.node(self.path[:-1]) if len(self.path) > 1 else self._tree

    def childCount(self) -> int:
        return len(self.part.children)

    def child(self, index: int) -> "AccessibleNode | None":  # type: ignore[override]
        return self._tree.node((*self.path, index))

    def indexOfChild(self, child: QAccessibleInterface) -> int:
        return child.path[-1] if isinstance(child, AccessibleNode) and child.parent() is self else -1

    def focusChild(self) -> None:  # type: ignore[override]
        return None

    def relations(self, match: QAccessible.RelationFlag = QAccessible.RelationFlag.AllRelations) -> list[Any]:
        return []

    def role(self) -> QAccessible.Role:
        return self.part.role

    def text(self, kind: QAccessible.Text) -> str:
        texts = {QAccessible.Text.Name: self.part.name, QAccessible.Text.Description: self.part.description}
        return texts.get(kind, "")

    def state(self) -> QAccessible.State:
        state = _state(self.part.states)
        state.focusable = self.part.focus is not None
        state.invisible = not self._tree.viewport.isVisible()
        state.offscreen = not self._area().intersects(self._tree.viewport.rect())
        return state

    def rect(self) -> QRect:
        return self._area().translated(self._tree.viewport.mapToGlobal(QPoint()))

    def _area(self) -> QRect:
        return self.part.area().toAlignedRect() if self.isValid() else QRect()

    def actionNames(self) -> list[str]:
        return list(self._actions())

    def keyBindingsForAction(self, name: str) -> list[str]:
        return []

    def doAction(self, name: str) -> None:
        if act := self._actions().get(name):
            # Later, as the action may replace the page, and with it this node, which Qt is still using.
            QTimer.singleShot(0, self._tree.viewport, act)

    def _actions(self) -> dict[str, Callable[[], Any]]:
        actions = {
            _PRESS: self.part.press,
            _FOCUS: self.part.focus,
            _SHOW: partial(self._tree.reveal, self.path[0]),
        }
        return {name: act for name, act in actions.items() if act}


def notify(about: QAccessibleInterface, event: QAccessible.Event) -> None:
    QAccessible.updateAccessibility(QAccessibleEvent(about, event))


def states(**flags: object) -> frozenset[str]:
    return frozenset(name for name, is_set in flags.items() if is_set)


def _state(names: Iterable[str]) -> QAccessible.State:
    state = QAccessible.State()
    for name in names:
        setattr(state, name, True)
    return state


def _within(path: Path, part: AccessiblePart) -> Iterator[tuple[Path, AccessiblePart]]:
    yield path, part
    for number, child in enumerate(part.children):
        yield from _within((*path, number), child)
