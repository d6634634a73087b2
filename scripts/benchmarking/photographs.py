"""Accuracy on annotated photographs, detection included."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarking.contenders import Contender, TimedFrame, race
from benchmarking.figures import Figures, errors, mean, median, percent
from tracker.aam.model import ibug
from tracker.annotations import Dataset
from tracker.errors import AamtrackError

FAILED_ABOVE = 8
MISSED_ABOVE = 50
"""So far off, it is another face or none."""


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
