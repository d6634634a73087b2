"""Recording a session, and marking moments in it. None of it waits for the disk."""

import math
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tracker.gui.commands.sessions import Sessions
from tracker.gui.context import Context
from tracker.gui.controls import action, clock
from tracker.gui.tasks import explain
from tracker.gui.theme import set_icon
from tracker.sessions.recorder import Recorder

QUIT_WAIT_S = 60.0


class Recording:
    def __init__(
        self, context: Context, sessions: Sessions, replay: Callable[[Path], object]
    ) -> None:
        self._context, self._engine = context, context.engine
        self._sessions, self._replay = sessions, replay
        self.recorder: Recorder | None = None
        self.saving: list[Recorder] = []
        """Stopped, but not yet all on disk."""
        self.last_marker = ("", -math.inf)
        """Its label, and `time.perf_counter()` when it was set."""
        self.mark_replay: Callable[[str], object] = lambda label: None
        self._request: object | None = None
        """A token for a recording whose folder is still being checked."""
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
        self._engine.source_changed.connect(self.stop)
        context.preferences.record_video.changed.connect(self._sync_video_setting)

    @property
    def is_on(self) -> bool:
        return self.recorder is not None or self._request is not None

    def stop(self) -> None:
        recorder, self.recorder, self._request = self.recorder, None, None
        if recorder is not None and self._engine.pipeline is not None:
            self._engine.pipeline.detach(recorder)
            self.saving.append(recorder)
            report = partial(self._report, recorder)
            self._context.tasks.run(recorder.finished.result, report, report)
        self.refresh()

    def close(self) -> None:
        """Block until the recordings are on disk. The window is hidden by then."""
        self.stop()
        for recorder in self.saving:
            try:
                recorder.finished.result(QUIT_WAIT_S)
            except TimeoutError:
                print(f"{recorder.path} is partial: the disk does not answer", file=sys.stderr)
            except Exception as error:
                print(f"The recording stopped: {explain(error)}", file=sys.stderr)
            if recorder.frame_count:
                self._sessions.remember(recorder.path)
        self.saving.clear()

    def refresh(self) -> None:
        engine = self._engine
        ended = engine.source is not None and engine.source.finished
        if self.recorder and (ended or self.recorder.closed):
            self.stop()
        live = engine.is_tracking and engine.latest is not None and not (ended or engine.problem)
        self.record.setEnabled(live)
        self.record.setChecked(self.is_on)
        self.record.setIconText("Stop" if self.is_on else "Record")
        set_icon(self.record, "stop" if self.is_on else "record")
        for mark in (self.mark, *self._numbered_marks):
            mark.setEnabled(live or engine.recorded is not None)

    def _toggle(self) -> None:
        if self.is_on:
            self.stop()
            return
        self._request = request = object()
        self._context.tasks.run(
            lambda: Recorder(self._sessions.new_folder()),
            partial(self._begin, request),
            self._refuse,
        )
        self.refresh()

    def _begin(self, request: object, recorder: Recorder) -> None:
        if request is self._request and self._engine.pipeline is not None:
            self.recorder, self._request = recorder, None
            self._sync_video_setting(self._context.preferences.record_video.value)
            self._engine.pipeline.attach(recorder)
            self._context.banner.hide()
        else:
            recorder.close()

    def _sync_video_setting(self, video: bool) -> None:
        if self.recorder is not None:
            self.recorder.saves_video = video

    def _refuse(self, message: str) -> None:
        self.stop()
        self._context.banner.error(message)

    def _report(self, recorder: Recorder, failure: str | None) -> None:
        self.saving.remove(recorder)
        banner = self._context.banner
        if recorder.frame_count and (recorder.partial or not failure):
            self._sessions.remember(recorder.path)
        saved = f"{recorder.frame_count} frames ({clock(recorder.duration_s)}) in {recorder.path}"
        if failure:
            banner.error(f"The recording stopped: {failure}")
        elif recorder.frame_count == 0:
            banner.note("No frame arrived, so nothing was saved.")
        elif recorder.lost_pictures:
            lack = f"the disk fell behind, and the video lacks {recorder.lost_pictures} of them"
            banner.error(f"Saved {saved}, but {lack}")
        elif recorder.partial:
            banner.error(f"The source was cut short. Saved {saved}")
        else:
            banner.note(f"Saved {saved}", ("Replay", partial(self._replay, recorder.path)))

    def _mark(self, label: str = "") -> None:
        if self._engine.session is not None:
            self.mark_replay(label)
        elif (pipeline := self._engine.pipeline) is not None:
            number = pipeline.add_marker(label)
            saved = "" if self.recorder else " (not recording)"
            self.last_marker = (label or f"Marker {number}") + saved, time.perf_counter()
