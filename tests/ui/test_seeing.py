"""What reaches the screen and a screen reader, as opposed to what the widgets hold."""

import threading

import pytest
from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QAccessible

from inspector.render.document import Line, Row, Span
from inspector.ui.document.view import DocumentView
from inspector.ui.lists.items import ItemList
from inspector.ui.lists.links import PageList
from inspector.ui.pages.traffic import TrafficList
from inspector.ui.window.server_column import ServerRows
from tests.ui.driver import serving, tool

LISTS = {ServerRows: "harbour", ItemList: "moor_boat", PageList: "Traffic", TrafficList: "tools/list"}


def strokes(widget, area):
    """The most dark strokes that a line of pixels crosses: about one a letter, and few for a shape."""
    image = widget.grab(area).toImage()
    most = 0
    for y in range(image.height()):
        dark = "".join(" #"[image.pixelColor(x, y).lightness() < 190] for x in range(image.width()))
        most = max(most, len(dark.split()))
    return most


@pytest.fixture
def app(launch):
    driver = launch(harbour=serving(tool("moor_boat", "Ties a boat to the quay."), tool("cast_off")))
    driver.select("harbour")
    return driver


@pytest.fixture
def screen_reader(monkeypatch):
    """The offscreen platform has none to switch on."""
    monkeypatch.setattr(QAccessible, "isActive", lambda: True)


def shown_lists(app, kind):
    app.open_page("traffic")
    app.until(lambda: any(each.rows and each.isVisible() for each in app.window.findChildren(kind)))
    app.settle()
    return [each for each in app.window.findChildren(kind) if each.isVisible()]


def test_a_tool_s_page_draws_its_words(app):
    app.open_item("moor_boat")
    middle = app.point_of("Ties a boat to the quay.")
    assert strokes(app.view.viewport(), QRect(middle - QPoint(80, 8), middle + QPoint(80, 8))) >= 15


@pytest.mark.parametrize("block", [lambda spans: Line(spans), lambda spans: Row([spans], [1])])
def test_lines_and_tables_draw_every_letter(block, qtbot):
    view = DocumentView("Page")
    qtbot.addWidget(view)
    view.show()
    for count in (3, 12):
        view.show_page(lambda count=count: [block([Span("l " * count)])], key=count)
        qtbot.waitUntil(lambda: view.settled)
        assert strokes(view.viewport(), view.viewport().rect()) == count


@pytest.mark.parametrize("kind", LISTS)
def test_every_row_in_view_is_drawn(kind, app):
    counts = []
    for rows in shown_lists(app, kind):
        for number in range(len(rows.rows)):
            area = rows.visualRect(rows.model().index(number))
            if rows.viewport().rect().contains(area.center()):
                counts.append(strokes(rows.viewport(), area))
    assert min(counts) >= 5


@pytest.mark.parametrize(("kind", "expected"), LISTS.items())
def test_a_screen_reader_gets_every_row(kind, expected, app):
    spoken = []
    for rows in shown_lists(app, kind):
        table = QAccessible.queryAccessibleInterface(rows)
        assert table.text(QAccessible.Text.Name)
        children = [table.child(number) for number in range(table.childCount())]
        cells = [child for child in children if child.role() == QAccessible.Role.Cell]
        assert len(cells) == len(rows.rows)
        spoken += [cell.text(QAccessible.Text.Name) for cell in cells]
    assert all(spoken)
    assert expected in "\n".join(spoken)


def test_a_screen_reader_gets_the_page(screen_reader, app):
    app.open_item("moor_boat")
    assert "Ties a boat" in app.text
    page = QAccessible.queryAccessibleInterface(app.view)
    assert page.text(QAccessible.Text.Name)
    assert "Ties a boat to the quay." in page.text(QAccessible.Text.Description)


def test_a_screen_reader_gets_a_page_that_was_slow_to_make(qtbot, screen_reader):
    view, go_on = DocumentView("Page"), threading.Event()
    qtbot.addWidget(view)

    def page():
        go_on.wait(30)
        yield Line([Span("At last")])

    view.show_page(page, key=1)
    go_on.set()
    qtbot.waitUntil(lambda: view.settled)
    assert view.accessibleDescription() == "At last"
