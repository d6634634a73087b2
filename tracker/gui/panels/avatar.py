"""The profile, and the tuning of the face that avatars get."""

import math
from dataclasses import replace

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QCheckBox, QComboBox, QGridLayout

from tracker.gui.commands import Commands
from tracker.gui.controls import label
from tracker.gui.panels.form import Form, Slider, button_for, percent_or_off, side_by_side
from tracker.gui.preferences import PERCENTAGES
from tracker.profiles import profile_names

READINGS = ("X", "Y", "Z", "Pitch", "Yaw", "Roll")
"""In the order of HeadPose."""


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
        grid = QGridLayout()
        self.readings = {name: label("–") for name in READINGS}
        for place, (name, reading) in enumerate(self.readings.items()):
            column, row = divmod(place, 3)
            reading.setAccessibleName(name)
            reading.setAlignment(Qt.AlignmentFlag.AlignRight)
            reading.setMinimumWidth(reading.fontMetrics().horizontalAdvance("+0000 mm"))
            grid.addWidget(label(name, "hint"), row, 3 * column)
            grid.addWidget(reading, row, 3 * column + 1)
        grid.setColumnStretch(2, 1)
        self.rows.addRow(grid)
        self.add_hint(
            "The pose as avatars get it. U shows the puppet. Receivers are in the Output panel."
        )

    def showEvent(self, event: QShowEvent | None) -> None:
        self._listed_for = None  # Files may have come or gone.

    def refresh(self) -> None:
        saved, sent = self._profiles.saved, self._sending.sent_face()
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
        texts = [f"{round(mm):+} mm" for mm in sent.pose[:3]]
        texts += [f"{round(math.degrees(angle)):+}°" for angle in sent.pose[3:]]
        has_pose = sent.face is not None and sent.face.pose is not None
        for reading, text in zip(self.readings.values(), texts, strict=True):
            reading.setText(text if has_pose else "–")

    def _steadiness_percent(self) -> int:
        return round(100 * self._sending.tuning.pose_steadiness)

    def _set_steadiness(self, percent: int) -> None:
        if percent != self._steadiness_percent():
            self._sending.tune(replace(self._sending.tuning, pose_steadiness=percent / 100))
