"""Test-time augmentation by a horizontal flip, whose errors differ from a plain fit's."""

import cv2
import numpy as np

from tracker.aam.features.window import Window, warp_affine, warpable
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.nonlinear import (
    BLENDSHAPE_WEIGHTS,
    HEAD_TURN,
    MIRRORED_ROTATION,
    NonlinearFitter,
)
from tracker.aam.model.blendshapes import BLENDSHAPES, twin_of
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model

TWIN_SHAPES = np.array([BLENDSHAPES.index(twin_of(name)) for name in BLENDSHAPES])

_REACH = 1.3
"""In face widths from the centre. No window goes further."""
_ORDERS_AND_SIGNS = {
    BLENDSHAPE_WEIGHTS: (TWIN_SHAPES, np.ones(1, np.float32)),
    HEAD_TURN: (np.arange(6), MIRRORED_ROTATION),
}


def mirrored_fit(model: Model, image: np.ndarray, start: np.ndarray) -> Fit:
    """A near fit, given back unmirrored but for its window.

    A user's model gets a plain one, as it may know only one side of one person.
    """
    if (twins := model.scheme.mirrored) is None or not model.is_nonlinear:
        return model.fitter.fit(image, start, near=True)
    place, last = model.shape.pose_of(start), np.array(image.shape[1::-1]) - 1
    corners = start.mean(0) + np.outer((-_REACH, _REACH), (place.scale, place.scale))
    (left, top), (right, bottom) = np.nan_to_num(corners).clip(0, last).astype(int)
    flipped = cv2.flip(image[top : bottom + 1, left : right + 1], 1)
    fit = model.fitter.fit(flipped, (start[twins] - (right, top)) * (-1, 1), near=True)
    return unmirrored(fit, twins, complex(right, top))


def mirrored_refinement(model: Model, image: np.ndarray, fit: Fit) -> Fit:
    """The same by the fine level alone, for a fit that has converged."""
    fitter, twins = model.fitter, model.scheme.mirrored
    if twins is None or not isinstance(fitter, NonlinearFitter):
        return fitter.fit(image, fit.points, near=True)
    start = fit.uncorrected(fit.points)
    (turn, centre), fine = model.shape.pose_of(start), fitter.levels["fine"].layout.constants
    step, side = turn / fine.face_px, int(fine.side_px)
    corner = centre + step * (side - 1) * (0.5 - 0.5j)  # The top right one.
    pixels = warp_affine(warpable(image), -step, 1j * step, corner, side, side)
    flipped = Window(pixels, Similarity(step.conjugate(), -corner.conjugate()))
    return unmirrored(fitter.refine(flipped, fit.window, start[twins] * (-1, 1)), twins, 0j)


def unmirrored(fit: Fit, twins: np.ndarray, origin: complex) -> Fit:
    """`origin` is where the flipped picture's first pixel came from."""
    readings = {
        name: fit.readings[name][order] * signs
        for name, (order, signs) in _ORDERS_AND_SIGNS.items()
    }
    points = fit.points[twins] * (-1, 1) + (origin.real, origin.imag)
    correction = None if fit.correction is None else fit.correction[twins] * (-1, 1)
    return Fit(points, fit.evidence, fit.point_confidence[twins], fit.window, readings, correction)
