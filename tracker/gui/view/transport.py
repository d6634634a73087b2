"""The bar under the picture while a file or a replay is on show."""

from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QHBoxLayout, QMenu, QSlider, QStyle, QWidget

from tracker.gui.commands import Commands
from tracker.gui.controls import action, clock, label, tool_button
from tracker.gui.engine import Engine
from tracker.gui.player import Player
from tracker.gui.theme import DARK, MARKED_EVENTS, Theme
from tracker.sources.playback import Playback

HANDLE_WIDTH = 12


class Timeline(QSlider):
    """A slider over frames that shows markers and mode changes, and jumps to a click."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName("Position")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setPageStep(30)
        self.setFixedHeight(28)
        self.marks: list[tuple[int, str]] = []
        """Frame and kind."""
        self.theme: Theme = DARK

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
        self._engine = engine
        self._marked: Player | None = None
        self.timeline = Timeline()
        self.timeline.valueChanged.connect(self._seek)
        self.position = label(style="hint")
        self.position.setAccessibleName("Time")
        self.position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

        playing = commands.playing
        order = (playing.marker_back, playing.back, playing.play, playing.forward)
        steps = [tool_button(each, text=False) for each in (*order, playing.marker_forward)]
        again, self._loop = tool_button(commands.sources.track_again), tool_button(playing.loop)
        export = tool_button(action(self, "Export", lambda: None), "dropdown")
        formats = QMenu(self)
        formats.addActions([commands.exporting.csv, commands.exporting.video])
        export.setMenu(formats)
        export.setPopupMode(export.ToolButtonPopupMode.InstantPopup)
        self._replay_only = [*steps[:2], *steps[3:], again, export]
        row = QHBoxLayout(self)
        row.setContentsMargins(6, 3, 6, 0)
        row.setSpacing(2)
        for button in steps:
            row.addWidget(button)
        row.addSpacing(6)
        row.addWidget(self.timeline, 1)
        row.addWidget(self.position)
        row.addSpacing(10)
        for button in (self._loop, again, export):
            row.addWidget(button)
        self.hide()

    def refresh(self) -> None:
        feed, player, result = self._engine.feed, self._engine.player, self._engine.latest
        self.setVisible(player is not None or (isinstance(feed, Playback) and feed.kind != "demo"))
        if player is None:
            self._marked = None
            self.timeline.marks = []
        if self.isHidden():
            return
        for button in self._replay_only:
            button.setVisible(player is not None)
        self._loop.setVisible(player is None)
        self.timeline.setEnabled(player is not None)
        if result is None:
            self._show(0, 0, "")
        elif player is not None:
            self._show_replay(player)
        elif isinstance(feed, Playback):
            count = feed.frame_count or 1
            last = count - 1 if feed.finished else result.frame.index % count
            self._show(last, count - 1, clock(result.frame.timestamp_s))

    def _show_replay(self, player: Player) -> None:
        if player is not self._marked:
            self._marked = player
            marked = (event for event in player.events if event.kind in MARKED_EVENTS)
            self.timeline.marks = [(player.index_of(e.timestamp_s), e.kind) for e in marked]
        times_s, index = player.timestamps_s, player.index
        now, end = (clock(times_s[i] - times_s[0], 2) for i in (index, -1))
        self._show(index, len(times_s) - 1, f"{now} / {end}")

    def _show(self, index: int, last: int, text: str) -> None:
        self.timeline.blockSignals(True)
        self.timeline.setMaximum(last)
        self.timeline.setValue(index)
        self.timeline.blockSignals(False)
        # A width that follows the digits would shake the slider.
        self.position.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * len(text)))
        self.position.setText(text)

    def _seek(self, index: int) -> None:
        if (player := self._engine.player) is not None:
            player.seek(index)
