"""A card over the picture that tells the user what to do with their face."""

from typing import NamedTuple

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout

from tracker.gui.controls import label

WIDTH, MARGIN = 380, 14


class Prompt(NamedTuple):
    text: str
    detail: str
    progress: float | None = None
    """From 0 to 1, or None once there is nothing left to cancel."""
    can_skip: bool = False


class PromptCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setAccessibleName("What to do")
        self.setFixedWidth(WIDTH)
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
        column.setContentsMargins(MARGIN, MARGIN, MARGIN, MARGIN)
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
            self._text.setMinimumHeight(self._text.heightForWidth(WIDTH - 2 * MARGIN - 2))
            self._detail.setText(prompt.detail)
            self._detail.setAlignment(
                Qt.AlignmentFlag.AlignCenter if is_over else Qt.AlignmentFlag.AlignVCenter
            )
            self._progress.setValue(round(100 * (prompt.progress or 0)))
            self._progress.setVisible(not is_over)
            self.cancel.setVisible(not is_over)
            self.skip.setVisible(prompt.can_skip)
        self.setVisible(prompt is not None)
