"""From trained weights to a model, with its confidence calibrated on held-out faces and scenes."""

from dataclasses import replace

import numpy as np

from recipe.rollouts import Trial, nudged
from recipe.training import Pupil
from tracker.aam.fitters.confidence import GOOD_FIT_ERROR
from tracker.aam.fitters.nonlinear import NonlinearFitter
from tracker.aam.model.appearance import AppearanceModel, Example
from tracker.aam.model_file import Model
from tracker.tracking.fits import CARRIED_MODES
from tracker.training.regression import logistic

_TEXTURE_MODES, _TEXTURE_FACE_PX = 12, 48


def uncalibrated(pupil: Pupil, examples: list[Example]) -> Model:
    mode, shape = pupil.mode, pupil.shape
    appearance = AppearanceModel.learn(
        mode, shape, examples, face_px=_TEXTURE_FACE_PX, most_texture_modes=_TEXTURE_MODES
    )
    return Model(
        appearance, "nonlinear", NonlinearFitter(mode, shape, pupil.levels(), (0.5, 0.5, 0, 1, 0))
    )


def error_of(points: np.ndarray, trial: Trial) -> float:
    """In face widths, over the points that are seen. Infinite if there is no face."""
    if trial.picture is None:
        return np.inf
    distances = np.linalg.norm(points - trial.picture.face.points, axis=1)
    return float(distances[trial.picture.seen].mean() / trial.place.scale)


def calibrated(model: Model, trials: list[Trial], rng: np.random.Generator) -> Model:
    """The fits that it is calibrated on start as a search's do, and are then followed a frame."""
    fitter, shape = model.fitter, model.shape
    assert isinstance(fitter, NonlinearFitter)
    alone = [replace(fitter, calibration=(*only, 0, 1, 0)) for only in ((1, 0), (0, 1))]
    rows = []
    for trial in trials:
        start = nudged(trial.place, rng, 0.13, 0.15, 0.27).apply(shape.mean)
        start = shape.simplified(fitter.fit(trial.image, start).points, CARRIED_MODES)
        middle, fine = (each.fit(trial.image, start, near=True) for each in alone)
        rows.append((middle.evidence, fine.evidence, error_of(fine.points, trial)))
    cues, errors = np.split(np.array(rows, np.float32), [2], axis=1)
    right = errors[:, 0] < GOOD_FIT_ERROR
    weights = np.concatenate([logistic(some, right, [], 1.0)[0] for some in (cues, cues[:, 1:])])
    return replace(model, fitter=replace(fitter, calibration=tuple(weights.tolist())))
