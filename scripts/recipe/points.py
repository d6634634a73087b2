"""iBUG's 68 points and the two irises, defined on MediaPipe's mesh by where iBUG says they lie."""

import cv2
import numpy as np

from tracker.aam.model import ibug

N_POINTS = 70
IRISES = np.array([68, 69])
MIRRORED = np.r_[ibug.MIRRORED, 69, 68]
EYES = np.r_[ibug.RIGHT_EYE, 68], np.r_[ibug.LEFT_EYE, 69]

# Points of the subject's right side and of the midline, each the mean of these vertices.
_VERTICES = {
    8: [152],
    17: [70, 46], 18: [63, 63, 53], 19: [105, 105, 52], 20: [66, 66, 65], 21: [107, 107, 55],
    27: [168, 6], 28: [197], 29: [5], 30: [4, 1], 31: [98, 240], 32: [97, 99], 33: [2],
    36: [33], 37: [160], 38: [158], 39: [133], 40: [153], 41: [144], 68: [468],
    48: [61], 49: [39, 40], 50: [37], 51: [0], 57: [17], 58: [84], 59: [181, 91],
    60: [78], 61: [82, 81], 62: [13], 66: [14], 67: [87, 178],
}  # fmt: skip
# Each of these slides a share of the way to a neighbour, to be spaced as on the ICT head.
_SLIDES = {18: (19, 0.45), 19: (20, 0.45), 20: (21, 0.35), 58: (59, 0.33), 59: (48, 0.15)}
_SLIDES |= {61: (60, 0.1), 67: (60, 0.15)}
# From eye level down to the chin, and the cheek that can hide this line when the head turns.
_OVAL = [127, 234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152]
_CHEEK = [
    162, 139, 34, 143, 227, 116, 111, 117, 137, 123, 50, 177, 147, 187, 205, 215, 213, 192, 207,
    216, 138, 214, 212, 135, 210, 202, 169, 211, 170, 32, 140, 171, 208,
]  # fmt: skip
_OUTWARDS = -np.exp(-1j * np.radians([0, 0, 0, 5, 12, 25, 35, 45, 55, 68, 80, 90]))


def mesh_mirror(meshes: np.ndarray) -> np.ndarray:
    """Each vertex's twin on the other side, from (M, 2, 478, 3) plain and mirrored readings."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    plain, mirrored = (meshes[:, k].swapaxes(0, 1).reshape(meshes.shape[2], -1) for k in (0, 1))
    return linear_sum_assignment(cdist(plain, mirrored, "sqeuclidean"))[1]


class Definition:
    def __init__(self, twins: np.ndarray) -> None:
        self.twins = twins
        self.weights = np.zeros((N_POINTS, len(twins)))
        """The points as fixed places on the head. The jaw's are then moved to the outline."""
        for point, vertices in _VERTICES.items():
            np.add.at(self.weights[point], vertices, 1 / len(vertices))
        for point, (towards, share) in _SLIDES.items():
            self.weights[point] += share * (self.weights[towards] - self.weights[point])
        for point, along in enumerate([0, 1, 2, 3, 4.3, 5.6, 7.2, 9]):
            self.weights[point, _OVAL] = (1 - np.abs(np.arange(len(_OVAL)) - along)).clip(0)
        for point in [*range(8), *_VERTICES]:
            if MIRRORED[point] != point:
                self.weights[MIRRORED[point]] = self.weights[point, twins]
        self._outline = np.r_[_OVAL, _CHEEK, twins[_OVAL], twins[_CHEEK]]

    def points(self, mesh: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """(70, 2). As in iBUG, the jaw's points are evenly spaced on the outline that shows."""
        flat = np.ascontiguousarray(mesh[:, :2], float).view(complex)[:, 0]
        hull = cv2.convexHull(mesh[self._outline, :2].astype(np.float32))[:, 0] @ (1, 1j)
        roll = np.exp(1j * np.arctan2(-rotation[0, 1], rotation[1, 1]))
        points = self.weights @ flat
        sides = (
            (_OVAL, _OUTWARDS, np.s_[:9]),
            (self.twins[_OVAL], -_OUTWARDS.conj(), np.s_[16:7:-1]),
        )
        for oval, outwards, jaw in sides:
            line = _pushed_out(flat[oval], roll * outwards, hull)
            along = np.r_[0, np.abs(np.diff(line)).cumsum()]
            points[jaw] = np.interp(np.linspace(0, along[-1], 9), along, line)
        return points[:, None].view(float)


def _pushed_out(starts: np.ndarray, directions: np.ndarray, hull: np.ndarray) -> np.ndarray:
    """Where rays from inside a convex polygon leave it."""
    normals = -1j * (np.roll(hull, -1) - hull)
    room = ((hull - starts[:, None]) * normals.conj()).real
    approach = (directions[:, None] * normals.conj()).real
    reach = np.where(approach > 1e-6, room / approach.clip(1e-6), np.inf).min(1)
    return starts + directions * reach.clip(0)
