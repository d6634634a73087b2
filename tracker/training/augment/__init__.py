"""Many training pictures from each annotated face."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.aam import ibug
from tracker.aam.appearance import Example
from tracker.aam.shape import ShapeModel
from tracker.aam.window import cut_window
from tracker.training.augment import camera, expressions, occluders, relief

_SIDE_PER_FACE = 1.9
_MOST_GRID_CELLS = 40


class Picture(NamedTuple):
    image: np.ndarray
    points: np.ndarray
    visible: np.ndarray
    """(N,) False where a point is covered or cut off."""


def augmented(
    example: Example, backdrop: np.ndarray, shape: ShapeModel, rng: np.random.Generator
) -> Picture:
    """One random variant of a face. Occluders are cut from the rim of `backdrop`."""
    is_ibug = ibug.is_scheme_of(shape.mean)
    harsh = rng.random() < 0.55
    small = harsh and rng.random() < 0.35
    face_px = np.exp(rng.uniform(*np.log((34, 90) if small else (90, 135))))
    image, points = _upright(example, shape, face_px)
    if is_ibug:
        if rng.random() < 0.5:
            image = cv2.flip(image, 1)
            points = points[ibug.MIRRORED] * (-1, 1) + (len(image) - 1, 0)
        image, points = _act(image, points, shape, rng)
    visible = np.ones(len(points), bool)
    if harsh:
        for _ in range(rng.choice(3, p=(0.6, 0.33, 0.07))):
            visible &= occluders.occlude(image, points, backdrop, rng)
        if is_ibug and rng.random() < 0.5:
            image = camera.lit_by(image, _lamp_light(len(image), points, shape, rng))
        elif rng.random() < 0.3:
            image = camera.lit_by(image, camera.cast_shadow(len(image), rng))
    image = camera.photographed(image, 1.0 if harsh else 0.25, rng)
    if harsh and rng.random() < 0.33:
        visible &= occluders.cut_off(image, points, rng)
    return Picture(image, points, visible)


def faceless(backdrop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    image = occluders.clutter(192, backdrop, rng)
    if rng.random() < 0.4:
        image = camera.lit_by(image, camera.cast_shadow(len(image), rng))
    return camera.photographed(image, rng.choice([0.25, 1]), rng)


def _upright(example: Example, shape: ShapeModel, face_px: float) -> Example:
    image, points = example
    window = cut_window(image, shape.pose_of(points), face_px, round(_SIDE_PER_FACE * face_px))
    return window.pixels, window.placement.undo(points)


def _act(
    image: np.ndarray, points: np.ndarray, shape: ShapeModel, rng: np.random.Generator
) -> Example:
    if rng.random() < 0.6:
        pose = shape.pose_of(points)
        moved = pose.apply(expressions.restyled(pose.undo(points), shape.mean, rng))
        shift = _spread(moved, points - moved, len(image))
        shift += np.indices(shift.shape[:2], np.float32)[::-1].transpose(1, 2, 0)
        image = cv2.remap(image, shift, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        expressions.paint_open_mouth(image, moved, points[66, 1] - points[62, 1], rng)
        points = moved
    if rng.random() < 0.2:
        amount = min(rng.uniform(0.15, 1.5), 1)
        eyes = [ibug.RIGHT_EYE, ibug.LEFT_EYE]
        for eye in eyes if rng.random() < 0.8 else [eyes[rng.integers(2)]]:
            expressions.lower_lid(image, points, eye, amount, rng)
    if rng.random() < 0.1:
        occluders.add_glasses(image, points, rng)
    return image, points


def _lamp_light(
    side: int, points: np.ndarray, shape: ShapeModel, rng: np.random.Generator
) -> np.ndarray:
    on_relief = _spread(points, shape.mean, side)
    shading = relief.shadings()[rng.integers(len(relief.shadings()))]
    ambient = np.exp(rng.uniform(np.log(0.025), np.log(0.4)))
    lamp = relief.look_up(shading, on_relief[..., 0], on_relief[..., 1])
    return ambient + rng.uniform(0.9, 1.7) * lamp


def _spread(points: np.ndarray, values: np.ndarray, side: int) -> np.ndarray:
    """(side, side, 2): a thin-plate spline through values at the points."""
    from scipy.interpolate import RBFInterpolator

    cells = min(_MOST_GRID_CELLS, side // 4)
    axis = (np.arange(cells) + 0.5) / cells
    grid = np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2)
    field = RBFInterpolator((points + 0.5) / side, values, smoothing=1e-5)(grid)
    return cv2.resize(field.reshape(cells, cells, 2).astype(np.float32), (side, side))
