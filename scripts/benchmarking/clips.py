"""Tracking success, jitter and speed on a clip, against its reference file if it has one."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarking.contenders import Contender, TimedFrame, race
from benchmarking.figures import Figures, errors, median, percent, trajectory
from tracker.aam.model import ibug
from tracker.cli.runtime import say
from tracker.errors import AamtrackError
from tracker.pipeline.opening import open_source

HELD_BELOW = 10
_BOX_COLUMNS = ["frame", "x", "y", "width", "height"]


class Clip:
    """CLIP.npy holds frames × 68 × 2 points, NaN where unknown. CLIP.csv holds head boxes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = (0, 0)
        self._source = open_source(path)
        self.points = _read_points(path.with_suffix(".npy"))
        self.boxes = _read_boxes(path.with_suffix(".csv"))

    def frames(self, height: int | None, limit: int | None) -> Iterator[TimedFrame]:
        for frame in islice(self._source, limit):
            image, self.size = frame.image, frame.image.shape[1::-1]
            if height:
                way = cv2.INTER_AREA if height < len(image) else cv2.INTER_LINEAR
                image = cv2.resize(image, self.size_at(height), interpolation=way)
            yield image, frame.timestamp_s
        while self._source.warnings:
            say(f"warning: {self._source.warnings.pop()}")

    def size_at(self, height: int | None) -> tuple[int, int]:
        return (
            (max(round(self.size[0] * height / self.size[1]), 1), height) if height else self.size
        )


def _read_points(file: Path) -> np.ndarray | None:
    if not file.is_file():
        return None
    try:
        points = np.array(np.lib.format.open_memmap(file, "r"), float)
    except (OSError, ValueError) as error:
        raise AamtrackError(f"cannot read {file} as an array of numbers") from error
    if points.shape[1:] != (ibug.N_POINTS, 2):
        raise AamtrackError(f"{file} has the shape {points.shape}, not frames × 68 × 2")
    return points


def _read_boxes(file: Path) -> np.ndarray | None:
    if not file.is_file():
        return None
    try:
        header, *rows = file.read_text("utf-8-sig").strip().splitlines()
        if [name.strip(' "').lower() for name in header.split(",")] != _BOX_COLUMNS:
            say(f"warning: {file} is not used, as its columns are not {','.join(_BOX_COLUMNS)}")
            return None
        return np.loadtxt(rows, delimiter=",", quotechar='"', usecols=range(5), ndmin=2)
    except (OSError, ValueError) as error:
        raise AamtrackError(f"cannot read {file}: {error}") from error


def on_boxes(points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """For each box of a tracked frame: is the face centred in it, and of a size to match?"""
    boxes = boxes[(boxes[:, 0] >= 0) & (boxes[:, 0] < len(points))]
    faces, corner, size = points[boxes[:, 0].astype(int)], boxes[:, 1:3], boxes[:, 3:]
    centred = (np.abs(faces.mean(1) - corner - size / 2) < size / 2).all(1)
    ratio = np.ptp(faces, axis=1).mean(1) / size.mean(1)
    return centred & (ratio > 0.5) & (ratio < 2)


def following(
    contenders: Sequence[Contender], clip: Clip, height: int | None, limit: int | None
) -> Figures:
    figures = {}
    for name, run in race(contenders, clip.frames(height, limit)).items():
        points = (trajectory(run) + 0.5) * clip.size / clip.size_at(height) - 0.5
        row = {"frames": len(points), "found %": percent(np.isfinite(points[:, 0, 0]))}
        if clip.points is not None:
            if len(clip.points) < len(points):
                raise AamtrackError(f"{clip.path} has more frames than its reference points")
            truth = clip.points[: len(points)]
            apart = errors(points, truth)[np.isfinite(truth).all((1, 2))]
            row |= {"held %": percent(apart < HELD_BELOW), "median error": median(apart)}
        elif clip.boxes is not None:
            row["held %"] = percent(on_boxes(points, clip.boxes))
        # The second difference: steady motion counts for nothing.
        row["jitter"] = median(errors(points[:-2] + points[2:] - points[1:-1], points[1:-1]))
        row["ms"] = 1000 * run.cpu_s / len(points)
        figures[name] = row
    return figures
