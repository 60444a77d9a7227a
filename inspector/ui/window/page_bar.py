"""The strip above a page: the way back after a link, and which folders are being watched."""

from collections.abc import Callable, Sequence

from inspector.render.document import Style
from inspector.ui.kit import widgets
from inspector.ui.model.server import Server


class PageBar(widgets.Panel):
    def __init__(self, command: Callable[[str], None]) -> None:
        super().__init__("list")
        self.back_button = widgets.button("", lambda: command("back"))
        self.watching = widgets.Shrinking(Style.SMALL | Style.ACCENT)
        self.stop_button = widgets.button("Stop Watching", lambda: command("unwatch_all"))
        for each in (self.back_button, self.stop_button):
            each.setProperty("quiet", True)
        parts = self.back_button, self.watching, self.stop_button
        self.setLayout(widgets.row(*parts, margins=(22, 3, 22, 3), stretch=[0, 1]))
        self.hide()

    def show_state(self, came_from: str, servers: Sequence[Server]) -> None:
        watches = [f"{server.watch.folder.name} for {server.name}" for server in servers if server.watch]
        self.back_button.setText(widgets.menu_text(f"‹ Back to {came_from}"))
        self.back_button.setVisible(bool(came_from))
        self.watching.setText(f"● Watching {', '.join(watches)}" if watches else "")
        self.stop_button.setVisible(bool(watches))
        self.setVisible(bool(came_from or watches))
