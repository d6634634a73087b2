"""The piecewise-affine warp from a face to the shape-free texture (Cootes et al. 2001)."""

from typing import Any, NamedTuple

import numpy as np

from tracker._numba import inlined, inner, kernel
from tracker._numba.simd import cast, greater, item, lane, lesser, load
from tracker.aam.arrays import ArrayReader
from tracker.aam.model.shape import ShapeModel

_LARGEST_PICTURE = 1024


class Mesh(NamedTuple):
    """The P pixels of the mean shape, each tied to its triangle."""

    corners: np.ndarray
    """(P, 3) int32 point indices."""
    weights: np.ndarray
    """(P, 3) float32 barycentric coordinates."""
    offsets: np.ndarray
    """(P, 2) float32, in face widths. Nonzero in the outer ring, which rides on the outline."""
    pixels: np.ndarray
    """(P, 2) int32 column and row in a picture of the texture."""

    @classmethod
    def over(cls, shape: ShapeModel, face_px: int, ring_px: int = 0) -> Mesh:
        from scipy.ndimage import distance_transform_edt
        from scipy.spatial import Delaunay

        points = (shape.mean - shape.mean.min(0)) * face_px + ring_px
        columns, rows = np.ceil(points.max(0)).astype(int) + ring_px + 1
        grid = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1)
        triangulation = Delaunay(points)
        triangle = triangulation.find_simplex(grid)
        gap, (near_row, near_column) = distance_transform_edt(triangle < 0, return_indices=True)
        kept = gap <= ring_px
        inside = near_row[kept], near_column[kept]
        affine = triangulation.transform[triangle[inside]]
        two = np.einsum("pij,pj->pi", affine[:, :2], grid[inside] - affine[:, 2])
        return cls(
            triangulation.simplices[triangle[inside]].astype(np.int32),
            np.ascontiguousarray(np.c_[two, 1 - two.sum(1)], np.float32),
            ((grid[kept] - grid[inside]) / face_px).astype(np.float32),
            grid[kept].astype(np.int32),
        )

    def picture(self, texture: np.ndarray) -> np.ndarray:
        """A (C, P) texture as a (rows, columns, C) image, zero outside the face."""
        columns, rows = self.pixels.max(0) + 1
        image = np.zeros((rows, columns, len(texture)), texture.dtype)
        image[self.pixels[:, 1], self.pixels[:, 0]] = texture.T
        return image

    @classmethod
    def from_arrays(cls, reader: ArrayReader, n_points: int) -> Mesh:
        corners = reader.integers("corners", (None, 3), 0, n_points - 1)
        n = len(corners)
        reader.require(n > 0, "corners", "is empty")
        return cls(
            corners,
            reader.floats("weights", (n, 3)),
            reader.floats("offsets", (n, 2)),
            reader.integers("pixels", (n, 2), 0, _LARGEST_PICTURE),
        )


@inner
def locate(position: float, length: int) -> tuple[np.uint64, np.float32]:
    """The first of two neighbours to interpolate, and the second's share. Safe for NaN."""
    position = position if position > 0 else 0.0
    position = position if position < length - 1.001 else length - 1.001
    first = np.int64(position)
    return np.uint64(first), np.float32(position - first)


@inner
def locate_lanes(positions: Any, length: int) -> tuple[Any, Any]:
    """The same for a vector of float32 positions. The neighbours are int32."""
    positions = lesser(greater(positions, 0), length - 1.001)
    firsts = cast(positions, np.int32)
    return firsts, positions - cast(firsts, np.float32)


@inner
def interpolate(
    plane: np.ndarray, top: np.uint64, left: np.uint64, down: np.float32, across: np.float32
) -> np.float32:
    bottom, right = top + np.uint64(1), left + np.uint64(1)
    upper = plane[top, left] + across * (plane[top, right] - plane[top, left])
    lower = plane[bottom, left] + across * (plane[bottom, right] - plane[bottom, left])
    return upper + down * (lower - upper)


@inner
def _place(mesh: Mesh, p: int, points: np.ndarray, turn: complex) -> tuple[float, float]:
    """Where the texture's pixel p lies on the face at `points`."""
    across, down = item(mesh.offsets, 2 * p), item(mesh.offsets, 2 * p + 1)
    x, y = turn.real * across - turn.imag * down, turn.imag * across + turn.real * down
    for k in range(3 * p, 3 * p + 3):
        weight, corner = item(mesh.weights, k), item(mesh.corners, k)
        x, y = x + weight * item(points, 2 * corner), y + weight * item(points, 2 * corner + 1)
    return x, y


@kernel
def sample_texture(
    channels: np.ndarray, points: np.ndarray, turn: complex, mesh: Mesh, texture: np.ndarray
) -> None:
    """Fill the (C, P) `texture` from (C, H, W) `channels` under the face at `points`."""
    for p in range(len(mesh.corners)):
        x, y = _place(mesh, p, points, turn)
        left, across = locate(x, channels.shape[2])
        top, down = locate(y, channels.shape[1])
        for c in range(len(channels)):
            texture[c, p] = interpolate(channels[c], top, left, down, across)


@inlined
def sample_colours(
    pixels: np.ndarray,
    matrix: np.ndarray,
    points: np.ndarray,
    turn: complex,
    mesh: Mesh,
    texture: np.ndarray,
) -> None:
    """The same for channels that are `matrix` times the B, G and R of `pixels`."""
    (height, width, _), n = pixels.shape, len(mesh.corners)
    colours = np.empty((3, n), np.float32)
    for p in range(n):
        x, y = _place(mesh, p, points, turn)
        left, across = locate(x, width)
        top, down = locate(y, height)
        i = 3 * (np.int64(top) * width + np.int64(left))
        upper = cast(cast(load(pixels, i, 6), np.int32), np.float32)
        lower = cast(cast(load(pixels, i + 3 * width, 6), np.int32), np.float32)
        both = upper + down * (lower - upper)
        for c in range(3):
            colours[c, p] = lane(both, c) + across * (lane(both, c + 3) - lane(both, c))
    for c in range(len(matrix)):
        blue, green, red = matrix[c, 0], matrix[c, 1], matrix[c, 2]
        for p in range(n):
            texture[c, p] = blue * colours[0, p] + green * colours[1, p] + red * colours[2, p]
