"""What the tracker runs with: mode, custom model, compared modes, harsh light and settings."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QComboBox, QFileDialog, QMenu

from tracker.gui.context import Context
from tracker.gui.controls import action, short_name, tooltip_text
from tracker.gui.engine import warm_tracker
from tracker.gui.preferences import Preferences
from tracker.settings import Settings
from tracker.sources.light import LIGHTS

if TYPE_CHECKING:
    from tracker.aam.model_file import Model
    from tracker.training.personal import PersonalModels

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
        self.personal: PersonalModels | Path | None = None
        """The models of one face, as just learned or in a folder."""
        self.learned_on = ""
        """The name of the source that showed that face."""
        self.more: list[QAction] = []
        """Other topics' entries in the menu."""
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
        self.open_face = action(window, "Open a saved f&ace…", self._ask_for_face)
        self.mine = action(
            window,
            "&My face",
            lambda: self.use_personal(self.mine.isChecked()),
            "Y",
            "Track with the model of your face, or with the general model",
            "person",
        )
        self.mine.setCheckable(True)
        self.mine.setVisible(False)
        self.compare = action(
            window,
            "&Compare",
            self._apply,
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
        if self._engine.pipeline is not None:
            self._show(choice)
            self._apply()
        else:
            self._engine.ready.connect(lambda: self.choose(choice))

    @property
    def mode(self) -> str:
        """The chosen one; with a model's file, which has its own, the last before it."""
        is_known = (last := self._context.preferences.mode.value) in self._engine.modes
        return last if is_known else MAIN_MODES[0]

    def adopt(self, personal: PersonalModels | Path) -> None:
        self.personal = personal
        self.use_personal(True)

    def use_personal(self, wanted: bool) -> None:
        self.mine.setChecked(wanted)
        self.choose(self.mode)

    def settings_for(self, choice: Choice) -> Settings:
        """A mode's model is the face's own while that is switched on."""
        if isinstance(choice, Path):
            return Settings(model=choice)
        return Settings(mode=choice, model=self.personal if self.mine.isChecked() else None)

    def likeness(self, mode: str) -> Model | None:
        """The model of the face that has been learned, if it is ready and that face is on show."""
        personal, source = self.personal, self._engine.source
        if isinstance(personal, Path | None) or source is None or source.name != self.learned_on:
            return None
        return personal[mode] if mode in personal.ready else None

    def open_model(self, path: Path) -> None:
        """A file or a folder. Tracking goes on while it is checked and its kernels compile."""
        banner, settings = self._context.banner, Settings(mode=self.mode, model=path)

        def use(_: object) -> None:
            banner.hide()
            (self.adopt if path.is_dir() else self.choose)(path)

        banner.note(f"Loading {path.name}…", stays=True)
        self._context.tasks.run(lambda: warm_tracker(settings), use, banner.error)

    def refresh(self) -> None:
        usable = self._engine.pipeline is not None and self._engine.session is None
        for control in (
            self.box,
            self._entries,
            self.flip,
            self.open,
            self.open_face,
            self.compare,
        ):
            control.setEnabled(usable)
        self.mine.setVisible(self.personal is not None)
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
        self.menu.addActions(self.more)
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
            model, before = pipeline.tracker.settings.model, self.chosen
            if isinstance(model, Path) and not model.is_dir():
                self._show(model)
            else:
                self.personal = model if isinstance(model, Path) else self.personal
                self.mine.setChecked(model is not None)
                self._show(pipeline.tracker.mode)
            if self.chosen != before:
                pipeline.compare(self._compared())

    def _show(self, choice: Choice) -> None:
        self.chosen = choice
        if isinstance(choice, str):
            self._context.preferences.mode.set(choice)
        else:
            self.mine.setChecked(False)
            if choice not in self.choices:
                self._add_choice(choice, short_name(self.box, choice.name), f"Your model, {choice}")
        self.refresh()

    def _apply(self) -> None:
        """A personal mode is learned first, on another thread, so that tracking never waits."""
        if (pipeline := self._engine.pipeline) is None:
            return
        new, compared, personal = self.settings_for(self.chosen), self._compared(), self.personal
        needed = {self.mode, *compared} if self.mine.isChecked() else set()
        if not isinstance(personal, Path | None) and (lacking := needed - personal.ready):
            self._context.tasks.run(
                lambda: [personal[mode] for mode in lacking],
                lambda _: self._apply(),
                self._engine.failed.emit,
            )
            return
        pipeline.configure(lambda old: replace(old, mode=new.mode, model=new.model))
        pipeline.compare(compared)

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

    def ticked(self) -> list[str]:
        return [entry.data() for entry in self.compare_menu.actions() if entry.isChecked()]

    def _change_compared(self) -> None:
        self._context.preferences.compared.set(self.ticked())
        self.compare.setChecked(True)
        self._apply()

    def _compared(self) -> list[str]:
        if not self.compare.isChecked():
            return []
        others = [mode for mode in self.ticked() if mode != self.chosen]
        return others or [MAIN_MODES[self.chosen == MAIN_MODES[0]]]

    def _ask_for_face(self) -> None:
        start = self._context.preferences.last_folder.value
        if name := QFileDialog.getExistingDirectory(self._context.window, "Open a face", start):
            self.open_model(Path(name))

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

    def turn_off(self) -> None:
        self._entries.actions()[0].trigger()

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
