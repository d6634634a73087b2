"""The Tracking and Camera panels."""

from typing import cast

from tracker.gui.commands.calibration import Neutral
from tracker.gui.commands.recording import Recording
from tracker.gui.context import Context
from tracker.gui.controls import check_box, combo, label
from tracker.gui.panels.camera_controls import ControlRows
from tracker.gui.panels.form import Form, button_for, percent_or_off, side_by_side, slider
from tracker.gui.preferences import (
    CAMERA_RATES,
    CAMERA_SIZES,
    FACE_COUNTS,
    FIELDS_OF_VIEW_DEG,
    PERCENTAGES,
    Preferences,
)
from tracker.sources.camera import CameraSource
from tracker.sources.capture import CameraFormat
from tracker.sources.devices import BACKENDS

SLOW_BELOW = 0.8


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


class CameraPanel(Form):
    def __init__(self, context: Context, recording: Recording) -> None:
        super().__init__("Camera settings")
        self._context, self._recording = context, recording
        preferences = context.preferences
        sizes = {size: size.replace("x", " × ") for size in CAMERA_SIZES}
        self._boxes = [
            combo("Resolution", preferences.camera_size, sizes),
            combo("Rate", preferences.camera_fps, {rate: f"{rate} fps" for rate in CAMERA_RATES}),
        ]
        if len(BACKENDS) > 1:
            backends = {name: name.upper() for name in BACKENDS}
            self._boxes.append(combo("Backend", preferences.camera_backend, backends))
        for box in self._boxes:
            self.rows.addRow(box.accessibleName(), box)
        self.requested, self.delivered = label(), label()
        self.advice = label(style="hint", wrap=True)
        self.rows.addRow("Asked for", self.requested)
        self.rows.addRow("Delivered", self.delivered)
        self.rows.addRow(self.advice)
        self.controls = ControlRows(context, self.rows)

    def refresh(self) -> None:
        source, requested = self._context.engine.source, self._context.preferences.camera_format()
        camera = cast(CameraSource, source) if source is not None and source.live else None
        delivered = camera.delivered if camera and camera.status.state == "running" else None
        # A new format opens the camera afresh, which would end the recording.
        locked = camera is not None and self._recording.is_on
        for box in self._boxes:
            box.setEnabled(not locked)
        self.controls.refresh(camera, polls=self.isVisible() and not self.visibleRegion().isEmpty())
        self.requested.setText(str(requested))
        self.delivered.setText(str(delivered or ("Nothing" if camera else "No camera in use")))
        advice = _advice(requested, delivered) if delivered else ""
        self.advice.setText("Stop recording to change the format." if locked else advice)
        self.advice.setVisible(bool(self.advice.text()))


def _advice(requested: CameraFormat, delivered: CameraFormat) -> str:
    if (delivered.width, delivered.height) != (requested.width, requested.height):
        return "The camera chose another size."
    if 0 < delivered.fps < SLOW_BELOW * requested.fps:
        return "Slower than asked. Cameras slow down in dim light, and at large sizes without MJPG."
    return ""
