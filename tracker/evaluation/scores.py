"""The papers' displacement test: a fit from an offset start, and its scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tracker.aam.model import ibug
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model
from tracker.evaluation import measures


class Score(NamedTuple):
    """Of one fit. A measure that does not apply to the model is NaN."""

    face_px: float
    point_to_point_px: float
    point_to_curve_px: float
    eye_span_px: float
    texture_error: float
    feature_error: float
    evidence: float

    @property
    def point_to_point(self) -> float:
        """In face widths, like `point_to_curve`."""
        return self.point_to_point_px / self.face_px

    @property
    def point_to_curve(self) -> float:
        return self.point_to_curve_px / self.face_px

    @property
    def meets_ionita(self) -> bool:
        return self.point_to_curve < measures.IONITA_LIMIT

    @property
    def meets_giri(self) -> bool | None:
        return None if np.isnan(self.feature_error) else self.feature_error < measures.GIRI_LIMIT


def displaced_start(model: Model, truth: np.ndarray, offset: complex) -> np.ndarray:
    """The mean shape at the true pose, moved by `offset` face widths along the image's axes."""
    pose = model.shape.pose_of(truth)
    return Similarity(pose.turn, pose.centre + offset * pose.scale).apply(model.shape.mean)


def score_fit(
    model: Model, image: np.ndarray, truth: np.ndarray, offset: complex = measures.IONITA_OFFSET
) -> Score:
    """`truth` has the model's landmarks. Any further points, such as irises, are not scored."""
    whole, n = model.shape.completed(truth), len(truth)
    fit = model.fitter.fit(image, displaced_start(model, whole, offset))
    points = fit.points[:n]
    contours = [contour for contour in model.shape.contours if contour.max() < n]
    return Score(
        model.shape.pose_of(whole).scale,
        measures.point_to_point(points, truth),
        measures.point_to_curve(points, truth, contours),
        float(ibug.eye_span(truth)) if model.is_ibug68 else np.nan,
        measures.texture_error(model.appearance, image, fit.points),
        measures.feature_error(points, truth, model.shape.mean[:n]),
        fit.evidence,
    )


def summary(scores: Sequence[Score]) -> dict[str, float]:
    """Over all the fits, failures included. Shape errors are in % of the face's width."""
    point, curve = np.array([(s.point_to_point, s.point_to_curve) for s in scores]).T * 100
    return {
        "pt-pt": point.mean(),
        "median": np.median(point),
        "of eyes": 100 * np.mean([s.point_to_point_px / s.eye_span_px for s in scores]),
        "pt-crv": curve.mean(),
        "PTE": np.mean([s.texture_error for s in scores]),
        "Ionita %": 100 * np.mean([s.meets_ionita for s in scores]),
        "Giri %": 100 * np.array([s.meets_giri for s in scores], float).mean(),
    }
