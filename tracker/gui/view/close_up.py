"""A zoomed view of one face with its points, which the lab and the corrector let the user move."""

import cv2
import numpy as np
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt
from PyQt6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PyQt6.QtWidgets import QWidget

from tracker.gui.preferences import Preferences
from tracker.gui.view.canvas import INSET, NO_PICTURE, REFERENCE
from tracker.gui.view.drawing import Placement, draw_chip
from tracker.gui.view.surface import Surface
from tracker.results.scheme import Scheme
from tracker.sessions.overlay import FACE_COLOURS, draw_contours

Key = Qt.Key
ARROWS: dict[int, tuple[int, int]] = {
    Key.Key_Left: (-1, 0),
    Key.Key_Right: (1, 0),
    Key.Key_Up: (0, -1),
    Key.Key_Down: (0, 1),
}


class CloseUp(QWidget):
    def __init__(self, name: str, preferences: Preferences) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(240, 160)
        self._mirror, self._private = preferences.mirror, preferences.private
        self._surface = Surface()
        self.image: np.ndarray | None = None
        self.scheme: Scheme | None = None
        self.points: np.ndarray | None = None
        self.reference: np.ndarray | None = None
        """Drawn in pink, under the points."""
        self.selected: int | None = None
        self.note = ""
        self.centre, self.span_px = np.zeros(2), 1.0
        """The frame's point in the middle, and how much of the frame the shorter side shows."""
        for preference in (self._mirror, self._private):
            preference.changed.connect(lambda _: self.update())

    def look_at(self, points: np.ndarray, margin: float) -> None:
        low, high = points.min(0), points.max(0)
        self.centre, self.span_px = (low + high) / 2, margin * max(float((high - low).max()), 8)
        self.update()

    def placement(self) -> Placement:
        size = np.array([self.width(), self.height()], float)
        size *= self.span_px / size.min()
        region = *(self.centre + 0.5 - size / 2).tolist(), *size.tolist()
        return Placement(QRectF(self.rect()), region, self._mirror.value)

    def in_frame(self, position: QPointF) -> np.ndarray:
        return np.array(self.placement().in_frame(position))

    def direction_of(self, key: int) -> np.ndarray:
        """In the frame, of an arrow key as seen on screen."""
        return np.sign(self.placement().scale) * ARROWS[key]

    def takes_key(self, key: int) -> bool:
        """From the window's shortcuts."""
        return key in ARROWS

    def event(self, event: QEvent | None) -> bool:
        is_override = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        if is_override and isinstance(event, QKeyEvent) and self.takes_key(event.key()):
            event.accept()
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        placement, ratio = self.placement(), self.devicePixelRatioF()
        surface = self._surface.cover(placement.area, ratio)
        if self.image is None or self._private.value:
            surface.fill(NO_PICTURE)
        else:
            # Unlike a crop, a warp keeps the fractions of a pixel that a high zoom shows.
            matrix = np.c_[np.diag(placement.scale * ratio), placement.shift * ratio - 0.5]
            picture = cv2.warpAffine(self.image, matrix, surface.pixels.shape[::-1])
            surface.fill_with(picture, mirror=False)
        if self.points is not None and self.scheme is not None:
            if self.reference is not None:
                draw_contours(surface, placement.apply(self.reference), self.scheme, REFERENCE, 1.2)
            shown = placement.apply(self.points)
            draw_contours(surface, shown, self.scheme, FACE_COLOURS[0], 1.2)
            surface.dots(shown, "#c0000000", 7)
            surface.dots(shown, FACE_COLOURS[0], 5)
            if self.selected is not None:
                surface.rings(shown[[self.selected]], 9, "#c0000000", 4)
                surface.rings(shown[[self.selected]], 9, "#ffffff", 2)
        with QPainter(self) as painter:
            surface.show(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.note:
                draw_chip(painter, self.note, QPointF(INSET, INSET))
