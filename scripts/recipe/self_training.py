"""Self-training: our own model labels the photographs that the teacher could not, mostly profiles.

A label is kept only if fits of a face and of its mirror image, at several sizes, agree.
"""

import cv2
import numpy as np

from recipe.faces import SELF_TAUGHT, Face
from recipe.points import MIRRORED
from recipe.rollouts import jittered
from recipe.work_folder import Arrays, WorkFolder, joined
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.mirror import unmirrored
from tracker.aam.fitters.nonlinear import HEAD_TURN
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model

_FITS_EACH_WAY = 3
_LEAST_EVIDENCE = 0.5
_MOST_SCATTER = 0.025
"""In face widths."""


def self_taught(folder: WorkFolder, name: str, model: Model, photographs: np.ndarray) -> Arrays:
    def label(index: int) -> Arrays:
        rng, image = np.random.default_rng([folder.seed, index]), folder.photograph(index)
        fits, flipped = (_fits(model, each, rng) for each in (image, cv2.flip(image, 1)))
        fits += [unmirrored(fit, MIRRORED, complex(image.shape[1] - 1)) for fit in flipped]
        shapes, rows = [fit.points for fit in fits], [fit.readings[HEAD_TURN] for fit in fits]
        points = np.mean(shapes, 0)
        scatter = np.linalg.norm(shapes - points, axis=2).mean() / model.shape.pose_of(points).scale
        u, _, vt = np.linalg.svd(np.mean(rows, 0).reshape(2, 3), full_matrices=False)
        return {
            "points": points,
            "rotation": np.vstack([u @ vt, np.cross(*(u @ vt))]),
            "scatter": scatter,
            "evidence": np.mean([fit.evidence for fit in fits]),
        }

    labels = folder.cached_each(f"{name}-fits", photographs.tolist(), label)
    kept = (labels["scatter"] < _MOST_SCATTER) & (labels["evidence"] > _LEAST_EVIDENCE)
    unknown = np.full(len(BLENDSHAPES), np.nan, np.float32)
    rows = zip(photographs[kept], labels["points"][kept], labels["rotation"][kept], strict=True)
    return joined(
        Face(folder.photograph(index), points, rotation, unknown, SELF_TAUGHT).packed(index)
        for index, points, rotation in rows
    )


def _fits(model: Model, image: np.ndarray, rng: np.random.Generator) -> list[Fit]:
    fitter, shape, side = model.fitter, model.shape, len(image)
    # London's profiles are small and far to one side; FairFace's fill the picture.
    width, reach = (0.28 * side, 0.7) if side > 300 else (0.72 * side, 0.3)
    starts = (
        Similarity(complex(width), side * (0.5 + 0.53j) + width * shift).apply(shape.mean)
        for shift in (-reach, 0, reach)
    )
    best = max((fitter.fit(image, start) for start in starts), key=lambda fit: fit.evidence)
    place = shape.pose_of(best.points)
    rough = place.undo(shape.simplified(best.points, 8))
    places = (jittered(place, rng, 0.02, 0.04, 0.04) for _ in range(_FITS_EACH_WAY))
    return [fitter.fit(image, each.apply(rough), near=True) for each in places]
