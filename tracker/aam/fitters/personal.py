"""A person-specific AAM: the classic fitter places the points, and the general model judges."""

from dataclasses import dataclass

import numpy as np

from tracker.aam.arrays import Arrays
from tracker.aam.fitters.classic import Classic
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.nonlinear import NonlinearFitter

# The fine level's evidence is for the points after its own correction. So it is capped by the
# log-odds that the points were within 8% of the eye span before. On displaced fits of photographs,
# those fall in a line with the mean correction, and are even at this many face widths.
_MOST_CORRECTION, _EVIDENCE_PER_WIDTH = 0.044, 300.0


@dataclass(frozen=True, eq=False)
class PersonalFitter:
    classic: Classic
    general: NonlinearFitter
    """Its fine level gives the evidence, the point confidence and the readings, but no points."""

    @property
    def readings(self) -> dict[str, int]:
        return self.general.readings

    def fit(self, image: np.ndarray, start: np.ndarray, *, near: bool = False) -> Fit:
        points = self.classic.search(image, start).points
        place = self.general.shape.pose_of(points)
        judged = self.general.refine(*self.general.windows(image, place), points)
        correction = np.linalg.norm(judged.points - points, axis=1).mean() / place.scale
        evidence = min(judged.evidence, _EVIDENCE_PER_WIDTH * (_MOST_CORRECTION - correction))
        return judged._replace(points=points, evidence=float(evidence))

    def screen(self, image: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
        return self.fit(image, start)[:2]

    def to_arrays(self) -> Arrays:
        return self.classic.to_arrays()
