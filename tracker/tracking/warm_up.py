"""Running every kernel once, on a picture that needs no file."""

import numpy as np

from tracker.aam.model import Model
from tracker.aam.modes import MODES
from tracker.aam.shape import Similarity
from tracker.tracking.identity import Identity
from tracker.tracking.inspection import inspect_face
from tracker.tracking.steadying import Steadier


def warm_up(model: Model) -> None:
    frame = np.random.default_rng(0).integers(0, 255, (96, 96, 3), np.uint8)
    for mode in MODES.values():
        mode.channels.orientations(mode.channels.compute(frame))
    fit = model.fitter.fit(frame, Similarity(50 + 0j, 48 + 48j).apply(model.shape.mean))
    Steadier(model.shape, fit).update(model.shape, fit, 0.03, 1.0)
    identity = Identity(0, fit.signature)
    identity.learn(fit.signature, 0.03)
    identity.likeness(fit.signature)
    if model.is_ibug68:
        identity.meter.measure(fit.points, fit.points, fit.point_confidence, 0.0, (96, 96), None)
    inspect_face(model, frame, fit.points)
