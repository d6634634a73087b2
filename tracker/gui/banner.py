"""A strip above the picture for messages. It never blocks tracking or takes the keyboard."""

from collections.abc import Callable

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QApplication, QFrame, QHBoxLayout, QPushButton, QSizePolicy

from tracker.gui.controls import action, label, sentence, tool_button

NOTE_MS = 12_000
LONGEST_MESSAGE = 600
Offer = tuple[str, Callable[[], object]]


class Banner(QFrame):
    """An error stays until it is dismissed, and no note replaces it. A note goes by itself."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setAccessibleName("Message")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.button = QPushButton("Open")
        self.button.clicked.connect(self._accept)
        self._label = label(wrap=True)
        self._label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._offer: Offer | None = None
        self._expiry = QTimer(self)
        self._expiry.setSingleShot(True)
        self._expiry.timeout.connect(self.hide)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 4, 6, 4)
        row.addWidget(self._label, 1)
        row.addWidget(self.button)
        dismiss = action(self, "Dismiss", self.hide, tip="Dismiss (Esc)", glyph="close")
        row.addWidget(tool_button(dismiss, text=False))
        self.hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self._label.text()

    @property
    def shows_error(self) -> bool:
        return not self.isHidden() and bool(self.property("error"))

    def note(self, message: str, offer: Offer | None = None, *, stays: bool = False) -> None:
        if not self.shows_error:
            self._show(message, offer, error=False)
            if not stays:
                self._expiry.start(NOTE_MS)

    def error(self, message: str) -> None:
        self._show(message, None, error=True)
        QApplication.alert(self.window())

    def _show(self, message: str, offer: Offer | None, *, error: bool) -> None:
        self._label.setText(sentence(message[:LONGEST_MESSAGE]))
        self.setAccessibleDescription(self._label.text())
        self._expiry.stop()
        self._offer = offer
        if offer is not None:
            self.button.setText(offer[0])
        self.button.setVisible(offer is not None)
        self.setProperty("error", error)
        self.setStyleSheet("/* Setting a sheet makes Qt match the property again. */")
        self.show()

    def _accept(self) -> None:
        self.hide()
        if self._offer is not None:
            self._offer[1]()
