"""The central widget: messages, the canvas, its caption, and the replay bar."""

import time

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from tracker.gui.commands import Commands
from tracker.gui.context import Context
from tracker.gui.controls import label
from tracker.gui.inspector import Inspector
from tracker.gui.messages import Notice, PromptCard
from tracker.gui.view.canvas import IN_USE, Badge, Canvas
from tracker.gui.view.panes import Panes
from tracker.gui.view.transport import Transport
from tracker.results.result import Result

DEMO, WARNING, MARKER = "#e62f6fd0", "#e6a85b00", "#e68e2fb0"
MARKER_SHOWN_S = 1.2
COMPARING = (
    "Each mode's own picture, with its fit. Pink is the fit of the mode in use; “apart” is the "
    "mean distance between their points. Try Mode > Harsh light."
)
EXPOSURE_ADVICE = {
    "dark": "Too dark: add light on the face",
    "bright": "Blown out: lower the light or the exposure",
}


class CentralWidget(QWidget):
    def __init__(self, context: Context, commands: Commands, inspector: Inspector) -> None:
        super().__init__()
        self._engine, self._commands, self._inspector = context.engine, commands, inspector
        self._panes = Panes(context.engine)
        self._result: Result | None = None
        self._private = context.preferences.private
        self.canvas = Canvas(context.preferences, commands.sending.sent_face)
        self.canvas.point_clicked.connect(commands.selection.click)
        self.canvas.mode_clicked.connect(commands.modes.choose)
        self.caption = label(COMPARING, "caption", wrap=True)
        self.notice = Notice()
        self.notice.retry.clicked.connect(lambda: commands.sources.reopen())
        self.transport = Transport(context.engine, commands)
        self.card = PromptCard()
        self.card.skip.clicked.connect(lambda: commands.calibration.skip())
        self.card.cancel.clicked.connect(lambda: commands.cancel_prompts())
        over, align = QGridLayout(self.canvas), Qt.AlignmentFlag
        over.addWidget(self.notice, 0, 0, align.AlignCenter)
        over.addWidget(self.card, 0, 0, align.AlignHCenter | align.AlignBottom)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(context.banner)
        column.addWidget(self.canvas, 1)
        column.addWidget(self.caption)
        column.addWidget(self.transport)

    def show_frame(self) -> None:
        """Paint now, ahead of the panels and whatever else is waiting."""
        if self._take_latest():
            self.canvas.repaint()

    def refresh(self) -> None:
        engine = self._engine
        can_retry = bool(engine.problem and engine.pipeline)
        self.notice.show_status(engine.status, can_retry=can_retry)
        self.card.show_prompt(self._commands.calibration.prompt or self._commands.neutral.prompt)
        self.transport.refresh()
        if self._take_latest():
            self.canvas.update()
        self.caption.setVisible(len(self.canvas.panes) > 1)

    def _take_latest(self) -> bool:
        """Whether the picture has changed."""
        canvas, result = self.canvas, self._engine.latest
        dimmed = self._engine.status.state != "running"
        badges = [] if result is None or dimmed else self._badges(result)
        if result is self._result and (badges, dimmed) == (canvas.badges, canvas.dimmed):
            return False
        if result is not self._result:
            canvas.panes = [] if result is None else self._panes.of(result)
        canvas.chosen_id = self._commands.selection.chosen_id
        self._result, canvas.badges, canvas.dimmed = result, badges, dimmed
        return True

    def _badges(self, result: Result) -> list[Badge]:
        engine, badges = self._engine, []
        if engine.source is not None and engine.source.kind == "demo":
            badges.append(Badge("DEMO · an animated portrait, not a camera", DEMO))
        if (recorded := engine.recorded) is not None:
            video = " · recorded without video" if recorded.left_out[result.frame.index] else ""
            badges.append(Badge(f"REPLAY · {engine.title_of(result.mode)}{video}"))
            now_s = result.frame.timestamp_s
            badges += [
                Badge(event.label[:80], MARKER)
                for event in recorded.markers_between(now_s - MARKER_SHOWN_S, now_s)[-3:]
            ]
        if light := self._commands.lighting.title_at(result.frame.timestamp_s):
            badges.append(Badge(f"HARSH LIGHT · {light}", WARNING))
        if result.faces and result.faces[0].neutral is not None:
            counts = "Pose counts" if result.faces[0].rest is None else "Pose and expression count"
            badges.append(Badge(f"{counts} from neutral"))
        if (chosen_id := self._commands.selection.chosen_id) is not None:
            is_seen = any(face.id == chosen_id for face in result.faces)
            doing = "Following" if is_seen else "Waiting for"
            badges.append(Badge(f"{doing} the chosen face · Shift+K undoes", IN_USE))
        if self._private.value:
            badges.append(Badge("PRIVACY VIEW"))
        if engine.source is not None and engine.source.paused:
            badges.append(Badge("PAUSED · Space plays"))
        text, set_s = self._commands.recording.last_marker
        if time.perf_counter() - set_s < MARKER_SHOWN_S:
            badges.append(Badge(text, MARKER))
        if not result.faces and not result.comparisons:
            badges.append(Badge("No face"))
        if advice := EXPOSURE_ADVICE.get(self._inspector.exposure):
            badges.append(Badge(advice, WARNING))
        return badges
