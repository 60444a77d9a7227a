"""The sheet's preview: each server that would be added, which the user can rename or leave out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.render import parts
from inspector.render.document import Style
from inspector.servers.entry import Entry
from inspector.servers.file.write_entry import narrowed, stored
from inspector.servers.paste.plan import Addition, Plan, details, fate, final_names
from inspector.servers.secrets import masked_address
from inspector.surface.records import transport_label
from inspector.ui.kit import theme, widgets

_ROWS_AT_ONCE, _ROWS_PER_FRAME = 25, 5


@dataclass
class Decision:
    """What the user chose for one server. It is kept by name, so it survives edits of the text."""

    name: str
    wanted: bool | None = None
    """None until the box is clicked. The server is then added unless the list already has it."""
    replaces: bool = False


class PreviewRow(QWidget):
    def __init__(
        self, addition: Addition, decision: Decision, wanted: bool, changed: Callable[[], None]
    ) -> None:
        super().__init__()
        entry = addition.entry
        self._decision, self._changed = decision, changed
        self.wanted = widgets.check_box("", wanted, self._wanted_toggled)
        self.wanted.setAccessibleName(f"Add {entry.name}")
        self.name = QLineEdit(decision.name)
        self.name.setAccessibleName(f"Name for {entry.name}")
        self.name.setPlaceholderText(entry.name)
        self.name.setFixedWidth(theme.px(230))
        self.name.textEdited.connect(self._renamed)
        self.replaces = widgets.check_box("Replace the old entry", decision.replaces, self._replaces_toggled)
        self.outcome = widgets.Wrapped(style=Style.SMALL | Style.WARNING)
        kind = widgets.Wrapped(
            " · ".join(filter(None, (transport_label(entry.transport), addition.origin))), parts.DETAIL
        )
        head = widgets.row(self.wanted, self.name, kind, self.replaces, spacing=10, stretch=[0, 0, 1])
        body = widgets.column(
            self.outcome, widgets.Wrapped(masked_address(entry), Style.CODE), spacing=4, margins=(34, 0, 0, 4)
        )
        for label, value in details(addition):
            body.addWidget(widgets.Wrapped(f"{label}: {value}", parts.DETAIL))
        self.setLayout(widgets.column(head, body, widgets.rule(), spacing=7))

    def show_outcome(self, text: str, clashes: bool) -> None:
        self.outcome.setText(text)
        self.outcome.setVisible(bool(text))
        self.replaces.setVisible(clashes)

    def _wanted_toggled(self) -> None:
        self._decision.wanted = self.wanted.isChecked()
        self._changed()

    def _replaces_toggled(self) -> None:
        self._decision.replaces = self.replaces.isChecked()
        self._changed()

    def _renamed(self, name: str) -> None:
        self._decision.name = name
        self.replaces.setChecked(False)  # The tick was for the entry of the old name.
        self._changed()


class Preview(QWidget):
    changed = Signal()

    def __init__(self, plan: Plan, existing: Mapping[str, Entry], decisions: dict[str, Decision]) -> None:
        super().__init__()
        self.rows: list[PreviewRow] = []
        self._plan, self._existing, self._decisions = plan, existing, decisions
        self._skipped_shown = self._rows_wanted = 0
        self._row_layout, self._skipped_layout = widgets.column(spacing=10), widgets.column(spacing=6)
        self._more = widgets.button("Show More", self._show_more)
        more = widgets.row(self._more, None)
        self.setLayout(
            widgets.column(
                self._row_layout, self._skipped_layout, more, None, spacing=10, margins=(0, 2, 10, 0)
            )
        )
        self._show_more()

    def additions(self) -> list[Addition]:
        return [self._as_decided(each) for each in self._plan.additions if self._is_wanted(each)]

    def _decision(self, addition: Addition) -> Decision:
        return self._decisions.setdefault(addition.entry.name, Decision(addition.entry.name))

    def _as_decided(self, addition: Addition) -> Addition:
        decision = self._decision(addition)
        if decision.name == addition.entry.name and not decision.replaces:
            return addition
        entry = replace(addition.entry, name=decision.name.strip() or addition.entry.name)
        return replace(addition, entry=entry, replaces=decision.replaces)

    def _is_wanted(self, addition: Addition) -> bool:
        if (wanted := self._decision(addition).wanted) is not None:
            return wanted
        return not self._is_listed(addition)

    def _is_listed(self, addition: Addition) -> bool:
        listed = self._existing.get(addition.entry.name)
        return listed is not None and stored(narrowed(listed)) == stored(addition.entry)

    def _show_more(self) -> None:
        additions, skipped = self._plan.additions, self._plan.skipped
        self._rows_wanted = min(self._rows_wanted + _ROWS_AT_ONCE, len(additions))
        for name, reason in skipped[self._skipped_shown :][:_ROWS_AT_ONCE]:
            self._skipped_layout.addWidget(widgets.Wrapped(f"Left out: {name}. {reason}", Style.WARNING))
            self._skipped_shown += 1
        if self._rows_wanted == len(additions) and self._skipped_shown == len(skipped):
            widgets.discard(self._more)
        self._add_rows()

    def _add_rows(self) -> None:
        """A few in each frame, since making them all at once would stall the window."""
        for addition in self._plan.additions[len(self.rows) : self._rows_wanted][:_ROWS_PER_FRAME]:
            self.rows.append(
                PreviewRow(addition, self._decision(addition), self._is_wanted(addition), self._update)
            )
            self._row_layout.addWidget(self.rows[-1])
        if len(self.rows) < self._rows_wanted:
            QTimer.singleShot(16, self, self._add_rows)
        self._update()

    def _update(self) -> None:
        wanted = self.additions()
        named = zip(wanted, final_names(wanted, self._existing), strict=True)
        for row, planned in zip(self.rows, self._plan.additions, strict=False):
            if self._is_wanted(planned):
                addition, name = next(named)
                row.show_outcome(fate(addition, name, self._existing), addition.entry.name in self._existing)
            else:
                row.show_outcome(
                    "Your list already has this server." if self._is_listed(planned) else "", False
                )
        self.changed.emit()
