"""The central widget: messages, the canvas, the replay bar, and the wide plots under them."""

import time

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QGridLayout, QScrollArea, QSplitter, QVBoxLayout, QWidget

from tracker.gui.commands import Commands
from tracker.gui.context import Context
from tracker.gui.controls import label
from tracker.gui.explorer.wide_plots import WidePlots
from tracker.gui.inspector import Inspector
from tracker.gui.messages import Notice, PromptCard
from tracker.gui.view.canvas import IN_USE, Badge, Canvas
from tracker.gui.view.corrector import Corrector
from tracker.gui.view.panes import Panes
from tracker.gui.view.transport import Transport
from tracker.results.result import Result

DEMO, WARNING, MARKER = "#e62f6fd0", "#e6a85b00", "#e68e2fb0"
OWN = "#e617784a"
MARKER_SHOWN_S = 1.2
CURSOR_PERIOD_MS = 60
COMPARING = (
    "Each mode's own picture, with its fit. Pink is the fit of the mode in use; “apart” is the "
    "mean distance between their points. Try Mode > Harsh light."
)
EXPOSURE_ADVICE = {
    "dark": "Too dark: add light on the face",
    "bright": "Blown out: lower the light or the exposure",
}


class CentralWidget(QSplitter):
    def __init__(self, context: Context, commands: Commands, inspector: Inspector) -> None:
        super().__init__(Qt.Orientation.Vertical)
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
        self.card.skip.clicked.connect(lambda: commands.skip_prompt())
        self.card.cancel.clicked.connect(lambda: commands.cancel_prompts())
        over, align = QGridLayout(self.canvas), Qt.AlignmentFlag
        over.addWidget(self.notice, 0, 0, align.AlignCenter)
        over.addWidget(self.card, 0, 0, align.AlignHCenter | align.AlignBottom)
        above = QWidget()
        column = QVBoxLayout(above)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(context.banner)
        column.addWidget(self.canvas, 1)
        self.corrector = Corrector(context, commands.correcting)
        column.addWidget(self.corrector, 1)
        commands.correcting.toggle.toggled.connect(self._show_corrector)
        column.addWidget(self.caption)
        column.addWidget(self.transport)

        self._exploration = state = commands.exploration
        self.plots = WidePlots(state, context.preferences.plotted)
        self._below = QScrollArea()
        self._below.setWidgetResizable(True)
        self._below.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._below.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._below.setWidget(self.plots)
        self.addWidget(above)
        self.addWidget(self._below)
        self.setCollapsible(0, False)
        self._below.hide()
        state.data_changed.connect(self._show_plots)
        state.selection_changed.connect(self.plots.show_selection)
        state.zoom_requested.connect(self.plots.zoom)
        # The picture is painted first, and the cursor follows at most 15 times a second.
        self._cursor_timer = timer = QTimer(self)
        timer.setSingleShot(True)
        timer.timeout.connect(self.plots.show_cursor)
        state.cursor_moved.connect(lambda: timer.isActive() or timer.start(CURSOR_PERIOD_MS))

    def _show_corrector(self, is_on: bool) -> None:
        """It takes the room of the picture and the plots."""
        old, new = (self.canvas, self.corrector) if is_on else (self.corrector, self.canvas)
        old.hide()
        new.show()
        new.setFocus()
        self._show_plots()

    def _show_plots(self) -> None:
        if not self.corrector.isHidden():
            self._below.hide()
            return
        was_hidden, needed_before = self._below.isHidden(), self.plots.minimumHeight()
        self._below.setVisible(self._exploration.data is not None)
        self.plots.rebuild()
        has_grown = self.plots.minimumHeight() > max(needed_before, self._below.height())
        if (was_hidden or has_grown) and self._exploration.data is not None:
            height = min(
                max(self.plots.minimumHeight() + 8, self.height() // 3), self.height() * 5 // 9
            )
            height = height if was_hidden else max(height, self._below.height())
            self.setSizes([self.height() - height, height])
            if was_hidden and self._engine.is_tracking:
                self.plots.setFocus()

    def show_frame(self) -> None:
        """Paint now, ahead of the panels and whatever else is waiting."""
        if self._take_latest():
            self.canvas.repaint()

    def refresh(self) -> None:
        engine = self._engine
        can_retry = bool(engine.problem and engine.pipeline)
        self.notice.show_status(engine.status, can_retry=can_retry)
        self.card.show_prompt(self._commands.prompt)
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
        if result.model is not None and result.model.is_personal:
            rescued = Badge("MY FACE · the general model stands in", WARNING)
            badges.append(rescued if result.rescued else Badge("MY FACE · the papers' AAM", OWN))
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
        if self._exploration.pause.isChecked():
            badges.append(Badge("PLOTS PAUSED · Shift+Space resumes"))
        text, set_s = self._commands.recording.last_marker
        if time.perf_counter() - set_s < MARKER_SHOWN_S:
            badges.append(Badge(text, MARKER))
        if not result.faces and not result.comparisons:
            badges.append(Badge("No face"))
        if advice := EXPOSURE_ADVICE.get(self._inspector.exposure):
            badges.append(Badge(advice, WARNING))
        return badges
