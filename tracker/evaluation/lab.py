"""Experiments on one face: a fit's iterations, and the papers' tests of displacement and light."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tracker.aam.features.window import cut_window
from tracker.aam.fitters.classic import Classic
from tracker.aam.fitters.nonlinear import NonlinearFitter
from tracker.aam.fitters.personal import PersonalFitter
from tracker.aam.model.appearance import Example
from tracker.aam.model_file import Model
from tracker.evaluation.measures import IONITA_OFFSET, point_to_point
from tracker.evaluation.scores import displaced_start, score_fit
from tracker.progress import Progress
from tracker.sources.light import LIGHTS, relight
from tracker.tracking.frames import as_bgr
from tracker.tracking.synthesis import residual_error, residual_picture

DISPLACEMENTS = (0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
"""In face widths."""
LIGHT_TITLES = ("As it is", *(light.title for light in LIGHTS.values()))

_DIRECTIONS = np.exp(2j * np.pi * np.arange(8) / 8)
_MOST_FACE_PX, _SIDE_PER_FACE = 128, 3


class Iteration(NamedTuple):
    landmarks: np.ndarray
    residual: np.ndarray
    """A BGR picture of the texture less the model's; mid-grey is none."""
    error: float
    """The residual's root mean square, over that of the mean texture's pattern."""
    distance: float
    """The mean distance from the face's own landmarks, in face widths."""


class Convergence(NamedTuple):
    """The share of fits, from starts in eight directions, that meet Ionita's criterion."""

    by_displacement: np.ndarray
    """For each of DISPLACEMENTS."""
    by_light: np.ndarray
    """For each of LIGHT_TITLES, from as far as Ionita's start."""


def iterations(
    model: Model, frame: np.ndarray, landmarks: np.ndarray, shift_px: tuple[float, float]
) -> list[Iteration]:
    """The start and each step of a fit that begins as the mean shape, this far from the face.

    A classic fitter's steps are its iterations, and its error never rises within a window. The
    others step by level, and their residual is that of the combined model's closest texture.
    """
    model, frame = _unjudged(model), as_bgr(frame)
    appearance, fitter, truth = model.appearance, model.fitter, model.shape.completed(landmarks)
    width = model.shape.pose_of(truth).scale
    start = displaced_start(model, truth, complex(*shift_px) / width)
    steps: list[tuple[np.ndarray, np.ndarray]] = []
    if isinstance(fitter, Classic):
        fitter.search(frame, start, steps)
    else:
        path = [start, fitter.screen(frame, start)[0], fitter.fit(frame, start).points]
        if isinstance(fitter, NonlinearFitter):
            _, half = fitter.windows(frame, model.shape.pose_of(path[1]))
            path.insert(2, fitter.rough_points(half, path[1]))
        for points in path:
            texture, _ = appearance.texture(frame, points)
            _, closest = appearance.synthesize(appearance.parameters(points, texture))
            steps.append((points, texture - closest))
    n = len(landmarks)
    return [
        Iteration(
            points[:n],
            residual_picture(appearance, residual.reshape(appearance.mean.shape)),
            residual_error(appearance, residual),
            point_to_point(points[:n], truth[:n]) / width,
        )
        for points, residual in steps
    ]


def papers_tests(
    models: Mapping[str, Model],
    frame: np.ndarray,
    landmarks: np.ndarray,
    progress: Progress = lambda done, total: None,
) -> dict[str, Convergence]:
    """For each named model, with `landmarks` as the truth. `progress` may raise `Cancelled`."""
    results, done = {}, itertools.count(1)
    total = len(models) * (len(DISPLACEMENTS) + len(LIGHT_TITLES))

    def converged(model: Model, faces: Sequence[tuple[Example, float]]) -> np.ndarray:
        shares = []
        for face, amount in faces:
            offsets = amount * _DIRECTIONS if amount else [0j]
            shares.append(np.mean([score_fit(model, *face, at).meets_ionita for at in offsets]))
            progress(next(done), total)
        return np.array(shares)

    for name, model in models.items():
        # The face is centred, so that the edge of a side light's shadow falls down its middle.
        image, truth = _centred(model, as_bgr(frame), landmarks)
        lit = [image, *(relight(image, light) for light in LIGHTS)]
        results[name] = Convergence(
            converged(_unjudged(model), [((image, truth), amount) for amount in DISPLACEMENTS]),
            converged(_unjudged(model), [((each, truth), abs(IONITA_OFFSET)) for each in lit]),
        )
    return results


def _centred(model: Model, frame: np.ndarray, landmarks: np.ndarray) -> Example:
    pose = model.shape.pose_of(model.shape.completed(landmarks))
    face_px = min(pose.scale, _MOST_FACE_PX)
    window = cut_window(frame, pose, face_px, 2 * round(_SIDE_PER_FACE * face_px / 2))
    return window.pixels, window.placement.undo(np.array(landmarks, np.float64))


def _unjudged(model: Model) -> Model:
    """A personal model as the papers' AAM alone, with its own mean shape."""
    if isinstance(model.fitter, PersonalFitter):
        return Model(model.appearance, "classic", model.fitter.classic)
    return model
