"""Drawing a mesh with a z-buffer."""

import numpy as np

from tracker._numba import kernel


@kernel
def rasterize(
    vertices: np.ndarray, triangles: np.ndarray, values: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """The depth of the nearest surface in each pixel, and the vertices' `values` there."""
    depth = np.full((height, width), np.inf, np.float32)
    out = np.zeros((values.shape[1], height, width), np.float32)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        ax, bx, cx = vertices[a, 0], vertices[b, 0], vertices[c, 0]
        ay, by, cy = vertices[a, 1], vertices[b, 1], vertices[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        left, right = max(int(np.ceil(min(ax, bx, cx))), 0), min(int(max(ax, bx, cx)), width - 1)
        top, bottom = max(int(np.ceil(min(ay, by, cy))), 0), min(int(max(ay, by, cy)), height - 1)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                of_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                of_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                of_a = 1 - of_b - of_c
                z = of_a * vertices[a, 2] + of_b * vertices[b, 2] + of_c * vertices[c, 2]
                if min(of_a, of_b, of_c) > -1e-4 and z < depth[y, x]:
                    depth[y, x] = z
                    for k in range(values.shape[1]):
                        out[k, y, x] = (
                            of_a * values[a, k] + of_b * values[b, k] + of_c * values[c, k]
                        )
    return depth, out


@kernel
def normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    total = np.zeros_like(vertices)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for k in range(3):
            i, j = (k + 1) % 3, (k + 2) % 3
            part = (vertices[b, i] - vertices[a, i]) * (vertices[c, j] - vertices[a, j])
            part -= (vertices[b, j] - vertices[a, j]) * (vertices[c, i] - vertices[a, i])
            total[a, k] += part
            total[b, k] += part
            total[c, k] += part
    for v in range(len(total)):
        length = np.sqrt(total[v, 0] ** 2 + total[v, 1] ** 2 + total[v, 2] ** 2) + 1e-9
        for k in range(3):
            total[v, k] /= length
    return total
