"""What changed in a server since it was reviewed, or between any two of its versions, servers or files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QComboBox

from inspector.base.words import counted, moment
from inspector.diff.changes import Difference
from inspector.history import snapshot
from inspector.history.store import Version
from inspector.pages.changes import changes_page
from inspector.render import parts
from inspector.render.document import Action, Line, Style, Verb
from inspector.render.visible import visible
from inspector.surface.records import Surface
from inspector.ui.kit import file_dialogs, widgets
from inspector.ui.model.history import Keeper, compared
from inspector.ui.model.runs import Fleet
from inspector.ui.model.server import Server
from inspector.ui.pages.with_toolbar import HeadedPage

_REVIEWED, _CURRENT, _FILE = "reviewed", "current", "file"
_USUAL = _REVIEWED, _CURRENT


class _Side(NamedTuple):
    """One of the things that can be compared."""

    label: str
    source: Surface | Version | Server | None


class ChangesPage(HeadedPage):
    def __init__(self, fleet: Fleet, keeper: Keeper, perform: Callable[[Action], None]) -> None:
        super().__init__("Changes", perform)
        self._fleet, self._keeper = fleet, keeper
        self._server: Server | None = None
        self._sides: dict[str, _Side] = {}
        self._from_files: dict[str, _Side] = {}
        self._compared: tuple[object, ...] = ()
        self.old, self.new = self._chooser("Compare from"), self._chooser("Compare to")
        self.watch_button = widgets.button("", lambda: perform(Action(Verb.COMMAND, "watch")))
        self.review_button = widgets.button(
            "Mark as reviewed", lambda: perform(Action(Verb.COMMAND, "review")), primary=True
        )
        sides = widgets.row(self.old, widgets.Label("→", Style.MUTED), self.new)
        sides.setStretch(0, 1)
        sides.setStretch(2, 1)
        self.lay_out([self.watch_button, self.review_button], sides)

    def _chooser(self, name: str) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(name)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.activated.connect(lambda: self._chosen(box))
        return box

    def show_server(self, server: Server) -> None:
        keys = (self._key(self.old), self._key(self.new)) if server is self._server else _USUAL
        self._server, self._sides = server, self._sides_of(server)
        labels = [visible(side.label) for side in self._sides.values()]
        for box, key, usual in zip((self.old, self.new), keys, _USUAL, strict=True):
            box.clear()
            box.addItems(labels)
            self._select(box, key if key in self._sides and key != _FILE else usual)
        self.subtitle.setText(f"watching {server.watched.name}" if server.watch else "")
        self.watch_button.setText("Stop Watching" if server.watch else "Watch a Folder…")
        self.watch_button.setVisible(not self._fleet.source.snapshot)
        self._compare(server)

    def _key(self, box: QComboBox) -> str:
        """Not kept as the box's data, as a name may hold characters that Qt would drop."""
        return list(self._sides)[box.currentIndex()]

    def _select(self, box: QComboBox, key: str) -> None:
        box.setCurrentIndex(list(self._sides).index(key))

    def _sides_of(self, server: Server) -> dict[str, _Side]:
        past, run = server.past, server.run
        reviewed = past.reviewed if past else None
        sides = {
            _REVIEWED: _Side(
                f"Reviewed · {moment(reviewed.first_seen)}" if reviewed else "Nothing reviewed", reviewed
            ),
            _CURRENT: _Side(f"Latest · {moment(run.started)}" if run else "Not listed yet", server),
        }
        others = [each for each in past.versions if not each.reviewed and each != past.shown] if past else []
        for version in others:
            label = f"Stored · {moment(version.first_seen)} · {counted(version.tools, 'tool')}"
            sides[f"version {version.id}"] = _Side(label, version)
        for other in self._fleet.servers:
            if other is not server:
                sides[f"server {other.name}"] = _Side(f"Server · {other.name}", other)
        return sides | self._from_files | {_FILE: _Side("Snapshot file…", None)}

    def _chosen(self, box: QComboBox) -> None:
        if self._key(box) == _FILE:
            file_dialogs.choose_file(self, "Compare with Snapshot", partial(self._read, box))
        elif isinstance(other := self._sides[self._key(box)].source, Server) and other is not self._server:
            self._fleet.refresh_if_new(other)
        if self._server:
            self.show_server(self._server)

    def _read(self, box: QComboBox, path: Path) -> None:
        def offer(surfaces: list[Surface]) -> None:
            found = {
                f"file {path} {each.name}": _Side(f"{path.name} · {each.name}", each) for each in surfaces
            }
            self._from_files |= found
            if (server := self._server) and found:
                self.show_server(server)
                namesake = f"file {path} {server.name}"
                self._select(box, namesake if namesake in found else next(iter(found)))
                self._compare(server)

        self.worker.submit(lambda: snapshot.read(path), offer)

    def _compare(self, server: Server) -> None:
        keys = self._key(self.old), self._key(self.new)
        is_usual, past = keys == _USUAL, server.past
        self.review_button.setEnabled(bool(is_usual and past and past.difference))
        old, new = (_listed(self._sides[key].source) for key in keys)
        asked = (server, keys, old, new, past)
        if asked == self._compared:
            return
        is_other_pair = asked[:2] != self._compared[:2]
        self._compared = asked

        def show(difference: Difference) -> None:
            if self._compared is asked:
                name = server.name if keys[1] == _CURRENT else ""
                self.view.show_page(partial(changes_page, difference, name), key=(server, keys))

        def load(side: Surface | Version) -> Surface:
            return side if isinstance(side, Surface) else self._keeper.history.load(side)

        if is_usual and past and past.difference is not None:
            show(past.difference)
        elif old and new and not is_usual:
            if is_other_pair:
                self.view.show_page(lambda: [Line([parts.absent("Comparing…")])], key=None)
            self.worker.submit(lambda: compared(load(old), load(new)), show)
        else:
            self.view.show_page(lambda: [_why_nothing(server, is_usual)], key=None)


def _listed(source: Surface | Version | Server | None) -> Surface | Version | None:
    if isinstance(source, Server):
        return source.run.surface if source.run else None
    return source


def _why_nothing(server: Server, is_usual: bool) -> Line:
    if is_usual and server.past and server.past.error:
        return parts.banner(server.past.error, Style.ERROR)
    return Line([parts.absent("There is nothing to compare until both sides have been listed in full.")])
