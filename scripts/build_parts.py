"""Rebuild models/parts.npz from the public sets. models/README.md says how to lay them out.

    python scripts/build_parts.py DATA WORK

Each step keeps its results in WORK, so a run that is stopped goes on where it was.
"""

from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
import typer
from recipe.faces import Faces
from recipe.gaze_teacher import GazeTeacher
from recipe.head_shape import is_resting
from recipe.labelling import Labelling
from recipe.pairs import Kind, Pairs
from recipe.part_training import train
from recipe.pictures import SIGHT_PITCHES, SIGHT_YAWS
from recipe.relabelling import agreed_gaze, observations, set_gaze
from recipe.rendering import sight_table
from recipe.scenes import Scenes
from recipe.work_folder import Arrays, WorkFolder, joined
from rich.progress import track

from tracker.aam.arrays import ArrayReader, prefixed
from tracker.aam.features.modes import DEFAULT_MODE
from tracker.aam.fitters.mirror import TWIN_SHAPES
from tracker.aam.fitters.parts import Networks, with_parts_read
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.aam.model_file import shipped_model
from tracker.evaluation.report import table
from tracker.resources import MODELS

STEPS = {"head": 19_000, "eye": 60_000, "brow": 16_000, "mouth": 13_000}
KINDS = {
    "pairs": Kind(True, 0, 0.28, 3),
    "clear": Kind(True, 1, 0.08, 2),
    "flat": Kind(False, 2.5, 0.03, 2),
    "turns": Kind(False, 0, 0.15, 4, (60, 100)),
    "covered": Kind(False, 1, 0.08, 2, (70, 130), 3.5),
}
_RESTING_QUANTILE = 0.7
"""So that most people at rest read about 0, not only the middle one."""
_TAILS = 0.9, 0.97, 0.99
N_CHUNKS, _BATCHES_PER_CHUNK = 20, 20


def pair_maker(folder: WorkFolder) -> Pairs:
    labelling, teacher = Labelling(folder), GazeTeacher(folder.data)
    faces = Faces(labelling.faces())
    seen = folder.cached_each(
        "observations",
        range(len(faces)),
        lambda i: observations(labelling.face(int(faces.photographs[i]), faces.shapes[i]), teacher),
    )
    faces.shapes = seen["shapes"]
    for each in zip(faces.shapes, faces.rotations, agreed_gaze(seen["gazes"]), strict=True):
        set_gaze(*each)
    # London's people are kept for the checks of the measures.
    faces.held_out |= np.array([faces.whole(i) for i in range(len(faces))])
    sight = folder.cached(
        "sight", lambda: {"table": sight_table(labelling, SIGHT_PITCHES, SIGHT_YAWS)}
    )
    return Pairs(labelling, faces, seen, Scenes(folder.data), sight["table"])


def chunk(folder: WorkFolder, pairs: Pairs, name: str, k: int) -> Arrays:
    rng = np.random.default_rng([folder.seed, list(KINDS).index(name), k])
    make = pairs.turn_batch if name == "turns" else pairs.batch
    batches = (make(KINDS[name], rng) for _ in range(_BATCHES_PER_CHUNK))
    return folder.cached(f"{name}/{k}", lambda: joined(batches))


def resting_weights(pairs: Pairs, networks: Networks) -> np.ndarray:
    """What the networks read on resting training faces. It also prints the action units' tails."""
    faces, model, fits = pairs.faces, shipped_model(DEFAULT_MODE), []
    resting = is_resting(faces.rotations, faces.shapes) & ~faces.held_out & pairs.is_clear
    for face in map(faces.__getitem__, np.flatnonzero(resting).tolist()):
        fit = model.fitter.fit(face.image, face.points, near=True)
        fits.append(with_parts_read(fit, face.image, networks))
    weights = np.array([fit.readings["blendshape_weights"] for fit in fits])
    weights = (weights + weights[:, TWIN_SHAPES]) / 2
    quantiles = np.quantile(weights, [_RESTING_QUANTILE, *_TAILS], axis=0)
    above = (quantiles[1:] - quantiles[0]) / (1 - quantiles[0])
    rows = [
        [name, *tail]
        for name, tail in zip(BLENDSHAPES, above.T, strict=True)
        if "Right" not in name
    ]
    print(table([f"{len(fits)} resting faces", *map(str, _TAILS)], rows))
    return quantiles[0]


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)], work: Path, seed: int = 0
) -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    folder = WorkFolder(data, work, seed)
    pairs = pair_maker(folder)
    chunks = {
        name: [chunk(folder, pairs, name, k) for k in track(range(N_CHUNKS), name)]
        for name in KINDS
    }
    arrays = {"template": pairs.frontal}
    for name, steps in STEPS.items():
        kinds = [
            kind
            for kind in KINDS
            if kind not in (("flat", "covered") if name == "head" else ("turns",))
        ]
        keys = name, f"{name}.labels", "head.seen", "facing"
        examples = joined(
            {key: each[key] for key in keys} for kind in kinds for each in chunks[kind]
        )
        weights = folder.cached(f"parts/{name}", partial(train, name, examples, steps, seed))
        arrays |= prefixed(name, {key: each.T.astype(np.float16) for key, each in weights.items()})
    arrays["resting_weights"] = resting_weights(pairs, Networks.from_arrays(ArrayReader(arrays)))
    np.savez_compressed(MODELS / "parts.npz", allow_pickle=False, **arrays)


if __name__ == "__main__":
    typer.run(main)
