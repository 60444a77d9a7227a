"""What each of the menu bar's commands does."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication

from inspector import __version__, arguments, targets
from inspector.render.description.displays import Display
from inspector.surface.jsontext import Json, pretty
from inspector.surface.records import Item
from inspector.ui.kit import file_dialogs, widgets
from inspector.ui.model.server import Server
from inspector.ui.window.menus import Handler

if TYPE_CHECKING:
    from inspector.ui.window.main_window import Window

_ZOOMS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.4, 1.6, 1.8, 2.0)


def handlers(window: "Window") -> dict[str, Handler]:
    return _file(window) | _edit(window) | _view(window) | _server(window) | _history(window) | _go(window)


def _file(window: "Window") -> dict[str, Handler]:
    def open_window(*words: str) -> None:
        window.open_another(targets.source(arguments.parse(words)))

    def save_snapshot() -> None:
        from inspector.history import snapshot

        surfaces = [run.surface for server in window.servers_in_view if (run := server.run or server.failed)]
        name = f"{surfaces[0].name if len(surfaces) == 1 else 'servers'}.json"
        file_dialogs.save(window, window.fleet.worker, name, lambda: snapshot.dump(surfaces))

    def open_snapshot(path: Path) -> None:
        open_window(f"--snapshot={path}")

    def export() -> None:
        window.go(None, "audit")
        window.stage.audit.export_button.animateClick()

    def writable() -> bool:
        return window.fleet.source.writable

    about = (
        f"M2H Inspector {__version__}\n\nShows what MCP servers expose. It only reads: it never calls a tool."
    )
    return {
        "add": Handler(window.paste_sheet, writable),
        "import": Handler(lambda: window.paste_sheet().find_hosts(), writable),
        "settings": Handler(lambda: window.go(None, "settings"), lambda: window.fleet.source.path),
        "open_snapshot": Handler(lambda: file_dialogs.choose_file(window, "Open Snapshot", open_snapshot)),
        "save_snapshot": Handler(
            save_snapshot, lambda: any(server.latest for server in window.servers_in_view)
        ),
        "export": Handler(export, lambda: window.fleet.servers),
        "save_traffic": Handler(lambda: window.stage.traffic.save(), lambda: window.page == "traffic"),
        "close": Handler(window.close),
        "quit": Handler(QApplication.closeAllWindows),
        "demo": Handler(lambda: open_window("--demo")),
        "about": Handler(lambda: widgets.tell(window, about)),
    }


def _edit(window: "Window") -> dict[str, Handler]:
    navigator = window.navigator

    def description() -> Json:
        if window.item:
            return window.item.description
        run = window.server.latest if window.server and window.page == "overview" else None
        return run.surface.instructions if run else None

    def find() -> None:
        field = window.stage.filter or navigator.filter
        field.setFocus()
        field.selectAll()

    def show_others() -> None:
        navigator.showing_others = not navigator.showing_others
        navigator.refilter()

    def copying(part: Callable[[Item], str | Callable[[], str]]) -> Handler:
        return Handler(lambda: window.copy(part(window.item)) if window.item else None, lambda: window.item)

    return {
        "copy_description": Handler(
            lambda: window.copy(description()), lambda: description() and isinstance(description(), str)
        ),
        "copy_json": copying(lambda item: partial(pretty, item.sent)),
        "copy_name": copying(lambda item: item.name),
        "copy_traffic": Handler(lambda: window.stage.traffic.copy(), lambda: window.page == "traffic"),
        "find": Handler(find, lambda: window.stage.filter or window.server),
        "search_descriptions": _switch(window, "search_descriptions"),
        "show_others": Handler(show_others, checked=lambda: navigator.showing_others),
    }


def _view(window: "Window") -> dict[str, Handler]:
    def zoom(direction: int) -> None:
        now = window.preferences.zoom
        window.prefer(
            "zoom", next((each for each in _ZOOMS[::direction] if (each - now) * direction > 0), now)
        )

    return {
        **{f"display_{each}": _choice(window, "display", each.value) for each in Display},
        **{f"theme_{each}": _choice(window, "theme", each) for each in ("system", "light", "dark")},
        "row_descriptions": _switch(window, "row_descriptions"),
        "heaviest_first": _switch(window, "heaviest_first"),
        "zoom_in": Handler(lambda: zoom(1)),
        "zoom_out": Handler(lambda: zoom(-1)),
        "zoom_reset": Handler(lambda: window.prefer("zoom", 1.0)),
    }


def _server(window: "Window") -> dict[str, Handler]:
    fleet = window.fleet

    def refresh_all() -> None:
        if not window.page:
            window.go(None, "audit")
        fleet.refresh_all()

    def watch(server: Server) -> None:
        if server.watch:
            fleet.unwatch(server)
        else:
            file_dialogs.choose_folder(
                window, "Refresh When Files Change In", partial(fleet.watch, server), server.folder
            )

    def sign_out(server: Server) -> None:
        fleet.sign_out(server, lambda had: window.toast.flash("Signed out" if had else "Was not signed in"))

    def edit(server: Server) -> None:
        window.go(None, "settings")
        window.stage.settings.select(server.name)

    def is_live(_: Server) -> bool:
        return not fleet.source.snapshot

    def is_remote(server: Server) -> bool:
        return bool(server.entry.url)

    watching = _on_server(window, watch, is_live)._replace(
        checked=lambda: bool(window.server and window.server.watch)
    )
    return {
        "refresh": _on_server(window, fleet.refresh),
        "refresh_all": Handler(refresh_all, lambda: fleet.servers),
        "cancel": _on_server(window, fleet.cancel, lambda server: server.running),
        "cancel_all": Handler(fleet.cancel_all, lambda: fleet.progress[1]),
        "watch": watching,
        "sign_in": _on_server(window, partial(fleet.refresh, sign_in=True), is_remote),
        "sign_out": _on_server(window, sign_out, is_remote),
        "edit": _on_server(window, edit, lambda _: fleet.source.path),
    }


def _history(window: "Window") -> dict[str, Handler]:
    def clear(server: Server | None) -> None:
        question = f"Delete every stored version of {server.name if server else 'every server'}?"
        widgets.confirm(window, question, "Delete", lambda: window.keeper.clear(server))

    source = window.fleet.source
    return {
        "review": _on_server(
            window, window.keeper.review, lambda server: server.past and server.past.difference
        ),
        "clear_history": _on_server(window, clear, lambda _: not source.snapshot),
        # It reaches the user's own servers, which the demo and a snapshot leave alone.
        "clear_all_history": Handler(lambda: clear(None), lambda: not (source.is_demo or source.snapshot)),
    }


def _go(window: "Window") -> dict[str, Handler]:
    servers = window.sidebar.servers

    def next_column() -> None:
        columns = [each for each in (window.sidebar, window.navigator, window.stage) if each.isVisible()]
        focus = window.focusWidget()
        at = next((at for at, each in enumerate(columns) if focus and each.isAncestorOf(focus)), -1)
        columns[(at + 1) % len(columns)].take_focus()

    return {
        **{
            f"go_{name}": _on_server(window, partial(window.go, page=name))
            for name in ("overview", "findings", "changes", "traffic")
        },
        "go_audit": Handler(lambda: window.go(None, "audit")),
        "next_server": Handler(lambda: servers.step(servers.current + 1, 1)),
        "previous_server": Handler(lambda: servers.step(servers.current - 1, -1)),
        "next_column": Handler(next_column),
    }


def _on_server(
    window: "Window", do: Callable[[Server], object], applies: Callable[[Server], object] = bool
) -> Handler:
    return Handler(
        lambda: window.server and do(window.server), lambda: window.server and applies(window.server)
    )


def _switch(window: "Window", name: str) -> Handler:
    def is_on() -> bool:
        return bool(getattr(window.preferences, name))

    return Handler(lambda: window.prefer(name, not is_on()), checked=is_on)


def _choice(window: "Window", name: str, value: str) -> Handler:
    return Handler(
        lambda: window.prefer(name, value), checked=lambda: getattr(window.preferences, name) == value
    )
