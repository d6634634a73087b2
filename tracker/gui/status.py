"""The status bar: size, speed, delay, dropped frames, tasks, streams and recording time."""

import time
from collections import deque
from statistics import median
from typing import NamedTuple

from PyQt6.QtWidgets import QLabel, QStatusBar

from tracker.gui.commands import Commands
from tracker.gui.controls import clock, label, tool_button
from tracker.gui.engine import Engine
from tracker.results.result import Result

AVERAGED_S = 1.5
# Name: the widest usual text, and the tooltip.
READINGS = {
    "Frames a second": ("000.0 fps", "Frames tracked each second"),
    "Fit time": ("Fit 00.0 ms", "Time to find and fit the faces of one frame"),
    "Delay": ("Delay 00 ms", "From a frame's arrival until it is on screen"),
    "Dropped frames": ("Dropped 00", "Camera frames passed over to keep up with the newest"),
}


class Shown(NamedTuple):
    frame: int
    at_s: float
    fit_ms: float
    delay_ms: float


class StatusBar(QStatusBar):
    def __init__(self, engine: Engine, commands: Commands) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self._engine, self._commands = engine, commands
        self.recent: deque[Shown] = deque(maxlen=256)
        self.picture_size = label()
        self.addWidget(self.picture_size)
        self._tasks = []
        for task in (commands.jobs, commands.exporting, commands.correcting):
            progress, cancel = self._add("Progress", "", ""), tool_button(task.cancel, text=False)
            cancel.setStyleSheet("padding: 0")
            self.addPermanentWidget(cancel)
            self._tasks.append((task, progress, cancel))
        self.sending = self._add("Live streams", "", "Results are being sent to other programs")
        self.sending.setObjectName("sending")
        self.readings = {name: self._add(name, *details) for name, details in READINGS.items()}
        self.recording = self._add("Recording time", "", "Its length, and whether it saves video")
        self.recording.setObjectName("recording")
        engine.source_changed.connect(self.recent.clear)

    def note_shown(self, result: Result) -> None:
        frame, now_s = result.frame, time.perf_counter()
        # Not the frame's index, which a seek moves.
        count = self._engine.pipeline.frame_count if self._engine.pipeline else 0
        if not self.recent or count != self.recent[-1].frame:
            delay_ms = 1000 * (now_s - frame.arrived_s)
            self.recent.append(Shown(count, now_s, result.fit_ms, delay_ms))

    def refresh(self) -> None:
        engine, result = self._engine, self._engine.latest
        size = "{1} × {0}".format(*result.frame.image.shape) if result else ""
        frame = (
            f"   Frame {engine.source.position + 1}"
            if engine.source and result and self._commands.playback.has_timeline
            else ""
        )
        self.picture_size.setText(size + frame)
        for task, progress, cancel in self._tasks:
            _show(progress, task.progress)
            cancel.setVisible(bool(task.progress))
        count = len(self._commands.sending.streams)
        _show(self.sending, f"Sending to {count} receiver{'s' * (count > 1)}" if count else "")
        recording = self._commands.recording
        state = "Saving…" if recording.saving else ""
        if (recorder := recording.recorder) is not None:
            video = "with video" if recorder.saves_video else "no video"
            state = f"REC {clock(recorder.duration_s)} · {video}"
        _show(self.recording, state)

        # Hide the readings that do not fit, so that the bar never widens the window.
        labels = (self.picture_size, self.sending, self.recording, *(t[1] for t in self._tasks))
        room = self.width() - sum(each.sizeHint().width() + 30 for each in labels if each.text())
        for reading, text in zip(self.readings.values(), self._figures(), strict=True):
            room -= reading.minimumWidth() + 8
            _show(reading, text if engine.is_tracking and room > 0 else "")

    def refresh_title(self) -> None:
        """A taskbar shows it even while the window is minimized."""
        source = self._engine.source
        parts = (
            "Sending" if self._commands.sending.streams else "",
            source and source.name,
            "aamtrack",
        )
        if (window := self.window()) is not None:
            window.setWindowTitle(" – ".join(part for part in parts if part))

    def _figures(self) -> tuple[str, str, str, str]:
        engine, since_s = self._engine, time.perf_counter() - AVERAGED_S
        recent = [shown for shown in self.recent if shown.at_s > since_s]
        dropped = engine.pipeline.dropped if engine.pipeline and engine.latest else 0
        fps = fit = delay = "–"
        if len(recent) > 1:
            first, last = recent[0], recent[-1]
            fps = f"{(last.frame - first.frame) / (last.at_s - first.at_s):.1f}"
            fit = f"{median(shown.fit_ms for shown in recent):.1f} ms"
            delay = f"{median(shown.delay_ms for shown in recent):.0f} ms"
        return f"{fps} fps", f"Fit {fit}", f"Delay {delay}", f"Dropped {dropped}"

    def _add(self, name: str, widest: str, tooltip: str) -> QLabel:
        reading = label()
        reading.setAccessibleName(name)
        reading.setToolTip(tooltip)
        reading.setMinimumWidth(reading.fontMetrics().horizontalAdvance(widest) + 24)
        self.addPermanentWidget(reading)
        return reading


def _show(reading: QLabel, text: str) -> None:
    reading.setText(text)
    reading.setVisible(bool(text))
