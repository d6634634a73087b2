"""The Camera panel's rows for exposure, gain, white balance and focus."""

import time
from functools import partial

from PyQt6.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QFormLayout, QSlider, QWidget

from tracker.errors import AamtrackError
from tracker.gui.context import Context
from tracker.gui.controls import label, sentence
from tracker.gui.panels.form import side_by_side
from tracker.sources.camera import CameraSource
from tracker.sources.controls import CONTROLS, CameraControls, Control

POLL_S = 1.0
type Requests = dict[str, int | None]
"""By control. None is automatic."""


class ControlRow(QWidget):
    """It shows what the device reports, and never what was only asked for."""

    requested = pyqtSignal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name, self._control = name, Control(range(0), 0, None)
        self.slider, self.automatic = QSlider(Qt.Orientation.Horizontal), QCheckBox("Auto")
        self.reading = label(style="hint")
        self.slider.setAccessibleName(name)
        self.automatic.setAccessibleName(f"Automatic {name.lower()}")
        self.reading.setAccessibleName(f"{name} in use")
        self.reading.setMinimumWidth(self.fontMetrics().horizontalAdvance("000.0 ms"))
        self.slider.valueChanged.connect(
            lambda step: self.requested.emit(self._control.values[step])
        )
        self.automatic.clicked.connect(
            lambda is_on: self.requested.emit(None if is_on else self._control.value)
        )
        row = side_by_side(self.slider, self.reading, self.automatic)
        row.setContentsMargins(0, 0, 0, 0)
        self.setLayout(row)

    def show_control(self, control: Control) -> None:
        self._control, (values, value, automatic) = control, control
        self.reading.setText(value_text(self._name, value) if values else "")
        self.automatic.setEnabled(automatic is not None)
        self.automatic.setChecked(bool(automatic))
        self.slider.setEnabled(bool(values) and not automatic)
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(max(len(values) - 1, 0))
                self.slider.setPageStep(max(len(values) // 20, 1))
                self.slider.setValue((value - values.start) // values.step)


class ControlRows:
    """One request at a time goes to the device, off the GUI thread, since USB can stall."""

    def __init__(self, context: Context, layout: QFormLayout) -> None:
        self._context, self._layout = context, layout
        self.rows = {name: ControlRow(name) for name in CONTROLS}
        self.hint = label(style="hint", wrap=True)
        for name, row in self.rows.items():
            row.requested.connect(partial(self._request, name))
            layout.addRow(name, row)
        layout.addRow(self.hint)
        self._device: CameraControls | None = None
        self._camera_name = ""
        self._wanted: Requests = {}
        """Set again when the same camera is opened at another size, or plugged in again."""
        self._pending: Requests = {}
        self._is_busy, self._read_s = False, 0.0
        self._show({})

    def refresh(self, camera: CameraSource | None, *, polls: bool) -> None:
        device = camera.controls if camera and camera.status.state == "running" else None
        if camera is None or (device is not None and camera.name != self._camera_name):
            self._wanted, self._camera_name = {}, camera.name if camera else ""
        if device is not self._device:
            self._device, self._pending, self._read_s = device, dict(self._wanted), 0.0
            self.hint.clear()
            self._show({})
        if self._pending or (polls and time.perf_counter() - self._read_s > POLL_S):
            self._exchange()

    def _request(self, name: str, value: int | None) -> None:
        self._wanted[name] = self._pending[name] = value
        self._exchange()

    def _exchange(self) -> None:
        if self._device is not None and not self._is_busy:
            requests, self._pending, self._is_busy = self._pending, {}, True
            self._context.tasks.run(
                partial(_apply, self._device, requests),
                partial(self._finish, self._device),
                self._context.banner.error,
            )

    def _finish(self, device: CameraControls, outcome: tuple[dict[str, Control], str]) -> None:
        self._is_busy, self._read_s = False, time.perf_counter()
        if self._pending:
            self._exchange()
        elif device is self._device:
            controls, report = outcome
            self._show(controls)
            if report or not controls:
                self.hint.setText(report or "This camera offers no exposure controls here.")

    def _show(self, controls: dict[str, Control]) -> None:
        for name, row in self.rows.items():
            self._layout.setRowVisible(row, name in controls)
            if name in controls:
                row.show_control(controls[name])


def value_text(name: str, value: int) -> str:
    return {"Exposure": f"{value / 10:g} ms", "White balance": f"{value} K"}.get(name, str(value))


def _apply(device: CameraControls, requests: Requests) -> tuple[dict[str, Control], str]:
    """What the device then reports, and a line on how it took the requests."""
    report = "The camera gets its own settings back when you leave it." if requests else ""
    for name, value in requests.items():
        try:
            device.set(name, value)
        except AamtrackError as error:
            return device.read(), f"{sentence(str(error))}."
    controls = device.read()
    for name, value in requests.items():
        control = controls.get(name)
        if value is not None and control and control.values and control.value != value:
            asked, taken = value_text(name, value), value_text(name, control.value)
            report = f"{name}: asked for {asked}, and the camera took {taken}."
    return controls, report
