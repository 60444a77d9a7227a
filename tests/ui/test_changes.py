"""The Changes page's verdict, filter and controls."""

import json

import pytest
from PySide6.QtWidgets import QApplication, QFileDialog

from inspector.ui.pages.notes import server_badges
from tests.ui.driver import choose, tool


@pytest.fixture
def changed(launch, release):
    app = launch(tickets=release.script)
    app.select("tickets")
    app.open_page("changes")
    release(tool("close", "Deletes a ticket.\U000e0068\U000e0069"))
    app.press("Ctrl+R")
    app.settle()
    return app, app.window.page_column.page("changes")


def test_the_verdict_arrives(changed):
    app, _ = changed
    assert "hidden-tags" in app.text
    assert "Checking…" not in app.text


def test_what_the_filter_leaves_is_shown_copied_and_exported(changed, tmp_path):
    app, page = changed
    choose(page.only, "Breaking")
    app.settle()
    assert ("leaves 1 of 2 changes" in app.text, "Deletes" in app.text) == (True, False)
    choose(page.only, "All")
    page.filter.setText("deletes")
    app.settle()
    assert "leaves 1 of 2 changes" in app.text

    app.click(page.copy_button)
    app.settle()
    assert "<ins>Deletes</ins>" in QApplication.clipboard().text()
    page.export("json")
    dialog = page.findChild(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "out.json"))
    dialog.close()
    app.settle()
    assert [each["item"] for each in json.loads((tmp_path / "out.json").read_bytes())["changes"]] == ["close"]


def test_one_click_compares_with_the_previous_run_from_then_on(changed, release):
    app, page = changed
    for number, name in enumerate(("first", "second")):
        release(
            tool("close", "Deletes a ticket.\U000e0068\U000e0069"),
            *map(tool, ("first", "second")[: number + 1]),
        )
        app.press("Ctrl+R")
        app.settle()
        if not number:
            app.click(page.previous_button)
            app.settle()
        assert app.text.startswith("1 added\n")
        assert name in app.text
    app.click(page.previous_button)
    app.settle()
    assert "2 added · 1 removed · 1 changed" in app.text


def test_mark_as_reviewed_can_be_undone(changed):
    app, page = changed
    assert not page.undo_button.isVisible()
    app.click(page.review_button)
    app.settle()
    assert "No changes" in app.text
    app.click(page.undo_button)
    app.settle()
    assert "1 removed · 1 changed" in app.text
    assert (page.undo_button.isVisible(), page.review_button.isEnabled()) == (False, True)


def test_a_filter_ends_with_its_review(changed, release):
    app, page = changed
    page.filter.setText("merge")
    choose(page.only, "Breaking")
    app.press("Ctrl+R")
    app.settle()
    assert "leaves 1 of 2 changes" in app.text
    app.click(page.review_button)
    app.settle()
    release(tool("close", "Shreds a ticket."))
    app.press("Ctrl+R")
    app.settle()
    assert ("Shreds" in app.text, "filter" in app.text) == (True, False)


def test_a_filter_stays_with_its_server(changed, release):
    app, page = changed
    page.filter.setText("merge")
    app.write_servers(tickets=release.script, other="")
    app.until(lambda: app.server_list.named("other"))
    app.select("other", wait=False)
    app.open_page("changes")
    assert page.filter.text() == ""
    app.settle()


def test_a_cleared_history_says_so_and_stays_empty_through_a_rename(changed, release):
    app, page = changed
    app.window.history.clear(app.window.server)
    app.settle()
    assert ("Nothing is stored" in app.text, page.previous_button.isEnabled()) == (True, False)
    app.write_servers(issues=release.script)
    app.until(lambda: app.server_list.named("issues"))
    app.settle()
    assert app.window.history.store.versions("issues") == []
    app.press("Ctrl+R")
    app.settle()
    assert len(app.window.history.store.versions("issues")) == 1


def test_a_list_that_a_command_stored_meanwhile_is_told_of(changed, release, m2h):
    app, page = changed
    release(tool("third"))
    assert m2h("list").returncode == 0
    app.click(page.review_button)
    app.settle()
    assert "changed" in [badge.text for badge in server_badges(app.window.server)]
    assert "A newer list was stored" in app.text
    assert page.new.currentText().startswith("Shown list")
    app.click_text("Refresh")
    app.settle()
    assert ("third" in app.text, "A newer list" in app.text) == (True, False)
