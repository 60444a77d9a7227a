"""The sheet's preview: each server that would be added, with the user's say in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.render import parts
from inspector.render.document import Style
from inspector.servers.entry import Entry
from inspector.servers.file.write_entry import narrowed, stored
from inspector.servers.paste.plan import Addition, Plan, address, details, fate, final_names
from inspector.ui.kit import theme, widgets
from inspector.ui.kit.notices import Wrapped, check_box, discard, rule

_ROWS_AT_ONCE, _ROWS_PER_FRAME = 25, 5
_TRANSPORTS = {"stdio": "stdio", "http": "HTTP", "sse": "SSE"}


@dataclass
class Wish:
    """Outlives edits of the text, for as long as the server keeps its name there."""

    name: str
    wanted: bool | None = None
    """None leaves it to whether the list already has this very server."""
    replaces: bool = False


class Offer(QWidget):
    def __init__(self, addition: Addition, wish: Wish, wanted: bool, changed: Callable[[], None]) -> None:
        super().__init__()
        entry = addition.entry
        self._wish, self._changed = wish, changed
        self.wanted = check_box("", wanted, self._ticked)
        self.wanted.setAccessibleName(f"Add {entry.name}")
        self.name = QLineEdit(wish.name)
        self.name.setAccessibleName(f"Name for {entry.name}")
        self.name.setPlaceholderText(entry.name)
        self.name.setFixedWidth(theme.px(230))
        self.name.textEdited.connect(self._renamed)
        self.replaces = check_box("Replace the old entry", wish.replaces, self._replacing)
        self.fate = Wrapped(style=Style.SMALL | Style.WARNING)
        kind = Wrapped(
            " · ".join(filter(None, (_TRANSPORTS[entry.transport], addition.origin))), parts.DETAIL
        )
        head = widgets.row(self.wanted, self.name, kind, self.replaces, spacing=10)
        head.setStretch(2, 1)
        body = widgets.column(
            self.fate, Wrapped(address(entry), Style.CODE), spacing=4, margins=(34, 0, 0, 4)
        )
        for label, value in details(addition):
            body.addWidget(Wrapped(f"{label}: {value}", parts.DETAIL))
        self.setLayout(widgets.column(head, body, rule(), spacing=7))

    def show_fate(self, text: str, clashes: bool) -> None:
        self.fate.setText(text)
        self.fate.setVisible(bool(text))
        self.replaces.setVisible(clashes)

    def _ticked(self) -> None:
        self._wish.wanted = self.wanted.isChecked()
        self._changed()

    def _replacing(self) -> None:
        self._wish.replaces = self.replaces.isChecked()
        self._changed()

    def _renamed(self, name: str) -> None:
        self._wish.name = name
        self.replaces.setChecked(False)  # The tick was for the entry of the old name.
        self._changed()


class Offers(QWidget):
    changed = Signal()

    def __init__(self, plan: Plan, existing: Mapping[str, Entry], wishes: dict[str, Wish]) -> None:
        super().__init__()
        self.rows: list[Offer] = []
        self._plan, self._existing, self._wishes = plan, existing, wishes
        self._skipped_shown = self._rows_wanted = 0
        self._offers, self._skipped = widgets.column(spacing=10), widgets.column(spacing=6)
        self._more = widgets.button("Show More", self._show_more)
        more = widgets.row(self._more, None)
        self.setLayout(
            widgets.column(self._offers, self._skipped, more, None, spacing=10, margins=(0, 2, 10, 0))
        )
        self._show_more()

    def additions(self) -> list[Addition]:
        return [self._as_wished(each) for each in self._plan.additions if self._is_wanted(each)]

    def _wish(self, addition: Addition) -> Wish:
        return self._wishes.setdefault(addition.entry.name, Wish(addition.entry.name))

    def _as_wished(self, addition: Addition) -> Addition:
        wish = self._wish(addition)
        if wish.name == addition.entry.name and not wish.replaces:
            return addition
        entry = replace(addition.entry, name=wish.name.strip() or addition.entry.name)
        return replace(addition, entry=entry, replaces=wish.replaces)

    def _is_wanted(self, addition: Addition) -> bool:
        if (wanted := self._wish(addition).wanted) is not None:
            return wanted
        return not self._is_listed(addition)

    def _is_listed(self, addition: Addition) -> bool:
        twin = self._existing.get(addition.entry.name)
        return twin is not None and stored(narrowed(twin)) == stored(addition.entry)

    def _show_more(self) -> None:
        additions, skipped = self._plan.additions, self._plan.skipped
        self._rows_wanted = min(self._rows_wanted + _ROWS_AT_ONCE, len(additions))
        for name, reason in skipped[self._skipped_shown :][:_ROWS_AT_ONCE]:
            self._skipped.addWidget(Wrapped(f"Left out: {name}. {reason}", Style.WARNING))
            self._skipped_shown += 1
        if self._rows_wanted == len(additions) and self._skipped_shown == len(skipped):
            discard(self._more)
        self._add_rows()

    def _add_rows(self) -> None:
        for addition in self._plan.additions[len(self.rows) : self._rows_wanted][:_ROWS_PER_FRAME]:
            self.rows.append(Offer(addition, self._wish(addition), self._is_wanted(addition), self._update))
            self._offers.addWidget(self.rows[-1])
        if len(self.rows) < self._rows_wanted:
            QTimer.singleShot(16, self, self._add_rows)
        self._update()

    def _update(self) -> None:
        wanted = self.additions()
        settled = zip(wanted, final_names(wanted, self._existing), strict=True)
        for row, offered in zip(self.rows, self._plan.additions, strict=False):
            if self._is_wanted(offered):
                addition, name = next(settled)
                row.show_fate(fate(addition, name, self._existing), addition.entry.name in self._existing)
            else:
                row.show_fate("Your list already has this server." if self._is_listed(offered) else "", False)
        self.changed.emit()
