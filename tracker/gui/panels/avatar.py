"""The Avatar panel, for the profile, and the Pose panel, which tunes each axis."""

import math
from dataclasses import replace
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QGridLayout

from tracker.gui.commands import Commands
from tracker.gui.commands.sending import Sending
from tracker.gui.controls import label
from tracker.gui.panels.form import Form, Slider, button_for, percent_or_off, side_by_side
from tracker.gui.preferences import PERCENTAGES
from tracker.profiles import profile_names
from tracker.streams.tuning import AXES, MAX_DEAD_ZONE, MAX_GAIN, Axis


class AvatarPanel(Form):
    def __init__(self, commands: Commands) -> None:
        super().__init__("Avatar settings")
        self._sending, self._profiles = commands.sending, commands.profiles
        profiles = commands.profiles
        self._listed_for: str | None = None

        self.profile = QComboBox()
        self.profile.setAccessibleName("Profile")
        self.profile.setMinimumWidth(100)
        self.profile.activated.connect(lambda _: profiles.choose(self.profile.currentData()))
        self._unsaved = label("Not saved", "hint")
        self.rows.addRow("Profile", side_by_side(self.profile, self._unsaved))
        buttons = map(button_for, (profiles.save, profiles.save_as, profiles.delete))
        self.rows.addRow(side_by_side(*buttons))
        self.resume = QCheckBox("Start sending when aamtrack opens")
        self.resume.clicked.connect(profiles.set_resuming)
        self.rows.addRow(self.resume)

        buttons = map(button_for, (commands.calibration.start, commands.neutral.set))
        self.rows.addRow(side_by_side(*buttons))
        self._steadiness = Slider("Pose steadiness", PERCENTAGES, percent_or_off)
        self._steadiness.bar.valueChanged.connect(self._set_steadiness)
        self.rows.addRow("Steady pose", self._steadiness)
        self.add_hint("U shows the puppet. Ctrl+6 tunes the blendshapes, and Ctrl+8 the pose.")

    def showEvent(self, event: QShowEvent | None) -> None:
        self._listed_for = None  # Files may have come or gone.

    def refresh(self) -> None:
        saved = self._profiles.saved
        if saved.name != self._listed_for:
            self._listed_for = saved.name
            self.profile.clear()
            for name in dict.fromkeys(("", *profile_names(), saved.name)):
                self.profile.addItem(name or "None", name)
        self.profile.setCurrentIndex(self.profile.findData(saved.name))
        self._unsaved.setVisible(self._profiles.present != saved)
        self.resume.setEnabled(bool(saved.name))
        self.resume.setChecked(saved.resume_sending)
        if not self._steadiness.bar.isSliderDown():
            self._steadiness.bar.setValue(self._steadiness_percent())

    def _steadiness_percent(self) -> int:
        return round(100 * self._sending.tuning.pose_steadiness)

    def _set_steadiness(self, percent: int) -> None:
        if percent != self._steadiness_percent():
            self._sending.tune(replace(self._sending.tuning, pose_steadiness=percent / 100))


class PosePanel(Form):
    """Each axis as avatars and games get it, beside its gain, direction and dead zone."""

    def __init__(self, sending: Sending) -> None:
        super().__init__("Pose tuning")
        self._sending = sending
        self.readings = {name: label("–") for name in AXES}
        self._controls: dict[str, tuple[QDoubleSpinBox, QCheckBox, QDoubleSpinBox]] = {}
        grid = QGridLayout()
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(8)
        for column, title in enumerate(("Sent", "Gain", "Invert", "Dead zone"), 1):
            grid.addWidget(label(title, "hint"), 0, column, Qt.AlignmentFlag.AlignHCenter)
        for row, name in enumerate((*AXES[3:], *AXES[:3]), 1):
            title, reading = name.title(), self.readings[name]
            reading.setAccessibleName(title)
            reading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            reading.setMinimumWidth(reading.fontMetrics().horizontalAdvance("+000 mm"))
            gain = _spin_box(f"{title} gain", MAX_GAIN, 0.1, " ×")
            invert = QCheckBox()
            invert.setAccessibleName(f"Invert {name}")
            dead_zone = _spin_box(f"{title} dead zone", MAX_DEAD_ZONE, 0.5, _unit(name))
            self._controls[name] = gain, invert, dead_zone
            for column, widget in enumerate((label(title), reading, gain, invert, dead_zone)):
                grid.addWidget(widget, row, column)
            grid.setAlignment(invert, Qt.AlignmentFlag.AlignHCenter)
            for signal in (gain.valueChanged, invert.clicked, dead_zone.valueChanged):
                signal.connect(partial(self._tune, name))
        self.rows.addRow(grid)
        self._shown: object = None
        self.refresh()

    def refresh(self) -> None:
        sent, axes = self._sending.sent_face(), self._sending.tuning.axes
        has_pose = sent.face is not None and sent.face.pose is not None
        for name, value in zip(
            AXES, (*sent.pose[:3], *map(math.degrees, sent.pose[3:])), strict=True
        ):
            self.readings[name].setText(f"{round(value):+}{_unit(name)}" if has_pose else "–")
        if axes is not self._shown:  # Or it would undo what is being typed.
            self._shown = None
            for name, (gain, invert, dead_zone) in self._controls.items():
                axis = axes.get(name, Axis())
                gain.setValue(axis.gain)
                invert.setChecked(axis.invert)
                dead_zone.setValue(axis.dead_zone)
            self._shown = axes

    def _tune(self, name: str, _: object) -> None:
        if self._shown is not None:
            (gain, invert, dead_zone), tuning = self._controls[name], self._sending.tuning
            axes = {**tuning.axes, name: Axis(gain.value(), invert.isChecked(), dead_zone.value())}
            self._shown = axes = {name: axis for name, axis in axes.items() if axis != Axis()}
            self._sending.tune(replace(tuning, axes=axes))


def _unit(axis: str) -> str:
    return " mm" if axis in AXES[:3] else "°"


def _spin_box(name: str, most: float, step: float, unit: str) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setAccessibleName(name)
    box.setDecimals(1)
    box.setMaximum(most)
    box.setSingleStep(step)
    box.setSuffix(unit)
    box.setKeyboardTracking(False)
    box.setMinimumWidth(60)
    return box
