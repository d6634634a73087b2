"""What the canvas shows: the whole frame, or a close view for each mode being compared."""

from collections import deque
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from tracker.gui.engine import Engine
from tracker.gui.view.drawing import Region
from tracker.results.face import Face
from tracker.results.result import Comparison, Result
from tracker.results.scheme import Scheme

AVERAGED_FRAMES = 30
CROP_PX = 192
CROP_PER_FACE = 1.55
CROP_SMOOTHING = 0.2
"""The weight of the newest frame in the crop's exponential moving average."""


class Pane(NamedTuple):
    mode: str
    faces: list[Face]
    scheme: Scheme
    region: Region
    picture: Callable[[], np.ndarray]
    """Of the region. Made only if it is drawn."""
    in_use: bool = True
    """Its results are the ones that are plotted, recorded and sent."""
    title: str = ""
    figures: tuple[str, ...] = ()


class Panes:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._recent: dict[tuple[object, ...], deque[tuple[float, ...]]] = {}
        self._frame_index = -1
        self._square: np.ndarray | None = None
        """The crop's centre and side."""

    def of(self, result: Result) -> list[Pane]:
        """In the order of the mode menu, so that choosing one does not move them."""
        image = result.frame.image
        if not result.comparisons:
            self._recent, self._square = {}, None
            whole = (0, 0, image.shape[1], image.shape[0])
            return [Pane(result.mode, result.faces, result.scheme, whole, lambda: image)]
        main = Comparison(result.mode, result.faces, result.fit_ms, result.rescued)
        entries = (main, *result.comparisons)
        followed = next((entry.faces[0] for entry in entries if entry.faces), None)
        region, close = self._face_crop(image, followed)
        order, panes, before = list(self._engine.modes), [], self._recent
        if result.frame.jumped or result.frame.index == self._frame_index:
            before = {}  # A paused frame's figures are its own.
        self._recent, self._frame_index = {}, result.frame.index
        for entry in sorted(entries, key=lambda entry: order.index(entry.mode)):
            key = (entry.mode, entry is main, result.model and result.model.is_personal)
            recent = self._recent[key] = before.get(key) or deque(maxlen=AVERAGED_FRAMES)
            confidence = entry.faces[0].confidence if entry.faces else 0.0
            apart_px = disagreement(result.faces, entry.faces)
            recent.append((confidence, entry.fit_ms, apart_px, bool(entry.rescued)))
            panes.append(
                Pane(
                    entry.mode,
                    entry.faces,
                    result.scheme if entry is main else _shipped_scheme(entry.mode),
                    region,
                    partial(self._mode_picture, entry.mode, close),
                    entry is main,
                    self._engine.title_of(entry.mode),
                    _figures(np.array(recent), entry is main),
                )
            )
        return panes

    def _face_crop(self, image: np.ndarray, face: Face | None) -> tuple[Region, np.ndarray]:
        """It stays where it was while no mode has a face."""
        height, width = image.shape[:2]
        if face is not None:
            low, high = face.landmarks.min(axis=0), face.landmarks.max(axis=0)
            goal = np.append((low + high) / 2, CROP_PER_FACE * (high - low).max())
            if self._square is None or np.abs(goal - self._square).max() > goal[2] / 6:
                self._square = goal
            self._square = self._square + CROP_SMOOTHING * (goal - self._square)
        x, y, size = (width / 2, height / 2, height) if self._square is None else self._square
        side = max(round(size), 8)
        x, y = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
        close = cv2.getRectSubPix(image, (side, side), (x, y))
        shrinking = cv2.INTER_AREA if side > 2 * CROP_PX else cv2.INTER_LINEAR
        close = cv2.resize(close, (CROP_PX, CROP_PX), interpolation=shrinking)
        return (x + 0.5 - side / 2, y + 0.5 - side / 2, side, side), close

    def _mode_picture(self, mode: str, close: np.ndarray) -> np.ndarray:
        from tracker.tracking.inspection import mode_picture

        picture = mode_picture(self._engine.modes[mode], close)
        # Distance maps are mostly white, on which the overlay would not show.
        return picture if picture.ndim == 3 else cv2.convertScaleAbs(picture, alpha=0.6)


def disagreement(reference: list[Face], faces: list[Face]) -> float:
    """The mean distance in pixels from the first reference face to the nearest of `faces`."""
    if not reference:
        return np.nan
    points = reference[0].landmarks
    alike = (face.landmarks for face in faces if face.landmarks.shape == points.shape)
    return min((np.linalg.norm(each - points, axis=1).mean() for each in alike), default=np.nan)


def _figures(recent: np.ndarray, in_use: bool) -> tuple[str, str]:
    confidence, fit_ms = recent[:, :2].mean(axis=0)
    apart_px = recent[:, 2]
    if rescued := recent[:, 3].mean():  # Those points are the general model's, not the mode's.
        verdict = f"Rescued {rescued:.0%}"
    elif in_use:
        verdict = "In use"
    elif np.isnan(apart_px[-1]):
        verdict = "Nothing to compare" if recent[-1, 0] else "No face"
    else:
        verdict = f"{np.nanmean(apart_px):.1f} px apart"
    return verdict, f"{confidence:.0%} · {fit_ms:.1f} ms"


@cache
def _shipped_scheme(mode: str) -> Scheme:
    from tracker.aam.model_file import shipped_model

    return Scheme.of(shipped_model(mode))
