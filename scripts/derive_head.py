"""Derive the average 3-D head, tracker/measures/head.csv, from three views of many people.

Each folder holds one photograph of each person with the 68 points, under a name that starts with
their number: from the front with the head level, and turned about 45° each way. Every head is
triangulated from its own scaled orthographic views, whose angles are fitted too.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from tracker.aam import ibug
from tracker.annotations import Dataset
from tracker.measures.head import EYE_SPAN_MM, HEAD_FILE

HEADER = """x, y, z in mm of the 68 iBUG points on an average head. Made by scripts/derive_head.py
from model-labelled views of the Face Research Lab London Set
(DeBruine and Jones 2017, CC BY 4.0)."""


def standardized(points: np.ndarray) -> np.ndarray:
    """Centred, and scaled by the height of the inner face, which a turn leaves alone."""
    inner = points[ibug.NOSE[0] :]
    return (points - inner.mean(0)) / inner[:, 1].std()


def trust(yaw_sign: int) -> np.ndarray:
    """(68,) weights. A point on the far side is hidden, and was put on the outline instead."""
    weights = np.ones(ibug.N_POINTS)
    weights[ibug.JAW] = 0.2
    weights[np.r_[ibug.RIGHT_BROW, ibug.LEFT_BROW]] = 0.45
    if yaw_sign:
        weights[:8] = 0
        weights[[17, 18, 31, 36, 48]] *= 0.45
    return weights[ibug.MIRRORED] if yaw_sign < 0 else weights


def triangulate(views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A head in the frame of the first of (3, 68, 2) views, and the yaw of the others."""
    signs = np.sign(views[1:, 27, 0] + views[1:, 33, 0] - 2 * views[1:, 30, 0]).astype(int)
    weights = np.repeat([trust(sign) for sign in (0, *signs)], 2, 0).T

    def solve(unknowns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        angles, zooms, shifts = np.hsplit(np.r_[np.zeros(6), unknowns].reshape(3, 6), [3, 4])
        cameras = np.exp(zooms)[..., None] * Rotation.from_euler("XYZ", angles).as_matrix()[:, :2]
        matrices = weights[..., None] * cameras.reshape(6, 3)
        seen = (weights * np.hstack(views - shifts[:, None]))[..., None]
        head = np.linalg.pinv(matrices) @ seen
        return head[..., 0], (matrices @ head - seen).ravel()

    start = np.outer(signs, [0, np.pi / 4, 0, 0, 0, 0]).ravel()
    best = least_squares(lambda unknowns: solve(unknowns)[1], start).x
    head = solve(best)[0]
    return (head - head.mean(0)) * EYE_SPAN_MM / ibug.eye_span(head), np.degrees(best[1::6])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for view in ("front", "left", "right"):
        parser.add_argument(view, type=Path)
    folders = vars(parser.parse_args()).values()
    sets = [{f.group: standardized(f.points) for f in Dataset.find([path])} for path in folders]
    people = [person for person in sets[0] if all(person in views for views in sets)]
    fits = [triangulate(np.array([views[person] for views in sets])) for person in people]
    heads, yaws = zip(*fits, strict=True)
    print(f"{len(people)} people, turned by {np.median(yaws, 0).round(1)} degrees")

    head = np.mean(heads, 0)
    head = (head + head[ibug.MIRRORED] * (-1, 1, 1)) / 2
    head *= EYE_SPAN_MM / ibug.eye_span(head)
    np.savetxt(HEAD_FILE, head.round(1) + 0.0, "%.1f", ",", header=HEADER)


if __name__ == "__main__":
    main()
