"""Accuracy on photographs, detection included: plain, masked, turned, irises and empty rooms."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarking.contenders import Contender, TimedFrame, race
from benchmarking.figures import Figures, errors, mean, median, percent
from tracker.aam.model import ibug
from tracker.annotations import Dataset
from tracker.errors import AamtrackError
from tracker.images import read_image
from tracker.sources.folders import is_image

FAILED_ABOVE = 8
MISSED_ABOVE = 50
"""Past this error, the fit is of another face or of none."""

YAW_BANDS = {"under 30° %": (0, 30), "30° to 60° %": (30, 60), "past 60° %": (60, 181)}
PUPIL_WITHIN = 5
WATCHED_ROOMS, WATCHED_FRAMES = 8, 30

_ABOVE_A_MASK = np.r_[17:28, 36:48]
# AFLW's points by number, each as the mean of some of iBUG's. Its two on the ears have none.
_AFLW = dict(enumerate([[17], [19], [21], [22], [24], [26], [36], [37, 38, 40, 41], [39], [42]]))
_AFLW |= {10: [43, 44, 46, 47], 11: [45], 13: [31], 14: [30], 15: [35]}
_AFLW |= {17: [48], 18: [62, 66], 19: [54], 20: [8]}


def find_dataset(path: Path) -> Dataset:
    dataset = Dataset.find([path])
    if dataset.n_points != ibug.N_POINTS:
        raise AamtrackError(f"{path} has {dataset.n_points} points a face; the rivals give 68")
    return dataset


def crops(dataset: Dataset, limit: int | None, truths: list[np.ndarray]) -> Iterator[TimedFrame]:
    """Each face with its surroundings. Its points are added to `truths` as it is given out."""
    for face in islice(dataset, limit):
        crop = face.cropped()
        truths.append(crop.points)
        yield crop.image, 0.0


def accuracy(contenders: Sequence[Contender], dataset: Dataset, limit: int | None) -> Figures:
    truths: list[np.ndarray] = []
    runs = race(contenders, crops(dataset, limit, truths), photographs=True)
    figures = {}
    for name, run in runs.items():
        nearest = np.array(
            [
                min((errors(points, truth) for points in faces), default=np.inf)
                for faces, truth in zip(run.faces, truths, strict=True)
            ]
        )
        found = nearest < MISSED_ABOVE
        figures[name] = {
            "faces": len(truths),
            "found %": percent(found),
            "mean error": mean(nearest[found]),
            "median error": median(nearest[found]),
            "failed %": percent(nearest > FAILED_ABOVE),
            "ms": 1000 * run.cpu_s / len(truths),
        }
    return figures


class Labelled:
    """A folder with labels.csv, which has a column `file` and one for each of `names`."""

    def __init__(self, folder: Path, names: Sequence[str], limit: int | None) -> None:
        path = folder / "labels.csv"
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows = list(islice(csv.DictReader(file, skipinitialspace=True), limit))
            self.files = [folder / row["file"] for row in rows]
            values = [[float(row[name] or "nan") for name in names] for row in rows]
        except KeyError as error:
            raise AamtrackError(f"{path} has no column {error}") from error
        except (OSError, ValueError, csv.Error) as error:
            raise AamtrackError(f"cannot read {path}: {error}") from error
        if not rows:
            raise AamtrackError(f"{path} has no rows")
        self.values = np.array(values)

    def frames(self) -> Iterator[TimedFrame]:
        return ((read_image(file), 0.0) for file in self.files)


def _nearest(faces: Sequence[np.ndarray], truth: np.ndarray) -> float:
    """The least mean distance over the points that `truth` has. Infinite with no face."""
    known = np.isfinite(truth[:, 0])
    return min((np.linalg.norm(f - truth, axis=1)[known].mean() for f in faces), default=np.inf)


def with_mask(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Plain cloth from the bridge of the nose to just past the jaw."""
    outline = np.vstack([points[28], points[30] + 1.05 * (points[1:16] - points[30])])
    colour = (rng.uniform(20, 230) + rng.normal(0, 15, 3)).clip(0, 255).tolist()
    return cv2.fillPoly(image.copy(), [np.rint(outline).astype(np.int32)], colour, cv2.LINE_AA)


