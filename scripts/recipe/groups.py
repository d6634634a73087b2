"""Evaluation disaggregated by FairFace's groups, for the model card."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from recipe.faces import TAUGHT, Faces, is_held_out
from recipe.teacher import PADDING_PX, with_margin
from recipe.work_folder import WorkFolder
from tracker import Tracker
from tracker.evaluation.report import table


def group_table(folder: WorkFolder, faces: Faces, model: Path) -> str:
    """On the held-out photographs: the share found, and the error against the teacher's labels."""
    with (folder.data / "fairface" / "fairface_label_train.csv").open(encoding="utf-8") as file:
        groups = {Path(row["file"]).name: row["race"] for row in csv.DictReader(file)}
    tracker, found, errors = Tracker(model=model), defaultdict(list), defaultdict(list)

    def central(image: np.ndarray) -> np.ndarray | None:
        shapes = (face.landmarks - PADDING_PX for face in tracker.find(with_margin(image)))
        return next((s for s in shapes if np.ptp(s[:, 1]) > len(image) / 3), None)

    for index, path in enumerate(folder.photographs):
        if is_held_out(index) and path.name in groups:
            found[groups[path.name]].append(central(folder.photograph(index)) is not None)
    for i in np.flatnonzero(faces.held_out & (faces.kinds == TAUGHT)).tolist():
        face, name = faces[i], folder.photographs[faces.photographs[i]].name
        if name in groups and (points := central(face.image)) is not None:
            distance = np.linalg.norm(points - face.points[: len(points)], axis=1).mean()
            errors[groups[name]].append(100 * distance / face.width_px)
    rows = (
        [g, len(found[g]), 100 * np.mean(found[g]), np.median(errors[g])] for g in sorted(found)
    )
    return table(["Group", "Faces", "Found %", "Median error"], rows)
