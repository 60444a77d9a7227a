"""Every command of the window, with its menu and its shortcut. Qt reads Ctrl as Cmd on macOS."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from inspector.render.description.displays import Display


class Command(NamedTuple):
    name: str
    label: str
    keys: str = ""
    """Alternatives are separated by spaces. If one key press spells two of them, Qt runs neither."""


MENUS: dict[str, list[Command | None]] = {
    "&File": [
        Command("add", "Add Servers from JSON…", "Ctrl+N"),
        Command("import", "Import from Other Hosts…", "Ctrl+I"),
        Command("settings", "Settings…", "Ctrl+,"),
        None,
        Command("open_snapshot", "Open Snapshot…", "Ctrl+O"),
        Command("save_snapshot", "Save Snapshot…", "Ctrl+S"),
        Command("export", "Export Audit…", "Ctrl+Shift+E"),
        Command("save_traffic", "Save Traffic…", "Ctrl+Shift+S"),
        None,
        Command("close", "Close Window", "Ctrl+W"),
        Command("quit", "Quit", "Ctrl+Q"),
    ],
    "&Edit": [
        Command("copy_description", "Copy Description Exactly as Sent", "Ctrl+Shift+C"),
        Command("copy_json", "Copy JSON", "Ctrl+Shift+J"),
        Command("copy_name", "Copy Name", "Ctrl+Shift+N"),
        Command("copy_traffic", "Copy Traffic", "Ctrl+Shift+T"),
        None,
        Command("find", "Filter", "Ctrl+F"),
        Command("search_descriptions", "Search Descriptions Too", "Ctrl+Shift+F"),
        Command("show_others", "Show What Does Not Match", "Ctrl+Shift+X"),
    ],
    "&View": [
        *(Command(f"display_{each}", each.label, f"Ctrl+{at}") for at, each in enumerate(Display, start=1)),
        None,
        Command("row_descriptions", "Descriptions in the List", "Ctrl+Shift+D"),
        Command("heaviest_first", "Sort Tools by Tokens", "Ctrl+Shift+K"),
        None,
        Command("zoom_in", "Zoom In", "Ctrl++ Ctrl+="),
        Command("zoom_out", "Zoom Out", "Ctrl+-"),
        Command("zoom_reset", "Actual Size", "Ctrl+0"),
        None,
        Command("theme_system", "System Theme"),
        Command("theme_light", "Light Theme"),
        Command("theme_dark", "Dark Theme"),
    ],
    "&Server": [
        Command("refresh", "Refresh", "Ctrl+R"),
        Command("refresh_all", "Refresh All", "Ctrl+Shift+R"),
        Command("cancel", "Cancel", "Ctrl+."),
        Command("cancel_all", "Cancel All", "Ctrl+Shift+."),
        Command("watch", "Watch a Folder…", "Ctrl+Shift+W"),
        None,
        Command("review", "Mark as Reviewed", "Ctrl+Shift+M"),
        Command("clear_history", "Clear This Server's History…"),
        Command("clear_all_history", "Clear All History…"),
        None,
        Command("sign_in", "Sign In…", "Ctrl+L"),
        Command("sign_out", "Sign Out", "Ctrl+Shift+L"),
        Command("edit", "Edit in Settings", "F2"),
    ],
    "&Go": [
        Command("go_overview", "Overview", "Ctrl+5"),
        Command("go_findings", "Findings", "Ctrl+6"),
        Command("go_changes", "Changes", "Ctrl+7"),
        Command("go_traffic", "Traffic", "Ctrl+8"),
        Command("go_audit", "Audit", "Ctrl+9"),
        None,
        Command("next_server", "Next Server", "Ctrl+] Ctrl+PgDown"),
        Command("previous_server", "Previous Server", "Ctrl+[ Ctrl+PgUp"),
        Command("next_column", "Next Column", "F6"),
    ],
    "&Help": [Command("demo", "Try the Demo"), Command("about", "About M2H Inspector")],
}

# macOS moves these to the application's menu.
_ROLES = {
    "settings": QAction.MenuRole.PreferencesRole,
    "about": QAction.MenuRole.AboutRole,
    "quit": QAction.MenuRole.QuitRole,
}


class Handler(NamedTuple):
    run: Callable[[], object]
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] | None = None


class MenuBar:
    """Handlers are asked afresh each time, so no menu keeps a state of its own."""

    def __init__(
        self, window: QMainWindow, handlers: Mapping[str, Handler], say: Callable[[str], object]
    ) -> None:
        self._say = say
        self._handlers = handlers
        self.actions: dict[str, QAction] = {}
        for title, commands in MENUS.items():
            menu = window.menuBar().addMenu(title)
            menu.aboutToShow.connect(self._show_states)
            # A disabled action's shortcut is dead, and it may apply again before the menu next opens.
            menu.aboutToHide.connect(self._enable_all)
            for command in commands:
                if command is None:
                    menu.addSeparator()
                    continue
                action = self.actions[command.name] = menu.addAction(command.label)
                action.setShortcuts([QKeySequence(keys) for keys in command.keys.split()])
                action.setMenuRole(_ROLES.get(command.name, QAction.MenuRole.NoRole))
                action.setCheckable(handlers[command.name].checked is not None)
                action.triggered.connect(partial(self._triggered, command.name))

    def run(self, name: str) -> None:
        if self._handlers[name].enabled():
            self._handlers[name].run()
        else:
            self._say(f"{self.actions[name].text().rstrip('…')} does not apply here")

    def _triggered(self, name: str, _checked: bool = False) -> None:
        self.run(name)

    def _show_states(self) -> None:
        for name, action in self.actions.items():
            handler = self._handlers[name]
            action.setEnabled(bool(handler.enabled()))
            action.setChecked(bool(handler.checked and handler.checked()))

    def _enable_all(self) -> None:
        for action in self.actions.values():
            action.setEnabled(True)
