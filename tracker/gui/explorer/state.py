"""What is being explored: the data, the person, the cursor and the selected range."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.gui.replay_data import Episodes, ReplayData, episode_spans
from tracker.results.result import Event
from tracker.results.scheme import Scheme
from tracker.sessions import Session
from tracker.sessions.edits import edits_of

type Span = tuple[float, float]
ZOOM_STEP = 2.0
TRIALS, MARKERS = "trials", "markers"


class Lane(NamedTuple):
    spans_s: np.ndarray
    """(N, 2) starts and ends, sorted by start."""
    labels: Sequence[str] = ()


class PlotData(NamedTuple):
    """All times are the source's timestamps. They are shown as counted from `origin_s`."""

    times_s: np.ndarray
    origin_s: float
    column: Callable[[str], np.ndarray]
    """One value for each of `times_s`."""
    scheme: Scheme
    events: Sequence[Event]
    lanes: Mapping[str, Lane]


class Exploration(QObject):
    data_changed = pyqtSignal()
    cursor_moved = pyqtSignal()
    selection_changed = pyqtSignal()
    zoom_requested = pyqtSignal(float)
    """The factor by which the visible span shrinks. 0 shows the selection, or else everything."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window)
        self._context = context
        self._engine = engine = context.engine
        self._analysed: Session | None = None
        self._episodes: Episodes = {}
        self.data: PlotData | None = None
        self.recorded: ReplayData | None = None
        self.face_id = 0
        self.cursor = 0
        """An index into the data's times."""
        self.selection: Span | None = None
        """The times of its first and last frame."""
        window = context.window
        self.pause = action(
            window, "&Pause the plots", self._pause, "Shift+Space", "Pause, zoom and read", "pause"
        )
        self.pause.setCheckable(True)
        self.zooms = [
            action(window, "Zoom &in", lambda: self.zoom_requested.emit(ZOOM_STEP), "+"),
            action(window, "Zoom &out", lambda: self.zoom_requested.emit(1 / ZOOM_STEP), "-"),
            action(window, "&Zoom to the range, or all", lambda: self.zoom_requested.emit(0), "0"),
        ]
        self.zooms[0].setShortcuts(["+", "="])  # type: ignore[list-item]
        self.jumps = [
            action(window, "&Next episode", lambda: self._jump(1), "J"),
            action(window, "Pre&vious episode", lambda: self._jump(-1), "Shift+J"),
        ]
        self.range_ends = [
            action(window, "&Start the range here", lambda: self._move_end(0), "["),
            action(window, "&End the range here", lambda: self._move_end(1), "]"),
            action(window, "&Clear the range", lambda: self.select(None), "Backspace"),
        ]
        engine.source_changed.connect(self._reset)
        context.preferences.plotted.changed.connect(lambda _: self.reload())
        engine.advanced.connect(self._follow_replay)

    @property
    def cursor_s(self) -> float:
        return 0.0 if self.data is None else float(self.data.times_s[self.cursor])

    @property
    def is_paused(self) -> bool:
        source = self._engine.source
        return self.recorded is None or source is None or source.paused

    def index_near(self, time_s: float) -> int:
        assert self.data is not None
        times_s = self.data.times_s
        after = min(int(times_s.searchsorted(time_s)), len(times_s) - 1)
        return after - int(after > 0 and time_s - times_s[after - 1] < times_s[after] - time_s)

    def go_to(self, index: int) -> None:
        """In a replay the picture follows, and pauses there."""
        if self.data is not None:
            self.cursor = min(max(index, 0), len(self.data.times_s) - 1)
            if self.recorded is not None and (source := self._engine.source) is not None:
                source.step(self.cursor - source.position)
            self.cursor_moved.emit()

    def select(self, span_s: Span | None) -> None:
        """Its ends snap to frames."""
        if span_s is not None and self.data is not None:
            first, last = self.data.times_s[sorted(map(self.index_near, span_s))].tolist()
            span_s = first, last
        self.selection = span_s
        self.selection_changed.emit()

    def show_person(self, face_id: int) -> None:
        self.face_id = face_id
        self.reload()

    def reload(self) -> None:
        """After the person, the edits or the choice of plots have changed."""
        if (recorded := self.recorded) is None:
            self.data_changed.emit()
            return
        if (session := recorded.session) is not self._analysed:
            self._analysed, context = session, self._context
            show = partial(self._show_episodes, session)
            context.tasks.run(partial(episode_spans, session), show, context.banner.error)
        lanes = {
            kind.replace("_", " "): Lane(spans_s)
            for kind, spans_s in self._episodes.get(self.face_id, {}).items()
            if not kind.startswith("AU") or f"{kind}_r" in self._context.preferences.plotted.value
        }
        if trials := edits_of(recorded.session).trials:
            spans_s = np.array([trial[:2] for trial in trials])
            lanes[TRIALS] = Lane(spans_s, [trial.label for trial in trials])
        times_s, column = recorded.timestamps_s, recorded.columns_of(self.face_id)
        scheme = recorded.session.header.scheme
        self.data = PlotData(times_s, float(times_s[0]), column, scheme, recorded.events, lanes)
        self.data_changed.emit()

    def refresh(self) -> None:
        self.pause.setEnabled(self._engine.is_tracking and self._engine.latest is not None)
        for zoom in self.zooms:
            zoom.setEnabled(self.data is not None)
        for command in (*self.jumps, *self.range_ends):
            command.setEnabled(self.recorded is not None)

    def _show_episodes(self, session: Session, episodes: Episodes) -> None:
        if session is self._analysed:
            self._episodes = episodes
            self.reload()

    def _reset(self) -> None:
        self._analysed, self._episodes = None, {}
        self.data, self.recorded, self.cursor = None, None, 0
        self.pause.setChecked(False)
        self.select(None)
        self.data_changed.emit()

    def _follow_replay(self) -> None:
        recorded, source = self._engine.recorded, self._engine.source
        if recorded is None or source is None:
            return
        self.cursor = min(source.position, len(recorded.timestamps_s) - 1)
        if recorded is not self.recorded:
            self.recorded = recorded
            self.show_person(max(recorded.people, key=recorded.people.__getitem__, default=0))
            self.refresh()
        self.cursor_moved.emit()

    def _pause(self) -> None:
        """On a copy of the history, so tracking, recording and streams go on."""
        pipeline, result, self.data = self._engine.pipeline, self._engine.latest, None
        if self.pause.isChecked() and pipeline is not None and result is not None:
            columns, events = pipeline.history.traces()
            if len(times_s := columns["timestamp"]):
                self.cursor = len(times_s) - 1
                self.data = PlotData(times_s, 0, columns.__getitem__, result.scheme, events, {})
        self.pause.setChecked(self.data is not None)
        self.data_changed.emit()
        self.refresh()

    def _jump(self, direction: int) -> None:
        if self.data is not None:
            starts_s = np.concatenate(
                [[], *(each.spans_s[:, 0] for each in self.data.lanes.values())]
            )
            steps = self.data.times_s.searchsorted(starts_s - 1e-4) - self.cursor
            if len(ahead := direction * steps[direction * steps > 0]):
                self.go_to(self.cursor + direction * int(ahead.min()))

    def _move_end(self, end: int) -> None:
        """The other end stays, unless it would then be on the wrong side."""
        if self.data is not None:
            whole = float(self.data.times_s[0]), float(self.data.times_s[-1])
            ends = list(self.selection or whole)
            ends[end] = self.cursor_s
            if ends[0] > ends[1]:
                ends[1 - end] = whole[1 - end]
            self.select((ends[0], ends[1]))
