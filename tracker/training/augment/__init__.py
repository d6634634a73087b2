"""Data augmentation: thin-plate spline warps (Bookstein 1989), relighting and occlusion."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from tracker.aam.features.window import cut_window
from tracker.aam.model import ibug
from tracker.aam.model.appearance import Example
from tracker.aam.model.shape import ShapeModel, Similarity, similarity
from tracker.training.augment import expressions, occluders, photometric, relief

_SIDE_PER_FACE = 1.9
_MOST_GRID_CELLS = 40


class TrainingPicture(NamedTuple):
    image: np.ndarray
    points: np.ndarray
    visible: np.ndarray
    """(N,) False where a point is covered or cut off."""


def augmented(
    example: Example, backdrop: np.ndarray, shape: ShapeModel, rng: np.random.Generator
) -> TrainingPicture:
    """One random variant of a face. Occluders are cut from the rim of `backdrop`."""
    is_ibug, mirrored = shape.scheme.begins_with_ibug, shape.scheme.mirrored
    harsh = rng.random() < 0.55
    small = harsh and rng.random() < 0.35
    face_px = np.exp(rng.uniform(*np.log((34, 90) if small else (90, 135))))
    image, points = _upright(example, shape, face_px)
    if mirrored is not None and rng.random() < 0.5:
        image = cv2.flip(image, 1)
        points = points[mirrored] * (-1, 1) + (len(image) - 1, 0)
    if is_ibug:
        image, points = _act(image, points, shape, rng)
    visible = np.ones(len(points), bool)
    if harsh:
        for _ in range(rng.choice(3, p=(0.6, 0.33, 0.07))):
            visible &= occluders.occlude(image, points, backdrop, rng)
        if is_ibug and rng.random() < 0.5:
            image = photometric.lit_by(image, _lamp_light(len(image), points, shape, rng))
        elif rng.random() < 0.3:
            image = photometric.lit_by(image, photometric.cast_shadow(len(image), rng))
    image = photometric.photographed(image, 1.0 if harsh else 0.25, rng)
    if harsh and rng.random() < 0.33:
        visible &= occluders.cut_off(image, points, rng)
    return TrainingPicture(image, points, visible)


def faceless(backdrop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    image = occluders.clutter(192, backdrop, rng)
    if rng.random() < 0.4:
        image = photometric.lit_by(image, photometric.cast_shadow(len(image), rng))
    return photometric.photographed(image, float(rng.choice([0.25, 1])), rng)


def _upright(example: Example, shape: ShapeModel, face_px: float) -> Example:
    image, points = example
    window = cut_window(image, shape.pose_of(points), face_px, round(_SIDE_PER_FACE * face_px))
    return window.pixels, window.placement.undo(points)


def _act(
    image: np.ndarray, points: np.ndarray, shape: ShapeModel, rng: np.random.Generator
) -> Example:
    if rng.random() < 0.6:
        mean, (known, extra) = _ibug_mean(shape), np.split(points, [ibug.N_POINTS])
        pose = Similarity(*similarity(mean, known))
        moved = pose.apply(expressions.restyled(pose.undo(known), mean, rng))
        if len(extra):  # Further points ride along with the skin.
            moved = np.r_[moved, extra + _spline(known, moved - known, len(image))(extra)]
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
    on_relief = _spread(points[: ibug.N_POINTS], _ibug_mean(shape), side)
    shading = relief.shadings()[rng.integers(len(relief.shadings()))]
    ambient = np.exp(rng.uniform(np.log(0.025), np.log(0.4)))
    lamp = relief.look_up(shading, on_relief[..., 0], on_relief[..., 1])
    return ambient + rng.uniform(0.9, 1.7) * lamp


def _ibug_mean(shape: ShapeModel) -> np.ndarray:
    """The mean of the first 68 points, centred and scaled as if there were no others."""
    mean = shape.mean[: ibug.N_POINTS]
    return (mean - mean.mean(0)) * (np.ptp(shape.mean[:, 0]) / np.ptp(mean[:, 0]))


def _spline(points: np.ndarray, values: np.ndarray, side: int) -> Callable:
    """A thin-plate spline through values at the points of an image `side` pixels wide."""
    from scipy.interpolate import RBFInterpolator

    spline = RBFInterpolator(points / side, values, smoothing=1e-5)
    return lambda places: spline(places / side)


def _spread(points: np.ndarray, values: np.ndarray, side: int) -> np.ndarray:
    """(side, side, 2): that spline at every pixel."""
    cells = min(_MOST_GRID_CELLS, side // 4)
    axis = (np.arange(cells) + 0.5) * side / cells - 0.5
    field = _spline(points, values, side)(np.stack(np.meshgrid(axis, axis), -1).reshape(-1, 2))
    return cv2.resize(field.reshape(cells, cells, 2).astype(np.float32), (side, side))
