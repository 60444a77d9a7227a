"""What changed in a server since it was reviewed, or between any two of its versions, servers or files."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QComboBox

from inspector.base.words import counted, moment
from inspector.diff.changes import Difference
from inspector.diff.compare import compare
from inspector.history import snapshot
from inspector.history.store import Version
from inspector.pages.changes import changes_page
from inspector.render import parts
from inspector.render.document import Action, Line, Style, Verb
from inspector.render.visible import visible
from inspector.surface.records import Surface
from inspector.ui.kit import file_dialogs, widgets
from inspector.ui.model.result import Comparison
from inspector.ui.model.server import Server
from inspector.ui.pages.context import PageContext, PageWithToolbar
from inspector.ui.pages.server_documents import notices_for

_REVIEWED, _CURRENT, _FILE = "reviewed", "current", "file"
_USUAL = _REVIEWED, _CURRENT
_COMPARING = Line([parts.absent("Comparing…")])
_NOTHING_TO_COMPARE = Line(
    [parts.absent("There is nothing to compare until both sides have been listed in full.")]
)


class _Side(NamedTuple):
    """One of the things that can be compared."""

    label: str
    source: Surface | Version | Server | None


class ChangesPage(PageWithToolbar):
    def __init__(self, context: PageContext) -> None:
        super().__init__("Changes", context)
        self._server_list, perform = context.server_list, context.perform
        self._server: Server | None = None
        self._sides: dict[str, _Side] = {}
        self._from_files: dict[str, _Side] = {}
        self._compared: tuple[object, ...] = ()
        self.old, self.new = self._chooser("Compare from"), self._chooser("Compare to")
        self.watch_button = widgets.button("", lambda: perform(Action(Verb.COMMAND, "watch")))
        self.review_button = widgets.button(
            "Mark as reviewed", lambda: perform(Action(Verb.COMMAND, "review")), primary=True
        )
        sides = widgets.row(self.old, widgets.Label("→", Style.MUTED), self.new, stretch=[1, 0, 1])
        self.lay_out([self.watch_button, self.review_button], sides)

    def _chooser(self, name: str) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(name)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.activated.connect(lambda: self._chosen(box))
        return box

    def show_server(self, server: Server | None) -> None:
        assert server
        keys = (self._key(self.old), self._key(self.new)) if server is self._server else _USUAL
        self._server, self._sides = server, self._sides_of(server)
        labels = [visible(side.label) for side in self._sides.values()]
        for box, key, usual in zip((self.old, self.new), keys, _USUAL, strict=True):
            box.clear()
            box.addItems(labels)
            self._select(box, key if key in self._sides and key != _FILE else usual)
        self.subtitle.setText(f"watching {server.watch.folder.name}" if server.watch else "")
        self.watch_button.setText("Stop Watching" if server.watch else "Watch a Folder…")
        self.watch_button.setVisible(not self._server_list.source.snapshot)
        self._compare(server)

    def _key(self, box: QComboBox) -> str:
        """Not kept as the box's data, as a name may hold characters that Qt would drop."""
        return list(self._sides)[box.currentIndex()]

    def _select(self, box: QComboBox, key: str) -> None:
        box.setCurrentIndex(list(self._sides).index(key))

    def _sides_of(self, server: Server) -> dict[str, _Side]:
        result = server.listed
        comparison = (result and result.comparison) or Comparison()
        reviewed, current = _Side("Nothing reviewed", None), _Side("Not listed yet", server)
        if comparison.reviewed:
            reviewed = _Side(f"Reviewed · {moment(comparison.reviewed.first_seen)}", comparison.reviewed)
        if result:
            current = _Side(f"Latest list · {moment(result.run.started)}", server)
        sides = {_REVIEWED: reviewed, _CURRENT: current}
        shown = result and result.version and result.version.id
        others = [each for each in comparison.versions if not each.reviewed and each.id != shown]
        for version in others:
            label = f"Stored · {moment(version.first_seen)} · {counted(version.tools, 'tool')}"
            sides[f"version {version.id}"] = _Side(label, version)
        for other in self._server_list.servers:
            if other is not server:
                sides[f"server {other.name}"] = _Side(f"Server · {other.name}", other)
        return sides | self._from_files | {_FILE: _Side("Snapshot file…", None)}

    def _chosen(self, box: QComboBox) -> None:
        if self._key(box) == _FILE:
            file_dialogs.choose_file(self, "Compare with Snapshot", partial(self._read, box))
        elif isinstance(other := self._sides[self._key(box)].source, Server) and other is not self._server:
            self._server_list.refresh_if_new(other)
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
        is_usual, result, name = keys == _USUAL, server.listed, server.name
        comparison = (result and result.comparison) or Comparison()
        self.review_button.setEnabled(is_usual and bool(comparison.difference))
        old, new = (_listed(self._sides[key].source) for key in keys)
        notices = notices_for(self._server_list, server)
        asked = (server, keys, old, new, result and result.comparison, notices)
        if asked == self._compared:
            return
        is_other_pair = asked[:2] != self._compared[:2]
        self._compared = asked

        def show(difference: Difference) -> None:
            if self._compared is asked:
                page = partial(changes_page, difference, name if keys[1] == _CURRENT else "")
                self.view.show_page(lambda: chain(notices, page()), key=(server, keys))

        def say(line: Line) -> None:
            self.view.show_page(lambda: [*notices, line], key=None)

        def load(side: Surface | Version) -> Surface:
            return side if isinstance(side, Surface) else self.context.history.store.load(name, side)

        if is_usual and comparison.difference is not None:
            show(comparison.difference)
        elif is_usual and comparison.error:
            say(parts.banner(comparison.error, Style.ERROR))
        elif is_usual and result and result.comparison is None and self._server_list.busy:
            say(_COMPARING)
        elif old and new and not is_usual:
            if is_other_pair:
                say(_COMPARING)
            self.worker.submit(lambda: compare(load(old), load(new)).prepared(), show)
        else:
            say(_NOTHING_TO_COMPARE)


def _listed(source: Surface | Version | Server | None) -> Surface | Version | None:
    if isinstance(source, Server):
        return source.listed.surface if source.listed else None
    return source
