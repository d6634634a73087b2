"""Rebuild models/parts.npz from the public sets. models/README.md says how to lay them out.

    python scripts/build_parts.py DATA WORK

Each step keeps its results in WORK, so a run that is stopped goes on where it was.
"""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import torch
import typer
from recipe.faces import Faces
from recipe.gaze_teacher import GazeTeacher
from recipe.labelling import Labelling
from recipe.pairs import Pairs
from recipe.part_training import train
from recipe.pictures import SIGHT_PITCHES, SIGHT_YAWS
from recipe.relabelling import agreed_gaze, observations, set_gaze
from recipe.rendering import sight_table
from recipe.scenes import Scenes
from recipe.work_folder import Arrays, WorkFolder, joined
from rich.progress import track

from tracker.aam.arrays import prefixed
from tracker.resources import MODELS

STEPS = {"head": 6000, "eye": 6000, "brow": 4000, "mouth": 6000}
N_CHUNKS, _BATCHES_PER_CHUNK = 40, 20


def pair_maker(folder: WorkFolder, *, held_out: bool = False) -> Pairs:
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
    scenes = Scenes(folder.data, held_out=held_out)
    return Pairs(labelling, faces, seen["sunglasses"], scenes, sight["table"], held_out=held_out)


def chunk(folder: WorkFolder, pairs: Pairs, k: int) -> Arrays:
    rng = np.random.default_rng([folder.seed, k])
    return folder.cached(
        f"pairs/{k}", lambda: joined(pairs.batch(rng) for _ in range(_BATCHES_PER_CHUNK))
    )


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)], work: Path, seed: int = 0
) -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    folder = WorkFolder(data, work, seed)
    pairs = pair_maker(folder)
    examples = joined(chunk(folder, pairs, k) for k in track(range(N_CHUNKS), "pairs"))
    arrays = {"template": pairs.frontal}
    for name, steps in STEPS.items():
        weights = folder.cached(f"parts/{name}", lambda: train(name, examples, steps, {}, seed))  # noqa: B023
        arrays |= prefixed(name, {key: each.T.astype(np.float16) for key, each in weights.items()})
    np.savez_compressed(MODELS / "parts.npz", allow_pickle=False, **arrays)


if __name__ == "__main__":
    typer.run(main)
