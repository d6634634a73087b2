"""A card over the picture that says why there is none."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QProgressBar, QPushButton, QVBoxLayout

from tracker.gui.controls import label, sentence
from tracker.sources.source import Status

WIDTH = 380
MARGIN = 22


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.setAccessibleName("State of the source")
        self.setFixedWidth(WIDTH)
        self.retry = QPushButton("Try again")
        self._label = label(wrap=True)
        self._label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._busy = QProgressBar()
        self._busy.setAccessibleName("Working")
        self._busy.setRange(0, 0)
        column = QVBoxLayout(self)
        column.setContentsMargins(MARGIN, MARGIN, MARGIN, MARGIN)
        column.setSpacing(14)
        column.addWidget(self._label)
        column.addWidget(self._busy)
        column.addWidget(self.retry, alignment=Qt.AlignmentFlag.AlignCenter)

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self._label.text()

    def show_status(self, status: Status, *, can_retry: bool) -> None:
        self._label.setText(sentence(status.message))
        self._label.setMinimumHeight(self._label.heightForWidth(WIDTH - 2 * MARGIN))
        self._busy.setVisible(status.state == "opening")
        self.retry.setVisible(can_retry)
        self.setVisible(status.state != "running")
