"""The Settings page. It saves as the user types, and holds on to whatever could not be saved."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QHideEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from inspector.base.errors import InputError
from inspector.render import parts
from inspector.render.document import Style
from inspector.servers import editor
from inspector.servers.entry import Entry
from inspector.servers.naming import Names
from inspector.servers.plan import Addition
from inspector.servers.stored import shareable, stored
from inspector.targets import Source
from inspector.ui import theme, widgets
from inspector.ui.lists.items import HEADING
from inspector.ui.settings.entry_list import EntryList, file_place
from inspector.ui.settings.form import EntryForm
from inspector.ui.settings.paste_sheet import PasteSheet
from inspector.ui.settings.pieces import Choice, Notice, discard, scroller
from inspector.ui.settings.turns import Turns

_PAUSE_MS = 500
_CLOSING_SECONDS = 5
_LIST_WIDTH = 244
_READ_ONLY = "These servers are not from your own list, so they cannot be changed here."
_EMPTY = "No servers yet. Paste a configuration with Add Servers from JSON, or fill in a form with +."


class SettingsPage(QWidget):
    saved = Signal()
    renamed = Signal(str, str)

    def __init__(self, source: Source) -> None:
        super().__init__()
        self.form: EntryForm | None = None
        self._source, self._path = source, source.path or Path()
        self._entries: dict[str, Entry] = {}
        self._held: dict[str, EntryForm] = {}
        """The forms that could not be saved, by their entries' names."""
        self._removals: list[editor.Removal] = []
        self._file_error = ""
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(lambda: self._save(with_name=False))
        self._turns = Turns(self)
        self._turns.written.connect(self.saved)
        self._turns.failed.connect(self._tell)
        self._undo_in_turn = partial(self._turns.take, self._undo)
        self.list = EntryList(self._held)
        self.list.chosen.connect(lambda entry: self.select(entry.name))
        self._count = widgets.Label("", HEADING)
        edge = widgets.Panel("rule")
        edge.setFixedWidth(1)
        self.setLayout(widgets.row(self._left(), edge, self._right(), spacing=0))
        self.setFocusProxy(self.list)
        self.reload()

    def reload(self) -> None:
        """The file may have changed. Typing that is not saved yet stays."""
        self._refresh(self.form.base.name if self.form else "", max(self.list.current, 0))

    def select(self, name: str) -> None:
        if self.form and self.form.base.name != name:
            self._save()
        self._refresh(name)

    # Layout

    def _left(self) -> QWidget:
        def tool(icon: str, tip: str, keys: str, act: Callable[[], object]) -> QWidget:
            in_turn = partial(self._turns.take, act)
            self.list.on_keys(keys, in_turn)
            return widgets.IconButton(icon, widgets.with_keys(tip, keys), in_turn)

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
            for button in (*self._tools, tool("plus", "New server", "Ins", self._new)):
                heading.addWidget(button)
            self.list.on_keys(QKeySequence.StandardKey.Undo, self._undo_in_turn)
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

    def _right(self) -> QWidget:
        self._title = widgets.Label("", Style.TITLE | Style.STRONG)
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._copier = widgets.button("Copy as JSON", self._copy)
        self._copier.setToolTip(
            widgets.tooltip("In the mcpServers shape, with variables in place of secrets")
        )
        self._state = widgets.Label("", parts.DETAIL)
        self.error, self.warning, self.note = Notice(Style.ERROR), Notice(Style.WARNING), Notice(Style.MUTED)
        self._scroller = scroller()
        title = widgets.row(self._title, self._state, self._copier, spacing=12)
        title.setStretch(0, 1)
        head = widgets.column(title, self.error, self.warning, self.note, margins=(30, 20, 30, 10))
        pane = widgets.Panel("page")
        pane.setLayout(widgets.column(head, self._scroller, spacing=0))
        return pane

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._list_pane.setFixedWidth(theme.px(_LIST_WIDTH))
        super().changeEvent(event)

    # Showing the file

    def _refresh(self, name: str, place: int = 0) -> None:
        """Selects that name, or else the entry at that place."""
        try:
            self._entries = {entry.name: entry for entry in self._source.as_written()}
            self._file_error = ""
        except InputError as error:
            self._file_error = f"{error} The file is left as it is."
        forms = self._held.copy()
        if (form := self.form) and (form.is_unsaved or (form.is_new and form.base.name == name)):
            forms[form.base.name] = form
        rows = self._entries | {key: each.base for key, each in forms.items() if key not in self._entries}
        names = list(rows)
        if name not in rows:
            name = names[min(place, len(names) - 1)] if names else ""
        self._show_form(forms.get(name) or (self._form_for(rows[name]) if rows else None))
        number = names.index(name) if rows else -1
        moved = number != self.list.current
        self.list.set_rows(list(rows.values()))
        self.list.mark(number, reveal=moved)
        self._count.setText(f"SERVERS · {len(rows):,}")
        self._show_state()

    def _form_for(self, entry: Entry) -> EntryForm:
        if self.form and self.form.base.name == entry.name and stored(self.form.base) == stored(entry):
            return self.form
        return self._connected(EntryForm(entry, self._source.writable))

    def _connected(self, form: EntryForm) -> EntryForm:
        form.edited.connect(self._typed)
        form.name_entered.connect(self._save)
        return form

    def _show_form(self, form: EntryForm | None) -> None:
        old, self.form = self.form, form
        if old is form:
            return
        if old:
            old.blockSignals(True)  # Losing the focus would otherwise enter its name.
            self._scroller.takeWidget()
            old.setParent(self)
            if old not in self._held.values():
                discard(old)
        if form:
            form.blockSignals(False)
            self._scroller.setWidget(form)

    def _show_state(self) -> None:
        form = self.form
        entry = self._entries.get(form.base.name) if form else None
        self._title.setText(form.base.name if form else "Servers")
        self._copier.setVisible(form is not None)
        self._state.setText(
            "Saved as you type" if form and self._source.writable and not form.problem else ""
        )
        for button in self._tools:
            button.setEnabled(entry is not None)
        self.error.say(self._file_error or (entry.fault if entry else ""))
        if form and form.problem:
            is_disputed = isinstance(form.problem, editor.Conflict) or not (entry or form.is_new)
            retry: Choice = ("Keep Mine", self._keep_mine) if is_disputed else ("Try Again", self._save)
            text = "Not saved." if self._file_error else f"Not saved. {form.problem}"
            self.warning.say(text, retry, ("Discard", self._discard))
        else:
            self.warning.say("")
        if self._removals:
            text = f"Removed {self._removals[-1].name}."
            self.note.say(text, ("Undo", self._undo_in_turn), ("Dismiss", self._dismiss))
        else:
            self.note.say(
                _READ_ONLY if not self._source.writable else "" if form or self._file_error else _EMPTY
            )

    # Saving

    def _typed(self) -> None:
        self._pause.start()

    def _save(self, *, with_name: bool = True, overwrite: bool = False) -> None:
        """The name waits until it is entered, or each of its letters would be a rename."""
        self._pause.stop()
        form = self.form
        if not (self._source.writable and form and (form.is_unsaved or form.problem)):
            return
        name, base = form.base.name, form.base
        self._held.pop(name, None)
        try:
            self._write(form, with_name, overwrite)
            form.problem = None
        except InputError as error:
            form.problem, self._held[form.base.name] = error, form
        self.reload()
        if form.base is not base:
            self.saved.emit()

    def _write(self, form: EntryForm, with_name: bool, overwrite: bool) -> None:
        entry = form.entry()
        if form.is_new:
            wanted = replace(entry, name=form.wanted_name or entry.name)
            form.take_name(editor.add(self._path, [Addition(wanted)])[0])
            form.base, form.is_new = replace(entry, name=form.base.name), False
            return
        if stored(entry) != stored(form.base):
            editor.update(self._path, form.base, entry, overwrite=overwrite)
            form.base = entry
        if with_name and (name := form.wanted_name) != entry.name:
            editor.rename(self._path, entry.name, name)
            form.take_name(name)
            self.renamed.emit(entry.name, name)

    def _keep_mine(self) -> None:
        if self.form:
            self.form.is_new = self.form.base.name not in self._entries
            self._save(overwrite=True)

    def _discard(self) -> None:
        if form := self.form:
            self._pause.stop()
            self._held.pop(form.base.name, None)
            self._show_form(None)
            self._refresh(form.base.name)
            self.list.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        self.window().installEventFilter(self)

    def hideEvent(self, event: QHideEvent) -> None:
        self._save()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The window does not close over typing that could not be saved, without asking."""
        if event.type() != QEvent.Type.Close:
            return False
        self._turns.wait(_CLOSING_SECONDS)
        self._save()
        if self._held:
            question = f"Your changes to {', '.join(self._held)} could not be saved. Close without them?"
            widgets.confirm(self.window(), question, "Close", self._close_anyway)
            event.ignore()
        return bool(self._held)

    def _close_anyway(self) -> None:
        self._held.clear()
        self._show_form(None)
        QTimer.singleShot(0, self, self.window().close)

    # Commands

    def _tell(self, message: str) -> None:
        widgets.tell(self, message)

    def _saved_name(self) -> str | None:
        """Of the selected entry, once what was typed into it is in the file."""
        self._save()
        return self.form.base.name if self.form and self.form.base.name in self._entries else None

    def _new(self) -> None:
        self._save()
        name = Names([*self._entries, *self._held]).claim("new-server")
        form = self._connected(EntryForm(Entry(name), writable=True, is_new=True))
        self._show_form(form)
        self._refresh(name)
        form.name.setFocus()
        form.name.selectAll()

    def _duplicate(self) -> None:
        if (name := self._saved_name()) is not None:
            self._turns.write(partial(editor.duplicate, self._path, name), self.select)

    def _move(self, step: int) -> None:
        if (name := self._saved_name()) is not None and 0 <= self.list.current + step < len(self._entries):
            other = self.list.rows[self.list.current + step].name
            self._turns.write(partial(editor.move, self._path, name, other), lambda _: self.reload())

    def _remove(self) -> None:
        def removed(removal: editor.Removal) -> None:
            self._removals.append(removal)
            self.reload()

        if (name := self._saved_name()) is not None:
            self._turns.write(partial(editor.remove, self._path, name), removed)

    def _undo(self) -> None:
        def restored(name: str) -> None:
            del self._removals[-1:]
            self.select(name)
            self.list.setFocus()

        if self._removals:
            self._save()
            self._turns.write(partial(editor.restore, self._path, self._removals[-1]), restored)

    def _dismiss(self) -> None:
        self._removals.clear()
        self._show_state()

    def _copy(self) -> None:
        self._save()
        if self.form:
            widgets.copy(shareable(self.form.base))
            self._state.setText("Copied, without its secrets")

    def _sheet(self, text: str = "") -> PasteSheet:
        self._save()
        sheet = PasteSheet(self, self._path, text)
        sheet.added.connect(self._added)
        sheet.open()
        return sheet

    def _added(self, names: list[str]) -> None:
        self.select(names[0])
        self.saved.emit()
