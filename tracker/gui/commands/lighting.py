"""Harsh light on the picture before it is tracked. Never remembered, as it spoils results."""

from dataclasses import replace

from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QMenu

from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.sources.light import LIGHTS


class Lighting:
    def __init__(self, context: Context) -> None:
        self._engine = context.engine
        self.light: str | None = None
        self.menu = QMenu("&Harsh light", context.window)
        self._entries = QActionGroup(self.menu)
        for name, title in [
            (None, "Off"),
            *((name, light.title) for name, light in LIGHTS.items()),
        ]:
            entry = QAction(title, self._entries)
            entry.setCheckable(True)
            entry.setChecked(name is None)
            entry.setData(name)
        self._entries.triggered.connect(lambda entry: self._choose(entry.data()))
        self.next = action(context.window, "&Next harsh light", self._choose_next, "Shift+L")
        self.menu.addActions(self._entries.actions())
        self.menu.addSeparator()
        self.menu.addAction(self.next)

    def title_at(self, timestamp_s: float) -> str:
        """Of the light on the picture on show, also in a replay. Empty if there is none."""
        recorded = self._engine.recorded
        name = self.light if recorded is None else recorded.setting_at("light", timestamp_s)
        return LIGHTS[name].title if name in LIGHTS else ""

    def refresh(self) -> None:
        usable = self._engine.pipeline is not None and self._engine.is_tracking
        for control in (self._entries, self.next):
            control.setEnabled(usable)

    def _choose_next(self) -> None:
        entries = self._entries.actions()
        present = [entry.data() for entry in entries].index(self.light)
        entries[(present + 1) % len(entries)].trigger()

    def _choose(self, name: str | None) -> None:
        if (pipeline := self._engine.pipeline) is not None:
            self.light = name
            pipeline.configure(lambda old: replace(old, light=name))
