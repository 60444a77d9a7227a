"""The Settings page: the list of entries and its commands, beside the form of the one that is selected."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QWidget

from inspector.render.document import Style
from inspector.servers.entry import Entry
from inspector.servers.file import editor
from inspector.targets import Source
from inspector.ui.add_servers.sheet import PasteSheet
from inspector.ui.kit import theme, widgets
from inspector.ui.lists.items import HEADING
from inspector.ui.runtime.workers import finish_writes
from inspector.ui.settings.edit_queue import EditQueue
from inspector.ui.settings.entry_list import EntryList, file_place
from inspector.ui.settings.form import EntryForm
from inspector.ui.settings.form_pane import FormPane

_LIST_WIDTH = 244


class SettingsPage(QWidget):
    saved = Signal()
    renamed = Signal(str, str)

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source, self._path = source, source.path or Path()
        self._removals: list[editor.Removal] = []
        self._edits = EditQueue(self)
        self._edits.written.connect(self.saved)
        self._edits.failed.connect(self._tell)
        self._queued_undo = partial(self._edits.take, self._undo)
        self.pane = FormPane(source)
        self.list = EntryList(self.pane.held)
        self.list.chosen.connect(lambda entry: self.select(entry.name))
        self.pane.saved.connect(self.saved)
        self.pane.renamed.connect(self.renamed)
        self.pane.listed.connect(self._show_rows)
        self.pane.discarded.connect(self.list.setFocus)
        self.pane.closing.connect(finish_writes)
        self._count = widgets.Label("", HEADING)
        edge = widgets.Panel("rule")
        edge.setFixedWidth(1)
        self.setLayout(widgets.row(self._left(), edge, self.pane, spacing=0))
        self.setFocusProxy(self.list)
        self.reload()

    @property
    def form(self) -> EntryForm | None:
        return self.pane.form

    def reload(self) -> None:
        """The file may have changed. Typing that is not saved yet stays."""
        self.pane.reload()

    def select(self, name: str) -> None:
        self.pane.select(name)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._list_pane.setFixedWidth(theme.px(_LIST_WIDTH))
        super().changeEvent(event)

    def _left(self) -> QWidget:
        def tool(icon: str, tip: str, keys: str, act: Callable[[], object]) -> QWidget:
            queued = partial(self._edits.take, act)
            self.list.on_keys(keys, queued)
            return widgets.IconButton(icon, widgets.with_keys(tip, keys), queued)

        heading = widgets.row(self._count, None, spacing=0, margins=(18, 8, 12, 2))
        foot = widgets.column(margins=(16, 10, 14, 14))
        self._tools: list[QWidget] = []
        if self._source.writable:
            self._tools = [
                tool("up", "Move up", "Alt+Up", lambda: self._move(-1)),
                tool("down", "Move down", "Alt+Down", lambda: self._move(1)),
                tool("copy", "Duplicate", "Ctrl+D", self._duplicate),
                tool("minus", "Remove", "Del", self._remove),
            ]
            for button in (*self._tools, tool("plus", "New server", "Ins", self.pane.open_new)):
                heading.addWidget(button)
            self.list.on_keys(QKeySequence.StandardKey.Undo, self._queued_undo)
            self.list.on_keys(
                QKeySequence.StandardKey.Paste, lambda: self._sheet(QGuiApplication.clipboard().text())
            )
            foot.addWidget(widgets.button("Add Servers from JSON…", self._sheet, primary=True))
            foot.addWidget(widgets.button("Import from Other Hosts…", lambda: self._sheet().find_hosts()))
        if self._source.path:
            foot.addLayout(file_place(self._source.path))
        title = widgets.row(widgets.Label("Settings", Style.STRONG), margins=(18, 15, 0, 7))
        pane = self._list_pane = widgets.Panel("list")
        pane.setFixedWidth(theme.px(_LIST_WIDTH))
        pane.setLayout(widgets.column(title, heading, self.list, foot, spacing=0))
        return pane

    def _show_rows(self, rows: list[Entry], place: int) -> None:
        moved = place != self.list.current
        self.list.set_rows(rows)
        self.list.mark(place, reveal=moved)
        self._count.setText(f"SERVERS · {len(rows):,}")
        for button in self._tools:
            button.setEnabled(self.pane.saved_name is not None)

    def _offer_undo(self) -> None:
        text = f"Removed {self._removals[-1].name}." if self._removals else ""
        self.pane.undo.say(text, ("Undo", self._queued_undo), ("Dismiss", self._dismiss))

    def _tell(self, message: str) -> None:
        widgets.tell(self, message)

    def _saved_name(self) -> str | None:
        """Of the selected entry, once what was typed into it is in the file."""
        self.pane.save()
        return self.pane.saved_name

    def _duplicate(self) -> None:
        if (name := self._saved_name()) is not None:
            self._edits.edit(partial(editor.duplicate, self._path, name), self.select)

    def _move(self, step: int) -> None:
        if (name := self._saved_name()) is not None and 0 <= self.list.current + step < len(
            self.pane.entries
        ):
            other = self.list.rows[self.list.current + step].name
            self._edits.edit(partial(editor.move, self._path, name, other), lambda _: self.reload())

    def _remove(self) -> None:
        def removed(removal: editor.Removal) -> None:
            self._removals.append(removal)
            self._offer_undo()
            self.reload()

        if (name := self._saved_name()) is not None:
            self._edits.edit(partial(editor.remove, self._path, name), removed)

    def _undo(self) -> None:
        def restored(name: str) -> None:
            del self._removals[-1:]
            self._offer_undo()
            self.select(name)
            self.list.setFocus()

        if self._removals:
            self.pane.save()
            self._edits.edit(partial(editor.restore, self._path, self._removals[-1]), restored)

    def _dismiss(self) -> None:
        self._removals.clear()
        self._offer_undo()

    def _sheet(self, text: str = "") -> PasteSheet:
        self.pane.save()
        sheet = PasteSheet(self, self._path, text)
        sheet.added.connect(self._added)
        sheet.open()
        return sheet

    def _added(self, names: list[str]) -> None:
        self.select(names[0])
        self.saved.emit()
