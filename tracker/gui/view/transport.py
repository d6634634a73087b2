"""The bar under the picture while a file or a replay is on show."""

import re

from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QHBoxLayout, QMenu, QSlider, QStyle, QWidget

from tracker.gui.commands import Commands
from tracker.gui.controls import clock, label, menu_button, tool_button
from tracker.gui.engine import Engine
from tracker.gui.replay_data import ReplayData
from tracker.gui.theme import DARK, MARKED_EVENTS, Theme

HANDLE_WIDTH = 12


class Timeline(QSlider):
    """A slider over frames that shows markers and mode changes, and jumps to a click."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName("Position")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setPageStep(30)
        self.setFixedHeight(28)
        self.setMinimumWidth(60)
        self.marks: list[tuple[int, str]] = []
        """Frame and kind."""
        self.theme: Theme = DARK

    def show_position(self, position: int, frame_count: int) -> None:
        self.blockSignals(True)
        self.setMaximum(frame_count - 1)
        self.setValue(position)
        self.blockSignals(False)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and event.buttons() & Qt.MouseButton.LeftButton:
            x = round(event.position().x() - HANDLE_WIDTH / 2)
            span = self.width() - HANDLE_WIDTH
            self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), x, span))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            span = (self.width() - HANDLE_WIDTH) / max(self.maximum(), 1)
            for index, kind in self.marks:
                x = round(HANDLE_WIDTH / 2 + index * span)
                painter.setPen(QPen(QColor(self.theme.colour_of_event(kind)), 2))
                painter.drawLine(QPointF(x, 2), QPointF(x, 8))


class Transport(QWidget):
    def __init__(self, engine: Engine, commands: Commands) -> None:
        super().__init__()
        self._engine, self._playback = engine, commands.playback
        self._marked: object = None
        self.timeline = Timeline()
        self.timeline.valueChanged.connect(commands.playback.seek)
        self.position = label(style="hint")
        self.position.setAccessibleName("Time")
        self.position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

        playback, jobs, exporting = commands.playback, commands.jobs, commands.exporting
        order = (playback.marker_back, playback.back, playback.play, playback.forward)
        steps = [tool_button(each, text=False) for each in (*order, playback.marker_forward)]
        formats = QMenu("Export", self)
        formats.addActions([exporting.csv, exporting.video, exporting.trials])
        menus = [menu_button("Track again", jobs.again_menu), menu_button("Export", formats)]
        self._again = menus[0]
        correct = tool_button(commands.correcting.toggle, "filled")
        self._file_only = [tool_button(playback.loop, text=False), tool_button(jobs.whole_file)]
        self._file_only[1].setObjectName("filled")
        self._replay_only = [steps[0], steps[-1], correct, *menus]
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 3, 6, 0)
        row.setSpacing(2)
        for button in steps:
            row.addWidget(button)
        row.addWidget(self.timeline, 1)
        row.addWidget(self.position)
        row.addSpacing(6)
        for button in (*self._file_only, correct, *menus):
            row.addWidget(button)
        self.hide()

    def refresh(self) -> None:
        engine, source = self._engine, self._engine.source
        # Hiding comes first: all at once, the buttons would push the panels aside.
        for button in self._replay_only if engine.is_tracking else self._file_only:
            button.hide()
        for button in self._file_only if engine.is_tracking else self._replay_only:
            button.show()
        self.setVisible(self._playback.has_timeline)
        if source is None or self.isHidden():
            return
        self._again.setEnabled(bool((menu := self._again.menu()) and menu.isEnabled()))
        self.timeline.setEnabled(self._playback.can_seek)
        recorded = engine.recorded
        if (events := recorded and recorded.events) is not self._marked:
            self._marked = events
            self.timeline.marks = [] if recorded is None else _marks(recorded)
            self.timeline.update()
        position = source.position
        text = clock(source.position_s, 2)
        if recorded is not None:
            times_s = recorded.timestamps_s
            position = min(position, len(times_s) - 1)
            text = " / ".join(clock(times_s[i] - times_s[0], 2) for i in (position, -1))
        self.timeline.show_position(position, source.frame_count or position + 1)
        # A width that follows the digits would shake the slider.
        self.position.setFixedWidth(
            self.fontMetrics().horizontalAdvance(re.sub(r"\d", "0", text)) + 6
        )
        self.position.setText(text)


def _marks(recorded: ReplayData) -> list[tuple[int, str]]:
    marked = (event for event in recorded.events if event.kind in MARKED_EVENTS)
    return [(recorded.index_of(event.timestamp_s), event.kind) for event in marked]
