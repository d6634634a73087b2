"""The status bar: the source's size, speed, delay, dropped frames, streams and recording time."""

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
        self.picture_size, self.exporting = label(), label()
        self.addWidget(self.picture_size)
        self.addWidget(self.exporting)
        self._cancel = tool_button(commands.exporting.cancel, text=False)
        self._cancel.setStyleSheet("padding: 0")
        self.addWidget(self._cancel)
        self.sending = self._add("Live streams", "", "Results are being sent to other programs")
        self.readings = {name: self._add(name, *details) for name, details in READINGS.items()}
        self.recording = self._add("Recording time", "", "The length of the session so far")
        self.recording.setObjectName("recording")
        engine.feed_changed.connect(self.recent.clear)

    def note_shown(self, result: Result) -> None:
        frame, now_s = result.frame, time.perf_counter()
        if not self.recent or frame.index != self.recent[-1].frame:
            delay_ms = 1000 * (now_s - frame.arrived_s)
            self.recent.append(Shown(frame.index, now_s, result.fit_ms, delay_ms))

    def refresh(self) -> None:
        engine, result = self._engine, self._engine.latest
        size = "{1} × {0}".format(*result.frame.image.shape) if result else ""
        frame = f"   Frame {result.frame.index + 1}" if result and engine.player else ""
        self.picture_size.setText(size + frame)
        for reading, text in zip(self.readings.values(), self._figures(), strict=True):
            _show(reading, text if engine.source else "")

        percent = self._commands.exporting.percent
        _show(self.exporting, "" if percent is None else f"Exporting {percent}%")
        self._cancel.setVisible(percent is not None)
        count = len(engine.pipeline.streams) if engine.pipeline else 0
        _show(self.sending, f"Sending to {count} receiver{'s' * (count > 1)}" if count else "")
        recorder = self._commands.recording.recorder
        _show(self.recording, f"REC {clock(recorder.duration_s)}" if recorder else "")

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

    def _add(self, name: str, widest: str, tip: str) -> QLabel:
        reading = label()
        reading.setAccessibleName(name)
        reading.setToolTip(tip)
        reading.setMinimumWidth(reading.fontMetrics().horizontalAdvance(widest) + 24)
        self.addPermanentWidget(reading)
        return reading


def _show(reading: QLabel, text: str) -> None:
    reading.setText(text)
    reading.setVisible(bool(text))
