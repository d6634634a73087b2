"""The central widget: messages, the picture with its labels, and the replay bar."""

import time

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from tracker.gui.commands import Commands
from tracker.gui.context import Context
from tracker.gui.inspector import Inspector
from tracker.gui.view.comparison import Scoreboard
from tracker.gui.view.notice import Notice
from tracker.gui.view.picture import Badge, Picture
from tracker.gui.view.transport import Transport
from tracker.results.result import Result

DEMO, WARNING, MARKER = "#e62f6fd0", "#e6a85b00", "#e68e2fb0"
MARKER_SHOWN_S = 1.2
EXPOSURE_ADVICE = {
    "dark": "Too dark: add light on the face",
    "bright": "Blown out: lower the light or the exposure",
}


class Stage(QWidget):
    def __init__(self, context: Context, commands: Commands, inspector: Inspector) -> None:
        super().__init__()
        self._engine, self._commands, self._inspector = context.engine, commands, inspector
        self._scoreboard = Scoreboard(context.engine)
        self._result: Result | None = None
        self.picture = Picture(context.preferences)
        self.picture.mode_clicked.connect(commands.modes.choose)
        self.notice = Notice()
        self.notice.retry.clicked.connect(lambda: commands.sources.reopen())
        self.transport = Transport(context.engine, commands)
        QGridLayout(self.picture).addWidget(self.notice, 0, 0, Qt.AlignmentFlag.AlignCenter)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(context.banner)
        column.addWidget(self.picture, 1)
        column.addWidget(self.transport)

    def show_frame(self) -> None:
        """Paint now, ahead of the panels and whatever else is waiting."""
        if self._take_latest():
            self.picture.repaint()

    def refresh(self) -> None:
        engine = self._engine
        can_retry = bool(engine.problem and engine.pipeline)
        self.notice.show_status(engine.status, can_retry=can_retry)
        self.transport.refresh()
        if self._take_latest():
            self.picture.update()

    def _take_latest(self) -> bool:
        """Whether the picture has changed."""
        picture, result = self.picture, self._engine.latest
        dimmed = self._engine.status.state != "running"
        badges = [] if result is None or dimmed else self._badges(result)
        if result is self._result and (badges, dimmed) == (picture.badges, picture.dimmed):
            return False
        if result is None:
            picture.set_frame(None)
        elif result is not self._result:
            picture.set_frame(result.frame.image, self._scoreboard.tiles(result))
        self._result, picture.badges, picture.dimmed = result, badges, dimmed
        return True

    def _badges(self, result: Result) -> list[Badge]:
        engine, badges = self._engine, []
        if engine.source is not None and engine.source.kind == "demo":
            badges.append(Badge("DEMO · an animated portrait, not a camera", DEMO))
        if (player := engine.player) is not None:
            video = "" if player.has_video else " · recorded without video"
            badges.append(Badge(f"REPLAY · {engine.title_of(result.mode)}{video}"))
            now_s = result.frame.timestamp_s
            badges += [
                Badge(event.label[:80], MARKER)
                for event in player.markers_between(now_s - MARKER_SHOWN_S, now_s)[-3:]
            ]
        text, set_s = self._commands.recording.last_marker
        if time.perf_counter() - set_s < MARKER_SHOWN_S:
            badges.append(Badge(text, MARKER))
        if not result.faces and not result.comparisons:
            badges.append(Badge("No face"))
        if advice := EXPOSURE_ADVICE.get(self._inspector.exposure):
            badges.append(Badge(advice, WARNING))
        return badges
