"""Jitter and slip, on photographs that are filmed with a known motion and a noisy sensor."""

from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np

from benchmarking.contenders import Contender, TimedFrame, race
from benchmarking.figures import Figures, errors, mean, percent, trajectory
from tracker.aam.model import ibug
from tracker.annotations import AnnotatedFace

SIZE = (640, 480)
FPS = 30
EYE_SPAN_PX = 100
NOISE = 3.0
SETTLING, STILL, MOVING = 20, 30, 60
"""Frames in each phase."""


def path() -> tuple[np.ndarray, np.ndarray]:
    """For each frame, a and b: the point z from the picture's centre is shown at a z + b."""
    phase = 2 * np.pi * (np.arange(-SETTLING - STILL, MOVING) + 1).clip(0) / MOVING
    ease = np.sin(phase / 2)
    turn = np.exp(ease * (0.08 * np.sin(phase) + 0.12j * np.sin(2 * phase)))
    shift = EYE_SPAN_PX * ease * (0.6 * np.sin(phase) + 0.2j * np.sin(2 * phase))
    return turn, shift + complex(*SIZE) / 2


def film(face: AnnotatedFace) -> Iterator[TimedFrame]:
    rng = np.random.default_rng(0)
    zoom, centre = EYE_SPAN_PX / ibug.eye_span(face.points), complex(*face.points.mean(0))
    for index, (turn, shift) in enumerate(zip(*path(), strict=True)):
        a, b = turn * zoom, shift - turn * zoom * centre
        matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
        image = cv2.warpAffine(
            face.image, matrix, SIZE, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
        )
        noisy = image + NOISE * rng.standard_normal(image.shape, np.float32)
        yield noisy.round().clip(0, 255).astype(np.uint8), index / FPS


def jitter_and_slip(points: np.ndarray) -> tuple[float, float]:
    """Slip is from the tracker's own resting points, so a constant offset costs nothing."""
    turn, shift = path()
    unmoved = (points @ (1, 1j) - shift[:, None]) / turn[:, None]
    still, moving = np.split(np.dstack([unmoved.real, unmoved.imag])[SETTLING:], [STILL])
    found = still[np.isfinite(still[:, 0, 0])]
    slip = mean(errors(moving, found.mean(0))) if len(found) else np.nan
    return mean(errors(still[1:], still[:-1])), slip


def steadiness(contenders: Sequence[Contender], faces: Iterable[AnnotatedFace]) -> Figures:
    films = [race(contenders, film(face.cropped())) for face in faces]
    figures = {}
    for contender in contenders:
        points = np.array([trajectory(runs[contender.name]) for runs in films])
        jitter, slip = np.transpose([jitter_and_slip(one) for one in points])
        figures[contender.name] = {
            "faces": len(films),
            "found %": percent(np.isfinite(points[:, :, 0, 0])),
            "jitter": mean(jitter),
            "slip": mean(slip),
        }
    return figures
