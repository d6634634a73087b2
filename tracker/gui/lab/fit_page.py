"""Dragging a fit away, and stepping through its iterations."""

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QMouseEvent
from PyQt6.QtWidgets import QGridLayout, QWidget

from tracker.evaluation.lab import Iteration, iterations
from tracker.gui.controls import label
from tracker.gui.lab.parts import Chart, Picture, Subject
from tracker.gui.panels.form import Slider, side_by_side
from tracker.gui.preferences import Preferences
from tracker.gui.theme import Theme
from tracker.gui.view.close_up import ARROWS, CloseUp
from tracker.results.scheme import Scheme

FIRST_SHIFT, KEY_SHIFT, MOST_SHIFT = (0.1, 0.05), 0.02, 0.6
"""In face widths."""
HINT = "Drag the fit away, or move it with the arrows. Then step it back towards the pink points."


class StartView(CloseUp):
    dragged = pyqtSignal(object)
    """By so many of the frame's pixels."""

    def __init__(self, preferences: Preferences) -> None:
        super().__init__("Start of the fit", preferences)
        self.setCursor(Qt.CursorShape.SizeAllCursor)
        self.face_px = 1.0
        self._held = np.zeros(2)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is not None:
            self._held = self.in_frame(event.position())
            self.dragged.emit(np.zeros(2))

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event is not None:
            before, self._held = self._held, self.in_frame(event.position())
            self.dragged.emit(self._held - before)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event is not None and event.key() in ARROWS:
            self.dragged.emit(KEY_SHIFT * self.face_px * self.direction_of(event.key()))
        else:
            super().keyPressEvent(event)


class FitPage(QWidget):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._subject: Subject | None = None
        self._shift = np.array(FIRST_SHIFT)
        self.steps: list[Iteration] = []
        self.view, self.residual = StartView(preferences), Picture("Residual", preferences)
        self.view.dragged.connect(self._move)
        self.step = Slider("Iteration", range(2), str)
        self.step.bar.setTracking(True)
        self.step.bar.setPageStep(1)
        self.step.bar.valueChanged.connect(self._show_step)
        self.charts = [
            Chart("Error of the texture: the residual's RMS", "Iteration"),
            Chart("Error of the points, % of the face's width", "Iteration"),
        ]
        self.curves = [chart.plot(symbol="o", symbolSize=6) for chart in self.charts]
        self._cursors = [pg.InfiniteLine(0) for _ in self.charts]
        table = QGridLayout(self)
        table.addWidget(label(HINT, "hint", wrap=True), 0, 0, 1, 3)
        table.addWidget(self.view, 1, 0, 2, 1)
        table.addWidget(self.residual, 1, 1)
        caption = label("Residual. Mid-grey is a perfect match.", "hint", wrap=True)
        caption.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter)
        table.addWidget(caption, 2, 1)
        for row, (chart, cursor) in enumerate(zip(self.charts, self._cursors, strict=True), 1):
            chart.addItem(cursor)
            table.addWidget(chart, row, 2)
            table.setRowStretch(row, 1)
        steps = side_by_side(self.step)
        steps.insertWidget(0, label("Iteration"))
        table.addLayout(steps, 3, 0, 1, 3)
        for column, share in enumerate((5, 2, 4)):
            table.setColumnStretch(column, share)

    def use(self, subject: Subject) -> None:
        self._subject, view, shape = subject, self.view, subject.model.shape
        view.image, view.reference = subject.image, subject.landmarks
        view.scheme = Scheme.of(subject.model)
        view.face_px = shape.pose_of(shape.completed(subject.landmarks)).scale
        view.look_at(subject.landmarks, 2)
        self._move(np.zeros(2))

    def set_theme(self, theme: Theme) -> None:
        for n, chart in enumerate(self.charts):
            chart.set_theme(theme)
            self.curves[n].setPen(theme.series[n], width=2)
            self.curves[n].setSymbolPen(None)
            self.curves[n].setSymbolBrush(theme.series[n])
            self._cursors[n].setPen(theme.text)

    def _move(self, move_px: np.ndarray) -> None:
        if self._subject is None:
            return
        self._shift = (self._shift + move_px / self.view.face_px).clip(-MOST_SHIFT, MOST_SHIFT)
        x, y = (self._shift * self.view.face_px).tolist()
        self.steps = steps = iterations(*self._subject, (x, y))
        errors = np.array([(step.error, 100 * step.distance) for step in steps]).T
        ticks = [(n, str(n)) for n in range(0, len(steps), 1 + len(steps) // 10)]
        for chart, curve, values in zip(self.charts, self.curves, errors, strict=True):
            curve.setData(values)
            chart.setYRange(0, values.max(), padding=0.08)
            chart.getAxis("bottom").setTicks([ticks])
        self.step.bar.setValue(0)
        self.step.bar.setMaximum(len(steps) - 1)
        self._show_step()

    def _show_step(self) -> None:
        if self.steps:
            step = self.steps[number := self.step.bar.value()]
            self.view.points = step.landmarks
            self.view.note = f"Error {step.error:.2f} · {step.distance:.1%} of the face's width off"
            self.step.bar.setAccessibleDescription(self.view.note)
            self.view.update()
            self.residual.show_pixels(step.residual)
            for cursor in self._cursors:
                cursor.setValue(number)
