"""Heads of known pose and expression, projected without the code under test."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from tracker.aam.model import ibug
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.measures.head import HEAD, RESTING_WEIGHTS
from tracker.measures.meter import FaceMeter
from tracker.measures.observation import Lens, Observation
from tracker.results.scheme import Scheme

SIZE = (640, 480)
IBUG = Scheme(68, ibug.CONTOURS, np.array([[0, 1, 2]]), ibug.PARTS)
WITH_WEIGHTS = replace(IBUG, readings={"blendshape_weights": len(BLENDSHAPES)})
SURE = np.ones(68, np.float32)


def project(head=HEAD, angles_deg=(0, 0, 0), at_mm=(0, 0, 600), focal=500, size=SIZE):
    seen = Rotation.from_euler("XYZ", angles_deg, degrees=True).apply(head) + at_mm
    return np.ascontiguousarray(focal * seen[:, :2] / seen[:, 2:] + np.divide(size, 2))


def other_build(rng):
    """A head stretched smoothly all over, and part by part."""
    head = HEAD * rng.normal(1, (0.03, 0.03, 0.06))
    for part in (ibug.JAW, ibug.NOSE, np.arange(48, 68)):
        centre = head[part].mean(0)
        head[part] = centre + (head[part] - centre) * rng.normal(1, 0.05, 3)
        head[part] += rng.normal(0, (0, 1.5, 1.5))
    return head + rng.normal(0, 0.4, head.shape)


def pulling(head=HEAD, *, left=1.0, right=1.0, mouth_mm=0.0, smile_mm=0.0, brow_mm=0.0):
    """`left` and `right` multiply the gaps between the lids."""
    head = head.copy()
    for eye, share in ((ibug.LEFT_EYE, left), (ibug.RIGHT_EYE, right)):
        upper, lower = eye[[1, 2]], eye[[5, 4]]
        head[upper, 1] = head[lower, 1] + share * (head[upper, 1] - head[lower, 1])
    head[[55, 56, 57, 58, 59, 65, 66, 67], 1] += mouth_mm
    head[[48, 54, 60, 64], 1] += 0.4 * mouth_mm - 0.6 * smile_mm
    head[ibug.JAW, 1] += mouth_mm * np.sin(np.linspace(0, np.pi, 17)) ** 2
    head[48:, 0] *= 1 + smile_mm / HEAD[54, 0]
    head[17:27, 1] -= brow_mm
    return head


class Sitting:
    """One person in front of a camera."""

    def __init__(self, fps=30, size=SIZE, fov_deg=None, turn_deg=0, scheme=IBUG, steadiness=0.0):
        self.meter, self.time_s, self._steadiness = FaceMeter(scheme), 0.0, steadiness
        self._step_s, self.lens = (
            1 / fps,
            Lens.of(size, fov_deg, turn_deg),
        )

    def face(self, points, confidence=SURE, sureness=1.0, **weights):
        """`weights` are the blendshapes that the model reads otherwise than at rest."""
        self.time_s += self._step_s
        read = dict(zip(BLENDSHAPES, RESTING_WEIGHTS, strict=True)) | weights
        readings = {"blendshape_weights": np.float32([*read.values()])}
        when = self.time_s, self.lens, readings, self._steadiness
        return self.meter.face(0, sureness, Observation(points, points, confidence, *when))

    def show(self, points, confidence=SURE):
        face = self.face(points, confidence)
        return face.pose, face.expression

    def hold(self, points, seconds, confidence=SURE):
        """The expressions of every frame."""
        return [self.show(points, confidence)[1] for _ in range(round(seconds / self._step_s))]


def covering(*parts):
    confidence = SURE.copy()
    confidence[np.concatenate(parts)] = 0.05
    return confidence


def reading(points=None, confidence=SURE, **weights):
    """The face that a model with blendshapes gives on a first frame."""
    points = project() if points is None else points
    return Sitting(scheme=WITH_WEIGHTS).face(points, confidence, **weights)