def masks(contenders: Sequence[Contender], dataset: Dataset, limit: int | None) -> Figures:
    truths: list[np.ndarray] = []
    rng = np.random.default_rng(0)
    frames = (
        (with_mask(image, truths[-1], rng), 0.0) for image, _ in crops(dataset, limit, truths)
    )
    figures = {}
    for name, run in race(contenders, frames, photographs=True).items():
        errors = [
            _nearest([face[_ABOVE_A_MASK] for face in faces], truth[_ABOVE_A_MASK])
            / ibug.eye_span(truth)
            for faces, truth in zip(run.faces, truths, strict=True)
        ]
        figures[name] = {
            "faces": len(truths),
            "fitted %": percent(100 * np.array(errors) < FAILED_ABOVE),
        }
    return figures


def turns(contenders: Sequence[Contender], folder: Path, limit: int | None) -> Figures:
    """The columns are yaw in degrees, size in pixels, and AFLW's x0, y0 to x20, y20."""
    labelled = Labelled(folder, ["yaw", "size", *(f"{a}{k}" for k in _AFLW for a in "xy")], limit)
    yaws, sizes = np.abs(labelled.values[:, :2]).T
    truths, figures = labelled.values[:, 2:].reshape(len(yaws), -1, 2), {}
    for name, run in race(contenders, labelled.frames(), photographs=True).items():
        nearest = [
            _nearest([np.array([f[some].mean(0) for some in _AFLW.values()]) for f in faces], truth)
            for faces, truth in zip(run.faces, truths, strict=True)
        ]
        errors = 100 * np.array(nearest) / sizes
        figures[name] = {"faces": len(errors), "median error": median(errors)} | {
            band: percent(errors[(low <= yaws) & (yaws < high)] < FAILED_ABOVE)
            for band, (low, high) in YAW_BANDS.items()
        }
    return figures


def eyes(contenders: Sequence[Contender], folder: Path, limit: int | None) -> Figures:
    """The error is the worse pupil's, in % of the distance between them."""
    labelled = Labelled(folder, ["right_x", "right_y", "left_x", "left_y"], limit)
    figures = {}
    for name, run in race(contenders, labelled.frames(), photographs=True).items():
        errors = np.full(len(labelled.files), np.inf)
        for k, truth in enumerate(labelled.values.reshape(-1, 2, 2)):
            misses = [np.linalg.norm(irises - truth, axis=1).max() for irises in run.irises[k]]
            errors[k] = 100 * np.nanmin([np.inf, *misses]) / np.linalg.norm(truth[0] - truth[1])
        figures[name] = {
            "faces": len(errors),
            "median error": median(errors),
            f"within {PUPIL_WITHIN} %": percent(errors <= PUPIL_WITHIN),
        }
    return figures


def empty_rooms(contenders: Sequence[Contender], folder: Path, limit: int | None) -> Figures:
    """Ghosts are counted in each picture alone. The time is for watching a few, at 640 × 480."""
    if not (files := sorted(filter(is_image, folder.glob("*")))[:limit]):
        raise AamtrackError(f"{folder} holds no pictures")
    alone = race(contenders, ((read_image(file), 0.0) for file in files), photographs=True)
    rooms = [cv2.resize(read_image(file), (640, 480)) for file in files[:WATCHED_ROOMS]]
    clip = [room for room in rooms for _ in range(WATCHED_FRAMES)]
    watched = race(contenders, ((room, k / 30) for k, room in enumerate(clip)))
    return {
        name: {
            "pictures": len(files),
            "with a face %": percent(np.array([bool(faces) for faces in run.faces])),
            "ms": 1000 * watched[name].cpu_s / len(clip),
        }
        for name, run in alone.items()
    }
