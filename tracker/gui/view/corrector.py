"""What takes the picture's place while a replay is corrected."""

import numpy as np
from PyQt6.QtCore import QPointF, Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PyQt6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from tracker.gui.commands.correcting import Correcting
from tracker.gui.context import Context
from tracker.gui.controls import label
from tracker.gui.panels.form import button_for
from tracker.gui.preferences import Preferences
from tracker.gui.view.close_up import ARROWS, CloseUp, Key

HINT = (
    "Drag a point, or choose one with Page Up and Down and move it with the arrows. "
    "The wheel, + and - zoom. Pink is as recorded."
)
FACE_MARGIN, REACH_PX, NUDGE_PX, LEAST_SPAN_PX = 1.35, 14, 2, 12
ZOOMS: dict[int, float] = {Key.Key_Plus: 1.5, Key.Key_Equal: 1.5, Key.Key_Minus: 1 / 1.5}
POINT_STEPS: dict[int, int] = {Key.Key_PageDown: 1, Key.Key_PageUp: -1}


class PointEditor(CloseUp):
    """A drag moves the nearest point, or pans if none is near."""

    moved = pyqtSignal(object)
    grabbed = pyqtSignal()

    def __init__(self, preferences: Preferences) -> None:
        super().__init__("Points to correct", preferences)
        self._held: np.ndarray | None = None
        """The place in the frame that the mouse holds."""
        self._has_moved = False

    def let_go(self) -> None:
        self.selected = self._held = None

    def takes_key(self, key: int) -> bool:
        return key in ZOOMS or key == Key.Key_0 or (key in ARROWS and self.selected is not None)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is None or event.button() != Qt.MouseButton.LeftButton:
            return
        self.grabbed.emit()
        self._held, self._has_moved, self.selected = self.in_frame(event.position()), False, None
        if self.points is not None:
            gaps = np.linalg.norm((self.points - self._held) * self.placement().scale, axis=1)
            self._select(int(gaps.argmin()) if gaps.min() < REACH_PX else None)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event is None or self._held is None:
            return
        move = self.in_frame(event.position()) - self._held
        if self.points is None or self.selected is None:
            self.centre = self.centre - move
        else:
            self.points[self.selected] += move
            self._held, self._has_moved = self._held + move, self._has_moved or bool(move.any())
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        was_held, self._held = self._held is not None, None
        if was_held and self._has_moved:
            self.moved.emit(self.points)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event is not None:
            self._zoom(1.25 ** (event.angleDelta().y() / 120), self.in_frame(event.position()))

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        key, points, selected = event.key() if event else 0, self.points, self.selected
        if key in ZOOMS:
            has_point = points is not None and selected is not None
            self._zoom(ZOOMS[key], points[selected] if has_point else self.centre)  # type: ignore[index]
        elif points is not None and key == Key.Key_0:
            self.look_at(points, FACE_MARGIN)
        elif points is not None and key in POINT_STEPS:
            step = POINT_STEPS[key]
            self.grabbed.emit()
            self._select((min(step, 0) if selected is None else selected + step) % len(points))
            shown = self.placement().apply(points[self.selected])
            if not self.placement().area.contains(QPointF(*shown)):
                self.centre = points[self.selected].copy()
        elif event and points is not None and selected is not None and key in ARROWS:
            far = 5 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1
            points[selected] += far * NUDGE_PX * self.direction_of(key) / self.placement().scale[1]
            self.moved.emit(points)
        else:
            super().keyPressEvent(event)

    def _select(self, point: int | None) -> None:
        self.selected = point
        self.setAccessibleDescription("" if point is None else f"Point {point}")
        self.update()

    def _zoom(self, factor: float, about: np.ndarray) -> None:
        if self.image is not None:
            span_px = min(max(self.span_px / factor, LEAST_SPAN_PX), 2 * max(self.image.shape))
            self.centre = about + (self.centre - about) * span_px / self.span_px
            self.span_px = span_px
            self.update()


class Corrector(QWidget):
    def __init__(self, context: Context, correcting: Correcting) -> None:
        super().__init__()
        self._engine, self._correcting = context.engine, correcting
        self._shown: tuple[object, ...] = ()
        self.editor = PointEditor(context.preferences)
        self.editor.moved.connect(correcting.store)
        self.editor.grabbed.connect(self._pause)
        self.setFocusProxy(self.editor)
        row = QHBoxLayout()
        row.setContentsMargins(0, 4, 6, 0)
        row.addWidget(label(HINT, "caption", wrap=True), 1)
        for command in (correcting.doubts[0], correcting.undo, correcting.revert, correcting.train):
            row.addWidget(button := button_for(command))
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.editor, 1)
        column.addLayout(row)
        correcting.changed.connect(self._show)
        self.hide()

    def _pause(self) -> None:
        if self._engine.source is not None:
            self._engine.source.paused = True

    def _show(self) -> None:
        editor, result = self.editor, self._engine.latest
        corrections, target = self._correcting.corrections, self._correcting.target
        if result is None or corrections is None:
            return
        editor.image, editor.scheme, before = result.frame.image, result.scheme, self._shown
        if target is None:
            editor.points, editor.note, self._shown = None, "No face to correct here", ()
            editor.let_go()
            editor.look_at(np.array([(0, 0), editor.image.shape[1::-1]]), 1)
            return
        index, face = target
        self._shown = corrections, face.id, index
        editor.points, editor.note = corrections.landmarks(index, face.id), self._correcting.summary
        editor.reference = face.landmarks if corrections.is_corrected(index, face.id) else None
        if self._shown != before:
            editor.let_go()
            # The next frame keeps the zoom, so that one part can be corrected through a stretch.
            if before not in [(corrections, face.id, index + step) for step in (-1, 1)]:
                editor.look_at(editor.points, FACE_MARGIN)
        editor.update()
