"""What the tracker runs with: mode, custom model, compared modes, harsh light and settings."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QComboBox, QFileDialog, QMenu

from tracker.gui.context import Context
from tracker.gui.controls import action, short_name, tooltip_text
from tracker.gui.engine import warm_tracker
from tracker.gui.preferences import Preferences
from tracker.resources import MODELS
from tracker.settings import Settings
from tracker.sources.light import LIGHTS

MAIN_MODES = ("i1i2i3", "distance-map")
Choice = str | Path
"""A mode's name, or the file of the user's model."""


class Modes:
    def __init__(self, context: Context, lights: QMenu) -> None:
        self._context, self._engine = context, context.engine
        self._lights = lights
        self.chosen: Choice = ""
        self._displayed: Choice = ""
        """What the combo box shows. In a replay that is the frame's mode, not `chosen`."""
        self.choices: dict[Choice, str] = {}
        """Each with its title."""
        window = context.window

        self.box = QComboBox()
        self.box.setAccessibleName("Mode")
        self.box.setPlaceholderText("Mode")
        self.box.setMinimumContentsLength(17)
        self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.box.setMaxVisibleItems(20)
        self.box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.box.activated.connect(lambda index: self.choose(list(self.choices)[index]))

        self.menu = QMenu("&Mode", window)
        self.compare_menu = QMenu("Compare &with", window)
        self._entries = QActionGroup(window)
        self.flip = action(window, "&Flip between I1I2I3 and distance map", self._flip, "F")
        self.open = action(window, "&Open model…", self._ask_for_model, "Ctrl+L")
        self.compare = action(
            window,
            "&Compare",
            self._compare,
            "C",
            "Run several modes side by side; click one to use it",
            "compare",
        )
        self.compare.setCheckable(True)
        for menu in (self.menu, self.compare_menu):
            menu.setToolTipsVisible(True)
        self._engine.ready.connect(self._fill)
        self._engine.failed.connect(self._show_model_in_use)

    def choose(self, choice: Choice) -> None:
        if (pipeline := self._engine.pipeline) is not None:
            pipeline.configure(lambda old: old.with_model(choice))
            self._show(choice)
        else:
            self._engine.ready.connect(lambda: self.choose(choice))

    def open_model(self, path: Path) -> None:
        """Tracking goes on while the file is checked and its kernels compile."""
        banner = self._context.banner

        def use(_: object) -> None:
            banner.hide()
            self.choose(path)

        banner.note(f"Loading {path.name}…", stays=True)
        self._context.tasks.run(lambda: warm_tracker(Settings(model=path)), use, banner.error)

    def refresh(self) -> None:
        usable = self._engine.pipeline is not None and self._engine.session is None
        for control in (self.box, self._entries, self.flip, self.open, self.compare):
            control.setEnabled(usable)
        replayed = self._engine.latest if self._engine.session else None
        self._display(replayed.mode if replayed else self.chosen)

    def _fill(self) -> None:
        compared = self._context.preferences.compared.value or MAIN_MODES
        for name, mode in self._engine.modes.items():
            entry = QAction(mode.title, self._entries)
            other = QAction(mode.title, self.compare_menu)
            for each in (entry, other):
                each.setCheckable(True)
                each.setData(name)
                each.setToolTip(tooltip_text(mode.description))
            entry.triggered.connect(lambda _, name=name: self.choose(name))
            other.setChecked(name in compared)
            other.triggered.connect(self._change_compared)
            self.compare_menu.addAction(other)
            self._add_choice(name, mode.title, mode.description)
        self.menu.addActions(self._entries.actions())
        self.menu.addSeparator()
        self.menu.addActions([self.flip, self.open])
        self.menu.addSeparator()
        self.menu.addAction(self.compare)
        self.menu.addMenu(self.compare_menu)
        self.menu.addMenu(self._lights)
        self._show_model_in_use()

    def _add_choice(self, choice: Choice, title: str, description: str) -> None:
        self.choices[choice] = title
        self.box.addItem(title)
        self.box.setItemData(
            self.box.count() - 1, tooltip_text(description), Qt.ItemDataRole.ToolTipRole
        )

    def _show_model_in_use(self) -> None:
        if (pipeline := self._engine.pipeline) is not None:
            model = pipeline.tracker.model
            own = model.path is not None and model.path.parent != MODELS
            self._show(model.path if own and model.path else model.mode.name)

    def _show(self, choice: Choice) -> None:
        self.chosen = choice
        if isinstance(choice, str):
            self._context.preferences.mode.set(choice)
        elif choice not in self.choices:
            self._add_choice(choice, short_name(self.box, choice.name), f"Your model, {choice}")
        self.refresh()
        if self.compare.isChecked():
            self._compare()

    def _display(self, choice: Choice) -> None:
        if choice != self._displayed and self.choices:
            self._displayed = choice
            known = list(self.choices)
            self.box.setCurrentIndex(known.index(choice) if choice in known else -1)
            self.box.setToolTip(self.box.currentData(Qt.ItemDataRole.ToolTipRole))
            for entry in self._entries.actions():
                entry.setChecked(entry.data() == choice)

    def _flip(self) -> None:
        self.choose(MAIN_MODES[self.chosen == MAIN_MODES[0]])

    def _ticked(self) -> list[str]:
        return [entry.data() for entry in self.compare_menu.actions() if entry.isChecked()]

    def _change_compared(self) -> None:
        self._context.preferences.compared.set(self._ticked())
        self.compare.setChecked(True)
        self._compare()

    def _compare(self) -> None:
        others = [mode for mode in self._ticked() if mode != self.chosen]
        others = others or [MAIN_MODES[self.chosen == MAIN_MODES[0]]]
        if (pipeline := self._engine.pipeline) is not None:
            pipeline.compare(others if self.compare.isChecked() else ())

    def _ask_for_model(self) -> None:
        start = self._context.preferences.last_folder.value
        window = self._context.window
        name, _ = QFileDialog.getOpenFileName(window, "Open a model", start, "Models (*.npz)")
        if name:
            self.open_model(Path(name))


class Lighting:
    """Applied before tracking. It changes results, so it is never remembered."""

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


def sync_tracker_settings(context: Context) -> None:
    engine, preferences = context.engine, context.preferences

    def apply(_: object = None) -> None:
        if engine.pipeline is not None:
            engine.pipeline.configure(partial(with_preferences, preferences))

    for preference in (
        preferences.max_faces,
        preferences.steadiness_percent,
        preferences.fov_known,
        preferences.fov_deg,
    ):
        preference.changed.connect(apply)
    engine.ready.connect(apply)


def with_preferences(preferences: Preferences, settings: Settings) -> Settings:
    return replace(
        settings,
        max_faces=preferences.max_faces.value,
        steadiness=preferences.steadiness_percent.value / 100,
        fov_deg=preferences.fov_deg.value if preferences.fov_known.value else None,
    )
