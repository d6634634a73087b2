"""Rebuild the shipped models from the public sets. models/README.md says how to lay them out.

    python scripts/build_models.py DATA WORK

Each step keeps its results in WORK, so a run that is stopped goes on where it was. The
models in this checkout are replaced.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # One thread makes pictures while another learns.

from pathlib import Path
from typing import Annotated, NamedTuple

import cv2
import numpy as np
import typer
from recipe.detector import train_detector
from recipe.faces import Faces
from recipe.groups import group_table
from recipe.head_shape import head_shape
from recipe.identity import identity_model
from recipe.labelling import Labelling
from recipe.layouts import shape_model
from recipe.pictures import SIGHT_PITCHES, SIGHT_YAWS, Pictures
from recipe.rendering import SITTINGS, Studio, sight_table
from recipe.rollouts import HardNegatives, Trials, mine_negatives
from recipe.scenes import Scenes
from recipe.self_training import self_taught
from recipe.training import Student, calibrated, examples_of, train, uncalibrated
from recipe.work_folder import Arrays, WorkFolder
from rich.progress import track

from tracker.aam.features.modes import DEFAULT_MODE
from tracker.aam.model_file import save_model
from tracker.measures.head import HEAD_FILE
from tracker.resources import MODELS


class Run(NamedTuple):
    name: str
    starts: dict[str, str]
    """Each mode that it trains, and the mode whose latest weights that one starts from."""
    pictures: int
    rate: float


FIRST = Run("first", {DEFAULT_MODE: ""}, 100_000, 0.002)
_NEAR_THE_DEFAULT = "i1i2", "rgb-none", "rgb-global", "rgb-channel", "gray", "clahe"
_OF_EDGES = "gradient", "distance-map", "oriented-distance"
_OF_DISTANCES = {mode: mode for mode in _OF_EDGES[1:]}
_FINE_TUNED = dict.fromkeys(_NEAR_THE_DEFAULT, DEFAULT_MODE)
_FINE_TUNED |= {
    "gradient": "gradient",
    "gradient-raw": "gradient",
    "distance-photometric": "distance-map",
}
LATER = (
    Run("second", {DEFAULT_MODE: DEFAULT_MODE}, 420_000, 0.0016),
    Run("edges", dict.fromkeys(_OF_EDGES, DEFAULT_MODE), 80_000, 0.0014),
    Run("third", {DEFAULT_MODE: DEFAULT_MODE}, 970_000, 0.0013),
    Run("distances", _OF_DISTANCES, 170_000, 0.0012),
    Run("fourth", {DEFAULT_MODE: DEFAULT_MODE}, 400_000, 0.0007),
    Run("kin", _FINE_TUNED, 8_000, 0.0003),
    Run("photometric", {"distance-photometric": "distance-photometric"}, 40_000, 0.0005),
)
_CALIBRATION_TRIALS = 3000


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)], work: Path, seed: int = 0
) -> None:
    cv2.setNumThreads(1)
    folder, scenes = WorkFolder(data, work, seed), Scenes(data)
    labelling = Labelling(folder)
    studio = Studio(labelling, scenes)
    parts = labelling.faces() + [part for sitting in SITTINGS for part in studio.faces(sitting)]
    sight = folder.cached(
        "sight", lambda: {"table": sight_table(labelling, SIGHT_PITCHES, SIGHT_YAWS)}
    )
    pictures = Pictures(Faces(parts), scenes, sight["table"])
    shape, examples = shape_model(pictures.faces), examples_of(pictures)
    weights: dict[str, Arrays] = {}

    def optimize(run: Run, negatives: HardNegatives = ()) -> None:
        starts = {mode: weights.get(start) for mode, start in run.starts.items()}
        size = run.pictures, run.rate
        weights.update(train(folder, run.name, starts, pictures, shape, *size, negatives))

    def student(mode: str) -> Student:
        return Student(mode, shape, examples, weights[mode], seed)

    optimize(FIRST)
    draft, left = uncalibrated(student(DEFAULT_MODE), examples), np.flatnonzero(~labelling.kept)
    faces = Faces([*parts, self_taught(folder, "first", draft, left)])
    pictures = Pictures(faces, scenes, sight["table"])
    np.savez(HEAD_FILE, allow_pickle=False, **head_shape(labelling, faces))
    for name, make in ("detector", train_detector), ("identity", identity_model):
        arrays = make(folder, pictures, shape)
        np.savez_compressed(MODELS / f"{name}.npz", allow_pickle=False, **arrays)
    negatives = mine_negatives(scenes)
    for run in LATER:
        optimize(run, negatives)

    held_out = Pictures(faces, Scenes(data, held_out=True), sight["table"], held_out=True)
    supply = Trials(held_out, shape, mine_negatives(held_out.scenes))
    rng = np.random.default_rng(seed)
    trials = [supply.next(rng) for _ in range(_CALIBRATION_TRIALS)]
    for mode in track(weights, "confidence"):
        model = calibrated(uncalibrated(student(mode), examples), trials, rng)
        save_model(model, MODELS / f"{mode}.npz")
    print(group_table(folder, faces, MODELS / f"{DEFAULT_MODE}.npz"))


if __name__ == "__main__":
    typer.run(main)
