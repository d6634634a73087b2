"""Derive the average 3-D head, tracker/tracking/head.csv, from photographs with 68 points.

    python scripts/derive_head.py FOLDER

Non-rigid structure from motion: each face is a scaled orthographic view of the mean head plus a
few 3-D modes with a Gaussian prior. Views and modes are fitted in turn, and the mean is kept.
"""

from pathlib import Path

import numpy as np
import typer
from scipy.spatial.transform import Rotation

from tracker.aam import ibug
from tracker.annotations import Dataset
from tracker.tracking.head import EYE_SPAN_MM, HEAD_FILE, SILHOUETTE_SLIDE_MM
from tracker.training.augment.relief import depth

N_MODES = 10
N_ROUNDS = 40
USUAL_NOD_DEG = 5
"""In everyday photographs the chin is about this much lower than in a level portrait."""
MIRROR = np.array([-1, 1, 1])


def standardized(faces: np.ndarray) -> np.ndarray:
    """(F, 68, 2) faces centred, upright, and about as many units wide as millimetres."""
    z = faces @ (1, 1j)
    z -= z.mean(1, keepdims=True)
    z *= np.exp(-1j * np.angle(z[:, 45:46] - z[:, 36:37])) / z.std(1, keepdims=True)
    z *= EYE_SPAN_MM / np.abs(z[:, 45] - z[:, 36]).mean()
    return np.stack([z.real, z.imag], -1)


class Factorization:
    def __init__(self, faces: np.ndarray) -> None:
        self.faces = faces
        flat = faces.mean(0)
        width = np.ptp(flat[:, 0])
        self.basis = np.random.default_rng(0).normal(0, 0.1, (1 + N_MODES, ibug.N_POINTS, 3))
        # A rough relief only settles which way is forward.
        self.basis[0] = np.c_[flat, -width * depth(*flat.T / width)]
        self.rotations = Rotation.identity(len(faces))
        self.amounts = np.eye(1, 1 + N_MODES).repeat(len(faces), 0)
        self.variances = np.full(ibug.N_POINTS, 9.0)

    def weights(self) -> np.ndarray:
        """(F, 68). The far side of the jaw is hidden, and its points lie on the silhouette."""
        turned_away = (self.rotations.as_matrix()[:, 2, :1] * np.sign(self.basis[0, :, 0])).clip(0)
        slide = SILHOUETTE_SLIDE_MM * turned_away**2 * np.isin(range(ibug.N_POINTS), ibug.JAW)
        return 1 / (self.variances + slide**2)

    def fit_views(self) -> np.ndarray:
        """One Gauss-Newton step for each face. Returns the covariances of their amounts."""
        turned = self.basis @ self.rotations.as_matrix().transpose(0, 2, 1)[:, None]
        head = np.einsum("fk,fkpi->fpi", self.amounts, turned)
        turns = np.cross(np.eye(3)[:, None], head[:, None])
        shifts = np.broadcast_to(np.eye(3)[:2, None], turns[:, :2].shape)
        slopes = np.concatenate([turns, shifts, head[:, None], turned[:, 1:]], 1)[..., :2]
        slopes = slopes.reshape(len(head), 6 + N_MODES, -1)
        weighted = slopes * self.weights().repeat(2, 1)[:, None]
        prior = np.diag(np.r_[np.zeros(6), np.ones(N_MODES)])
        covariances = np.linalg.inv(weighted @ slopes.transpose(0, 2, 1) + prior)
        pull = weighted @ (self.faces - head[..., :2]).reshape(len(head), -1, 1)
        pull[:, 6:, 0] -= self.amounts[:, 1:]
        step = (covariances @ pull)[..., 0]
        self.rotations = Rotation.from_rotvec(step[:, :3]) * self.rotations
        self.faces = (self.faces - step[:, None, 3:5]) / (1 + step[:, 5, None, None])
        self.amounts[:, 1:] += step[:, 6:]
        return np.pad(covariances[:, 6:, 6:], ((0, 0), (1, 0), (1, 0)))

    def fit_basis(self, covariances: np.ndarray) -> None:
        """Weighted least squares for each point's place in the mean and in every mode."""
        cameras, weights = self.rotations.as_matrix()[:, :2], self.weights()
        moments = covariances + self.amounts[:, :, None] * self.amounts[:, None]
        outer = np.einsum("fkl,fij->fkilj", moments, cameras.transpose(0, 2, 1) @ cameras)
        size = 3 * (1 + N_MODES)
        normal = (weights.T @ outer.reshape(len(outer), -1)).reshape(-1, size, size)
        pull = np.einsum("fk,fpi->pki", self.amounts, weights[..., None] * self.faces @ cameras)
        solved = np.linalg.solve(normal + np.eye(size), pull.reshape(-1, size, 1))
        self.basis = solved.reshape(ibug.N_POINTS, -1, 3).transpose(1, 0, 2)
        seen = np.tensordot(self.amounts, self.basis, 1) @ cameras.transpose(0, 2, 1)
        trust = weights * self.variances
        self.variances = (trust * ((self.faces - seen) ** 2).mean(2)).sum(0) / trust.sum(0) + 0.5

    def head(self) -> np.ndarray:
        """The mean in millimetres, symmetric, and level."""
        level = Rotation.from_euler("x", -USUAL_NOD_DEG, degrees=True) * self.rotations.mean()
        head = level.apply(np.tensordot(self.amounts.mean(0), self.basis, 1))
        head = (head + MIRROR * head[ibug.MIRRORED]) / 2
        return (head - head.mean(0)) * EYE_SPAN_MM / ibug.eye_span(head)


def main(folder: Path, output: Path = HEAD_FILE) -> None:
    faces = np.array([face.points for face in Dataset.find([folder])])
    if faces.shape[1] != ibug.N_POINTS:
        raise typer.BadParameter(f"{folder} has {faces.shape[1]} points a face, not 68")
    mirrored = faces[:, ibug.MIRRORED] * MIRROR[:2]
    fit = Factorization(standardized(np.r_[faces, mirrored]))
    for _ in range(3):
        fit.fit_views()
    for _ in range(N_ROUNDS):
        fit.fit_basis(fit.fit_views())
    header = "x, y, z in mm of the 68 iBUG points. Made by scripts/derive_head.py."
    np.savetxt(output, fit.head().round(1) + 0.0, "%.1f", ",", header=header)


if __name__ == "__main__":
    typer.run(main)
