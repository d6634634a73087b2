"""Recording a session, and marking moments in it."""

import math
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path

from tracker.errors import AamtrackError
from tracker.gui.context import Context
from tracker.gui.controls import action, clock
from tracker.gui.icons import set_glyph
from tracker.sessions.files import writing
from tracker.sessions.recorder import Recorder
from tracker.sources.playback import Playback


class Recording:
    def __init__(self, context: Context, replay: Callable[[Path], object]) -> None:
        self._context, self._engine = context, context.engine
        self._replay = replay
        self.recorder: Recorder | None = None
        self.last_session: Path | None = None
        self.last_marker = ("", -math.inf)
        """Its label, and `time.perf_counter()` when it was set."""
        window = context.window
        self.record = action(
            window, "&Record", self._toggle, "R", "Start or stop recording a session", "record"
        )
        self.record.setCheckable(True)
        self.mark = action(window, "Add &marker", self._mark, "M", "Mark this moment", "marker")
        self.mark.setIconText("Marker")
        self._numbered_marks = [
            action(window, f"Key {digit}", partial(self._mark, f"Key {digit}"), str(digit))
            for digit in range(1, 10)
        ]
        window.addActions(self._numbered_marks)
        self._engine.feed_changed.connect(self.stop)
        self._engine.failed.connect(self.refresh)

    def stop(self) -> None:
        recorder, self.recorder = self.recorder, None
        if recorder is None or self._engine.pipeline is None:
            return
        try:
            self._engine.pipeline.stop_recording()
            recorder.close()  # The engine's thread may have begun to; this waits for the end.
        except AamtrackError as error:
            self._context.banner.error(f"The recording stopped: {error}")
        else:
            self._report(recorder)
        self.refresh()

    def refresh(self) -> None:
        engine = self._engine
        ended = isinstance(engine.source, Playback) and engine.source.finished
        if self.recorder and engine.pipeline and (ended or not engine.pipeline.recording):
            self.stop()
        live = engine.source is not None and engine.latest is not None
        live = live and not ended and not engine.problem
        self.record.setEnabled(live)
        self.record.setChecked(self.recorder is not None)
        self.record.setIconText("Stop" if self.recorder else "Record")
        set_glyph(self.record, "stop" if self.recorder else "record")
        for mark in (self.mark, *self._numbered_marks):
            mark.setEnabled(live)

    def _toggle(self) -> None:
        if self.recorder is not None:
            self.stop()
        elif (pipeline := self._engine.pipeline) is not None:
            preferences = self._context.preferences
            try:
                folder = _unused_folder(Path(preferences.sessions_folder.value))
                pipeline.start_recording(folder, video=preferences.record_video.value)
            except AamtrackError as error:
                self._context.banner.error(str(error))
            else:
                self._context.banner.hide()
                self.recorder = pipeline.recording
            self.refresh()

    def _report(self, recorder: Recorder) -> None:
        if recorder.frame_count == 0:
            self._context.banner.note("No frame arrived, so nothing was saved.")
            return
        self.last_session = recorder.path
        length = f"{recorder.frame_count} frames ({clock(recorder.duration_s)})"
        self._context.banner.note(
            f"Saved {length} in {recorder.path}",
            ("Replay", partial(self._replay, recorder.path)),
        )

    def _mark(self, label: str = "") -> None:
        if (pipeline := self._engine.pipeline) is not None:
            number = pipeline.add_marker(label)
            saved = "" if self.recorder else " (not recording)"
            self.last_marker = (label or f"Marker {number}") + saved, time.perf_counter()


def _unused_folder(parent: Path) -> Path:
    stem = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    folders = (parent / (stem if n == 1 else f"{stem}_{n}") for n in count(1))
    with writing(parent):
        return next(folder for folder in folders if not folder.exists())
