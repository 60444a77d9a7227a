"""A page with a bar of controls above its document."""

from PySide6.QtWidgets import QLayout, QWidget

from inspector.render import parts
from inspector.render.document import Style
from inspector.ui.document.scroller import MARGIN
from inspector.ui.document.view import DocumentView
from inspector.ui.kit import widgets
from inspector.ui.pages.context import PageContext, PageWidget


class PageWithToolbar(PageWidget):
    def __init__(self, title: str, context: PageContext) -> None:
        super().__init__(context)
        self.worker = context.server_list.worker
        self.view = DocumentView(title, top_margin=8)
        self.view.activated.connect(context.perform)
        self.setFocusProxy(self.view)
        self._title = widgets.Label(title, Style.TITLE | Style.STRONG)
        self.subtitle = widgets.Shrinking(parts.DETAIL)

    def lay_out(
        self, controls: list[QWidget], second_row: QLayout | None = None, body: QWidget | None = None
    ) -> None:
        top = widgets.row(self._title, self.subtitle, *controls)
        top.setStretchFactor(self.subtitle, 1)
        head = widgets.column(top, *filter(None, [second_row]), spacing=10, margins=(MARGIN, 20, MARGIN, 8))
        layout = widgets.column(head, body or self.view, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
