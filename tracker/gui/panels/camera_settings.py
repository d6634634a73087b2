"""What to ask of the camera, beside what it really delivers."""

from typing import cast

from tracker.gui.commands.recording import Recording
from tracker.gui.context import Context
from tracker.gui.controls import combo, label
from tracker.gui.panels.form import Form
from tracker.gui.preferences import CAMERA_RATES, CAMERA_SIZES
from tracker.sources.camera import CameraSource
from tracker.sources.capture import CameraFormat
from tracker.sources.devices import BACKENDS

SLOW_BELOW = 0.8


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

    def refresh(self) -> None:
        source, requested = self._context.engine.source, self._context.preferences.camera_format()
        camera = cast(CameraSource, source) if source is not None and source.live else None
        delivered = camera.delivered if camera and camera.status.state == "running" else None
        # A new format opens the camera afresh, which would end the recording.
        locked = camera is not None and self._recording.is_on
        for box in self._boxes:
            box.setEnabled(not locked)
        self.requested.setText(str(requested))
        self.delivered.setText(str(delivered or ("Nothing" if camera else "No camera in use")))
        advice = _advice(requested, delivered) if delivered else ""
        self.advice.setText("Stop recording to change the format." if locked else advice)


def _advice(requested: CameraFormat, delivered: CameraFormat) -> str:
    if (delivered.width, delivered.height) != (requested.width, requested.height):
        return "The camera chose another size."
    if 0 < delivered.fps < SLOW_BELOW * requested.fps:
        return "Slower than asked. Cameras slow down in dim light, and at large sizes without MJPG."
    return ""
