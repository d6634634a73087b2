"""Every face several times over, in other light, cover and blur, cut out as the tracker cuts it."""

import cv2
import numpy as np
from rich.progress import track

from recipe.faces import Face
from recipe.pictures import Pictures
from recipe.work_folder import Arrays, WorkFolder, joined
from tracker.aam.model import ibug
from tracker.aam.model.shape import ShapeModel, Similarity
from tracker.tracking.people.embedding import CROP_PX, GRID, crop
from tracker.training.augment import photometric

_REACH, _STIFFNESS = 0.27, 0.4
_FACES_KEPT_TOGETHER = 4000
_LONDON_REPEATS = 2


def warp_of(shape: ShapeModel) -> np.ndarray:
    """(GRID², 68) weights that lay a grid over a face, and over none of the room behind it."""
    mean = shape.mean[: ibug.N_POINTS]
    steps = (np.arange(GRID) - 0.5) / (GRID - 2)
    top, chin = mean[17:27, 1].mean() - 0.2, mean[8, 1] - 0.02
    rows = top + (chin - top) * steps
    half_widths = mean[16, 0] * np.interp(steps, (0, 0.25, 0.6, 1), (0.72, 0.92, 0.88, 0.45))
    places = (np.outer(half_widths, 2 * steps - 1) + 1j * rows[:, None]).ravel()
    points = mean @ (1, 1j)

    def covariance(some: np.ndarray) -> np.ndarray:
        """Of a Gaussian process: any affine map, and a smooth bend."""
        affine = 1 + (some[:, None] * points.conj()).real
        return 1e4 * affine + np.exp(-0.5 * np.abs((some[:, None] - points) / _REACH) ** 2)

    known = covariance(points) + _STIFFNESS * np.eye(len(points))
    weights = np.linalg.solve(known, covariance(places).T).T
    return (weights + (1 - weights.sum(1, keepdims=True)) / len(points)).astype(np.float32)


def crops(folder: WorkFolder, pictures: Pictures, shape: ShapeModel) -> Arrays:
    """`pixels`, and the index of the `face` that each shows."""
    faces, warp = pictures.faces, warp_of(shape)

    def cut(face: Face, rng: np.random.Generator, more_error: float = 0) -> np.ndarray:
        """By points that are about as wrong as a fit's."""
        pose, error = shape.pose_of(face.points), 0.004 + rng.exponential(0.005) + more_error
        # A model without iBUG's points gives only the pose.
        points = shape.mean if rng.random() < 0.06 else pose.undo(face.points)
        turn, shift = rng.normal(0, error, (2, 2)) @ (1, 1j)
        points = points + rng.normal(0, 2 * error, points.shape)
        points = pose.apply(Similarity(1 + 2 * turn, shift).apply(points))
        return crop(face.image, warp @ points[: ibug.N_POINTS].astype(np.float32))

    def three(index: int, rng: np.random.Generator) -> list[np.ndarray]:
        """A whole picture is slow to make and often harsh, so two are only lit anew."""
        plain, (dressed, seen, _) = faces[index], pictures.picture(rng, index)
        shade = np.sqrt(photometric.cast_shadow(CROP_PX, rng))
        small = cv2.resize(cut(plain, rng), (int(rng.integers(24, 64)),) * 2)
        lit = cut(plain, rng), photometric.lit_by(cv2.resize(small, shade.shape), 1.1 * shade)
        harsh = cut(dressed, rng, 0.01 * float((~seen).mean()))
        return [harsh, *(photometric.photographed(pixels, 0.4, rng) for pixels in lit)]

    def some(first: int) -> Arrays:
        rng = np.random.default_rng([folder.seed, first])
        indices = range(len(faces))[first : first + _FACES_KEPT_TOGETHER]
        shown = np.repeat(indices, [_LONDON_REPEATS if faces.whole(i) else 1 for i in indices])
        pixels = np.array([pixels for i in shown.tolist() for pixels in three(i, rng)])
        return {"pixels": pixels, "face": shown.repeat(3)}

    return joined(
        folder.cached(f"identity/crops/{first}", lambda first=first: some(first))  # type: ignore[misc]
        for first in track(range(0, len(faces), _FACES_KEPT_TOGETHER), "identity crops")
    )
