"""The tracker's settings."""

from tracker.gui.commands.neutral import Neutral
from tracker.gui.controls import check_box, combo
from tracker.gui.panels.form import Form, button_for, percent_or_off, side_by_side, slider
from tracker.gui.preferences import FACE_COUNTS, FIELDS_OF_VIEW_DEG, PERCENTAGES, Preferences


class TrackingPanel(Form):
    def __init__(self, preferences: Preferences, neutral: Neutral) -> None:
        super().__init__("Tracking settings")
        counts = {count: f"Up to {count}" if count > 1 else "One" for count in FACE_COUNTS}
        self.rows.addRow("Faces", combo("Number of faces", preferences.max_faces, counts))
        self.rows.addRow(
            "Steadiness",
            slider("Steadiness", preferences.steadiness_percent, PERCENTAGES, percent_or_off),
        )
        self.add_hint("A session keeps the landmarks from both before and after steadying.")

        self.add_heading("Head pose")
        self.rows.addRow(side_by_side(*map(button_for, (neutral.set, neutral.clear))))
        self.add_hint("Sit at rest and set neutral; pose and expression then count from there.")
        known = check_box("Field of view", preferences.fov_known)
        angle = slider("Field of view", preferences.fov_deg, FIELDS_OF_VIEW_DEG, "{}°".format)
        preferences.fov_known.watch(angle.setEnabled)
        self.rows.addRow(known, angle)
        self.add_hint("The camera's horizontal angle. Without it, distances are a guess.")
