"""How first-frame accuracy holds under hard conditions and by skin tone, and how honest the
confidence is, on photographs with the 68 points. Errors are in % of the eye span.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from benchmarking.figures import errors, mean, percent
from benchmarking.photographs import FAILED_ABOVE, MISSED_ABOVE, find_dataset

from tracker import Tracker
from tracker.aam.features.modes import DEFAULT_MODE
from tracker.aam.fitters.confidence import GOOD_FIT_ERROR
from tracker.aam.model import ibug
from tracker.aam.model.appearance import Example
from tracker.evaluation.report import table
from tracker.training.augment import augmented, occluders
from tracker.training.trials import far_start

Condition = Callable[[np.ndarray, np.ndarray, np.random.Generator], Example]

# Bands of the individual typology angle, in degrees. It reads light and camera as well as skin.
TONES = {"light": (41, 180), "medium": (10, 41), "dark": (-180, 10)}


def glasses(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> Example:
    image = image.copy()
    occluders.add_glasses(image, points, rng)
    return image, points


def back_lit(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> Example:
    """The head at a fifth of its brightness, with noise, before a white wall."""
    width, mask = np.ptp(points[:, 0]), np.zeros(image.shape[:2], np.uint8)
    centre = points.mean(0) - (0, 0.1 * width)
    cv2.ellipse(mask, (tuple(centre), (1.3 * width, 1.7 * width), 0), (1,), -1)
    dim = image / 5 + rng.normal(0, 1.5, (*mask.shape, 1))
    return np.where(mask[..., None], dim, 250).clip(0, 255).astype(np.uint8), points


def small(image: np.ndarray, points: np.ndarray, _: np.random.Generator) -> Example:
    scale = 40 / np.ptp(points[:, 0])
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return image, (points + 0.5) * scale - 0.5


CONDITIONS: dict[str, Condition] = {
    "as taken": lambda image, points, _: (image, points),
    "drawn glasses": glasses,
    "back-lit": back_lit,
    "40 px wide": small,
}


def skin_angle(image: np.ndarray, points: np.ndarray) -> float:
    """atan((L* − 50) / b*) of the cheeks; NaN in a grey photograph."""
    cheeks = points[[2, 31, 41]].mean(0), points[[14, 35, 46]].mean(0)
    colour = np.mean([cv2.getRectSubPix(image, (9, 9), tuple(at)) for at in cheeks], (0, 1, 2))
    lightness, _, yellow = cv2.cvtColor(colour.astype("f4")[None, None] / 255, cv2.COLOR_BGR2Lab)[
        0, 0
    ]
    return float(np.degrees(np.arctan2(lightness - 50, yellow))) if np.ptp(colour) > 5 else np.nan


def by_condition(mode: str, examples: list[Example]) -> str:
    angles = np.array([skin_angle(*example) for example in examples])
    groups = {"all": np.ones(len(examples), bool)}
    groups |= {name: (low < angles) & (angles <= high) for name, (low, high) in TONES.items()}
    rng, rows = np.random.default_rng(0), []
    for name, condition in CONDITIONS.items():
        nearest = []
        for image, points in (condition(*example, rng) for example in examples):
            faces = Tracker(mode, max_faces=3).process(image, 0.0)
            nearest.append(min((errors(face.landmarks, points) for face in faces), default=np.inf))
        cells = [np.array(nearest)[members] for members in groups.values()]
        rows.append([name, *map(_summary, cells)])
    return table(
        ["found % / error / failed %", *(f"{n} ({m.sum()})" for n, m in groups.items())], rows
    )


def _summary(nearest: np.ndarray) -> str:
    found, failed = nearest < MISSED_ABOVE, nearest > FAILED_ABOVE
    return f"{percent(found):.0f} / {mean(nearest[found]):.2f} / {percent(failed):.0f}"


def _with_irises(points: np.ndarray) -> np.ndarray:
    """The eyes' middles stand in for the two points that the shipped models add."""
    return np.vstack([points, points[ibug.RIGHT_EYE].mean(0), points[ibug.LEFT_EYE].mean(0)])


def calibration(mode: str, examples: list[Example], fits: int = 4000) -> str:
    """Single fits of pictures as harsh as the training ones, from rough starts."""
    model, rng, results = Tracker(mode).model, np.random.default_rng(0), []
    examples = [(image, _with_irises(points)) for image, points in examples]
    for first, second in rng.integers(len(examples), size=(fits, 2)):
        picture = augmented(examples[first], examples[second][0], model.shape, rng)
        fit = model.fitter.fit(picture.image, far_start(model.shape, picture, rng))
        gap = np.linalg.norm(fit.points - picture.points, axis=1).mean()
        right = gap < GOOD_FIT_ERROR * model.shape.pose_of(picture.points).scale
        results.append((1 / (1 + np.exp(-fit.evidence)), right))
    stated, right = np.array(results).T
    bands = np.digitize(stated, [0.2, 0.5, 0.8, 0.95])
    members = [bands == band for band in np.unique(bands)]
    rows = [[m.sum(), 100 * mean(stated[m]), percent(right[m])] for m in members]
    return table(["fits", "stated %", "right %"], rows)


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--mode", default=DEFAULT_MODE)
    options = parser.parse_args(words)
    crops = (face.cropped() for face in find_dataset(options.folder))
    examples = [(crop.image, crop.points) for crop in crops]
    print(by_condition(options.mode, examples), calibration(options.mode, examples), sep="\n\n")


if __name__ == "__main__":
    main()
