"""Fit the linear map from MediaPipe's 478 points to the 68, which the benchmark stores.

    python scripts/fit_mediapipe_map.py FOLDER

Never give it the photographs that the benchmark will score. The stored map comes from the
training sets of 300-W (LFPW, HELEN and AFW).
"""

from pathlib import Path

import numpy as np
import typer
from benchmarking.contenders import MEDIAPIPE_MAP, mediapipe, race
from benchmarking.figures import errors
from benchmarking.photographs import crops, find_dataset

from tracker.aam.model import ibug

RIDGES = 10.0 ** np.arange(-9, -3.9, 0.5)
SAME_FACE_BELOW = 0.3
"""Eye spans between the centres of a mesh and of the annotated points."""


def fit(meshes: np.ndarray, truths: np.ndarray, ridge: float) -> np.ndarray:
    """Each row sums to 1, so the map holds at any place, size and tilt."""
    centres, spans = meshes.mean(1, keepdims=True), ibug.eye_span(truths)[:, None, None]
    x, y = (np.hstack((points - centres) / spans).T for points in (meshes, truths))
    weights = np.linalg.solve(x.T @ x + ridge * len(x) * np.eye(x.shape[1]), x.T @ y).T
    return weights + (1 - weights.sum(1, keepdims=True)) / x.shape[1]


def main(folder: Path, output: Path = MEDIAPIPE_MAP) -> None:
    annotated: list[np.ndarray] = []
    frames = crops(find_dataset(folder), None, annotated)
    with mediapipe(to_68=None) as contender:
        (run,) = race([contender], frames, photographs=True).values()
    pairs = [
        (mesh, truth)
        for found, truth in zip(run.faces, annotated, strict=True)
        for mesh in found
        if np.linalg.norm(mesh.mean(0) - truth.mean(0)) < SAME_FACE_BELOW * ibug.eye_span(truth)
    ]
    meshes, truths = map(np.array, zip(*pairs, strict=True))
    spare = np.arange(len(pairs)) % 5 == 0
    maps = {ridge: fit(meshes[~spare], truths[~spare], ridge) for ridge in RIDGES}
    error, ridge = min(
        (errors(m @ meshes[spare], truths[spare]).mean(), r) for r, m in maps.items()
    )
    print(f"{len(pairs)} faces; ridge {ridge:.0e}; error {error:.2f} on a fifth that was held out")
    np.save(output, fit(meshes, truths, ridge).astype(np.float32))


if __name__ == "__main__":
    typer.run(main)
