"""The manual, read from the pages that are installed with the program."""

import re

from PyQt6.QtCore import QSize, Qt, QUrl
from PyQt6.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument
from PyQt6.QtWidgets import QDialog, QHBoxLayout, QListWidget, QTextBrowser, QWidget

from tracker.resources import DOCS

FIRST_PAGE = "1-track-yourself.md"
MAX_IMAGE_WIDTH = 540


class Page(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Page of the manual")
        self.setOpenLinks(False)
        self.anchorClicked.connect(self.follow)

    def follow(self, link: QUrl) -> None:
        url = self.source().resolved(link)
        if not url.isLocalFile():
            QDesktopServices.openUrl(url)
        elif url.path().endswith(".md"):
            page = url.adjusted(QUrl.UrlFormattingOption.RemoveFragment)
            self.setSource(page, QTextDocument.ResourceType.MarkdownResource)
            self._scroll_to(url.fragment())

    def loadResource(self, type: int, name: QUrl) -> object:
        if type != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(type, name)
        image = QImage(self.source().resolved(name).toLocalFile())
        image.setDevicePixelRatio(max(image.width() / MAX_IMAGE_WIDTH, 1))
        return image

    def _scroll_to(self, fragment: str) -> None:
        """Qt gives Markdown's headings no anchors, so they are named here as GitHub does."""
        block = self.textCursor().document().begin()  # type: ignore[union-attr]
        while fragment and block.isValid():
            name = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and name == fragment:
                self.moveCursor(QTextCursor.MoveOperation.End)  # Going up puts it at the top.
                self.setTextCursor(QTextCursor(block))
                return
            block = block.next()


class Manual(QDialog):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("aamtrack manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(window.size().boundedTo(QSize(980, 900)))
        paths = sorted(DOCS.glob("*.md"), key=lambda path: (path.name != FIRST_PAGE, path.name))
        self._urls = [QUrl.fromLocalFile(str(path)) for path in paths]
        self.contents, self.page = QListWidget(), Page()
        self.contents.setAccessibleName("Pages of the manual")
        self.contents.setFixedWidth(180)
        self.contents.setWordWrap(True)
        self.contents.setSpacing(3)
        for path in paths:
            self.contents.addItem(path.read_text("utf-8").partition("\n")[0].lstrip("# "))
        self.contents.currentRowChanged.connect(self._open)
        self.page.sourceChanged.connect(self._select)
        self.contents.setCurrentRow(0)
        row = QHBoxLayout(self)
        row.addWidget(self.contents)
        row.addWidget(self.page, 1)

    def _open(self, row: int) -> None:
        if row >= 0 and self._urls[row] != self.page.source():
            self.page.follow(self._urls[row])

    def _select(self, url: QUrl) -> None:
        self.contents.setCurrentRow(self._urls.index(url) if url in self._urls else -1)
