"""Pausing, and moving about in a file or a replay."""

from collections.abc import Callable

from PyQt6.QtGui import QAction

from tracker.gui.commands.recording import Recording
from tracker.gui.context import Context
from tracker.gui.controls import action, toggle
from tracker.gui.theme import set_icon


class Playback:
    def __init__(self, context: Context, recording: Recording) -> None:
        self._engine, self._recording = context.engine, recording
        self._window, self._loop = context.window, context.preferences.loop
        self.play = action(
            self._window, "&Play or pause", self._play_or_pause, "Space", icon="play"
        )
        self.loop = toggle(self._window, "&Loop files", self._loop, key="L", icon="loop")
        self.back = self._move("Previous frame", "Left", lambda: self._step(-1), "back")
        self.forward = self._move("Next frame", "Right", lambda: self._step(1), "forward")
        self.marker_back = self._move(
            "Previous marker", "Ctrl+Left", lambda: self._step_to_marker(-1), "marker-back"
        )
        self.marker_forward = self._move(
            "Next marker", "Ctrl+Right", lambda: self._step_to_marker(1), "marker-forward"
        )
        self.moves = [
            *(self.back, self.forward),
            self._move("Back a twentieth", "Shift+Left", lambda: self._skip(-1 / 20)),
            self._move("On a twentieth", "Shift+Right", lambda: self._skip(1 / 20)),
            *(self.marker_back, self.marker_forward),
            self._move("To the start", "Home", lambda: self.seek(0)),
            self._move("To the end", "End", lambda: self.seek(2**31)),
        ]

    @property
    def has_timeline(self) -> bool:
        source = self._engine.source
        return source is not None and not source.live and source.kind != "demo"

    @property
    def can_seek(self) -> bool:
        """A session's time only runs forwards, so not while one is recorded."""
        return self.has_timeline and not self._recording.is_on

    def seek(self, position: int) -> None:
        if self.can_seek and (source := self._engine.source) is not None:
            source.seek(position)

    def show_again(self) -> None:
        """Read the paused frame again."""
        if (source := self._engine.source) is not None and (source.paused or source.finished):
            self.seek(source.position)

    def refresh(self) -> None:
        engine, source = self._engine, self._engine.source
        self.play.setEnabled(source is not None and not source.live)
        self.loop.setEnabled(self.has_timeline and engine.is_tracking)
        for move in self.moves:
            needs_markers = move in (self.marker_back, self.marker_forward)
            move.setEnabled(self.can_seek and not (needs_markers and engine.is_tracking))
        if source is not None:
            if self.loop.isEnabled():
                source.loop = self._loop.value
            set_icon(self.play, "play" if source.paused or source.finished else "pause")

    def _move(self, text: str, key: str, run: Callable[[], None], icon: str = "") -> QAction:
        command = action(self._window, text, run, key, icon=icon)
        command.setAutoRepeat(True)
        return command

    def _step(self, frames: int) -> None:
        if self.can_seek and (source := self._engine.source) is not None:
            source.step(frames)

    def _skip(self, share: float) -> None:
        if (source := self._engine.source) is not None:
            frames = max(round(abs(share) * (source.frame_count or 0)), 1)
            self.seek(source.position + (frames if share > 0 else -frames))

    def _step_to_marker(self, direction: int) -> None:
        source, recorded = self._engine.source, self._engine.recorded
        if source is not None and recorded is not None:
            source.step(recorded.steps_to_marker(source.position, direction))

    def _play_or_pause(self) -> None:
        self._recording.refresh()  # Stop a finished recording before the file restarts.
        if (source := self._engine.source) is not None:
            source.play_or_pause()
        self.refresh()
