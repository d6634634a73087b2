"""Pausing a file, and moving about in a replay."""

from collections.abc import Callable

from PyQt6.QtGui import QAction

from tracker.gui.commands.sources import Sources
from tracker.gui.context import Context
from tracker.gui.controls import action, toggle
from tracker.gui.icons import set_glyph
from tracker.gui.player import Player
from tracker.sources.playback import Playback


class Playing:
    def __init__(self, context: Context, sources: Sources) -> None:
        self._context, self._engine, self._sources = context, context.engine, sources
        window = context.window
        self.play = action(window, "&Play or pause", self._play_or_pause, "Space", glyph="play")
        self.loop = toggle(window, "&Loop files", context.preferences.loop, key="L", glyph="loop")
        self.marker_back = self._move(
            "Previous marker", "Ctrl+Left", "marker-back", lambda p: p.jump_to_marker(-1)
        )
        self.back = self._move("Previous frame", "Left", "back", lambda p: p.step(-1))
        self.forward = self._move("Next frame", "Right", "forward", lambda p: p.step(1))
        self.marker_forward = self._move(
            "Next marker", "Ctrl+Right", "marker-forward", lambda p: p.jump_to_marker(1)
        )
        self.rewind = self._move("To the start", "Home", "", lambda p: p.seek(0))
        self.moves = [self.back, self.forward, self.marker_back, self.marker_forward, self.rewind]

    def refresh(self) -> None:
        feed = self._engine.feed
        is_file = isinstance(feed, Playback) and feed.kind != "demo"
        self.play.setEnabled(isinstance(feed, Playback | Player))
        self.loop.setEnabled(is_file)
        for move in self.moves:
            move.setEnabled(isinstance(feed, Player))
        if isinstance(feed, Playback) and is_file:
            feed.loop = self._context.preferences.loop.value
        resting = isinstance(feed, Playback | Player) and feed.paused
        resting = resting or (isinstance(feed, Playback) and feed.finished)
        set_glyph(self.play, "play" if resting else "pause")

    def _move(self, text: str, key: str, glyph: str, move: Callable[[Player], None]) -> QAction:
        def run() -> None:
            if (player := self._engine.player) is not None:
                move(player)

        made = action(self._context.window, text, run, key, glyph=glyph)
        made.setAutoRepeat(True)
        return made

    def _play_or_pause(self) -> None:
        feed = self._engine.feed
        if isinstance(feed, Playback) and feed.finished:
            self._sources.reopen()
        elif isinstance(feed, Playback | Player):
            feed.paused = not feed.paused
        self.refresh()
