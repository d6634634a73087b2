"""Messages that never block tracking: a banner above the picture, and cards over it."""

from collections.abc import Callable
from typing import NamedTuple

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import (
    QApplication,
    QFrame,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
)

from tracker.gui.controls import action, label, sentence, tool_button
from tracker.sources.source import Status

NOTE_MS = 12_000
MAX_MESSAGE_LENGTH = 600
Offer = tuple[str, Callable[[], object]]
CARD_WIDTH, PROMPT_MARGIN = 380, 14
NOTICE_MARGIN = 22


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
        dismiss = action(self, "Dismiss", self.hide, tooltip="Dismiss (Esc)", icon="close")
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
        self._label.setText(sentence(message[:MAX_MESSAGE_LENGTH]))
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


class Prompt(NamedTuple):
    text: str
    detail: str
    progress: float | None = None
    """From 0 to 1, or None once there is nothing left to cancel."""
    can_skip: bool = False
    skip_text: str = "Skip"


class PromptCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setAccessibleName("What to do")
        self.setFixedWidth(CARD_WIDTH)
        self.prompt: Prompt | None = None
        self.skip, self.cancel = QPushButton("Skip"), QPushButton("Cancel")
        self._text, self._detail = label(style="prompt", wrap=True), label(style="hint")
        self._text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._progress = QProgressBar()
        self._progress.setAccessibleName("Time spent")
        self._progress.setTextVisible(False)
        foot = QHBoxLayout()
        foot.addWidget(self._detail, 1)
        for button in (self.skip, self.cancel):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            foot.addWidget(button)
        column = QVBoxLayout(self)
        column.setContentsMargins(*4 * [PROMPT_MARGIN])
        column.addWidget(self._text)
        column.addWidget(self._progress)
        column.addLayout(foot)
        self.hide()

    def show_prompt(self, prompt: Prompt | None) -> None:
        self.prompt = prompt
        if prompt is not None:
            is_over = prompt.progress is None
            self.setAccessibleDescription(prompt.text)
            self._text.setText(prompt.text)
            self._text.setMinimumHeight(0)  # Or it would never shrink.
            self._text.setMinimumHeight(
                self._text.heightForWidth(CARD_WIDTH - 2 * PROMPT_MARGIN - 2)
            )
            self._detail.setText(prompt.detail)
            self._detail.setAlignment(
                Qt.AlignmentFlag.AlignCenter if is_over else Qt.AlignmentFlag.AlignVCenter
            )
            self._progress.setValue(round(100 * (prompt.progress or 0)))
            self._progress.setVisible(not is_over)
            self.cancel.setVisible(not is_over)
            self.skip.setText(prompt.skip_text)
            self.skip.setVisible(prompt.can_skip)
        self.setVisible(prompt is not None)


class Notice(QFrame):
    """Says why there is no picture."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setAccessibleName("State of the source")
        self.setFixedWidth(CARD_WIDTH)
        self.retry = QPushButton("Try again")
        self._label = label(wrap=True)
        self._label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._busy = QProgressBar()
        self._busy.setAccessibleName("Working")
        self._busy.setRange(0, 0)
        column = QVBoxLayout(self)
        column.setContentsMargins(*4 * [NOTICE_MARGIN])
        column.setSpacing(14)
        column.addWidget(self._label)
        column.addWidget(self._busy)
        column.addWidget(self.retry, alignment=Qt.AlignmentFlag.AlignCenter)

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self._label.text()

    def show_status(self, status: Status, *, can_retry: bool) -> None:
        self._label.setText(sentence(status.message))
        self._label.setMinimumHeight(self._label.heightForWidth(CARD_WIDTH - 2 * NOTICE_MARGIN))
        self._busy.setVisible(status.state == "opening")
        self.retry.setVisible(can_retry)
        self.setVisible(status.state != "running")
