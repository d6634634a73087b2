"""Linear algebra for kernels: complex products, 3-vectors as tuples, rotations and Cholesky.

A rotation is a Gibbs vector g: along its axis, with the length tan(angle / 2).
"""

import math

import numpy as np

from tracker._numba.jit import inner

Vector = tuple[float, float, float]


@inner
def times(a: complex, b: complex) -> complex:
    """a · b. numba's own `*` is a call that looks for infinities, and so is slow in a loop."""
    return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


@inner
def inverse(a: complex) -> complex:
    return times(a.conjugate(), 1 / (a.real * a.real + a.imag * a.imag))


@inner
def row(rows: np.ndarray, i: int) -> Vector:
    return rows[i, 0], rows[i, 1], rows[i, 2]


@inner
def put(rows: np.ndarray, i: int, vector: Vector) -> None:
    rows[i, 0], rows[i, 1], rows[i, 2] = vector


@inner
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner
def plus(a: Vector, factor: float, b: Vector) -> Vector:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2]


@inner
def scaled(a: Vector, factor: float) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@inner
def unit(a: Vector) -> Vector:
    return scaled(a, 1 / math.sqrt(dot(a, a)))


@inner
def transform(rows: np.ndarray, a: Vector) -> Vector:
    """`a` times the first three rows."""
    return plus(plus(scaled(row(rows, 0), a[0]), a[1], row(rows, 1)), a[2], row(rows, 2))


@inner
def rotate(rows: np.ndarray, gx: float, gy: float, gz: float) -> None:
    """Rotate row vectors in place."""
    gain = 2 / (1 + gx * gx + gy * gy + gz * gz)
    for i in range(len(rows)):
        x, y, z = rows[i, 0], rows[i, 1], rows[i, 2]
        cx, cy, cz = gy * z - gz * y, gz * x - gx * z, gx * y - gy * x
        rows[i, 0] = x + gain * (cx + gy * cz - gz * cy)
        rows[i, 1] = y + gain * (cy + gz * cx - gx * cz)
        rows[i, 2] = z + gain * (cz + gx * cy - gy * cx)


@inner
def rotation_between(rows: np.ndarray, targets: tuple[Vector, Vector, Vector]) -> Vector:
    """The g that takes three unit axes onto targets close by: a quarter of Σ row × target."""
    total = (0.0, 0.0, 0.0)
    for i in range(3):
        total = plus(total, 0.25, cross(row(rows, i), targets[i]))
    return total


@inner
def rotation_to_z(direction: Vector) -> tuple[float, float]:
    """The gx and gy that `rotate` a unit vector onto the z axis."""
    return direction[1] / (1 + direction[2]), -direction[0] / (1 + direction[2])


@inner
def cholesky_solve(system: np.ndarray) -> None:
    """Cholesky, in place, on a lower triangle whose last row is the right side, then the answer."""
    n = len(system) - 1
    for j in range(n):
        system[j, j] = pivot = 1 / math.sqrt(system[j, j])
        for i in range(j + 1, n + 1):
            system[j, i] = system[i, j] = system[i, j] * pivot
        for i in range(j + 1, n + 1):
            for m in range(j + 1, i + 1):
                system[i, m] -= system[j, i] * system[j, m]
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n):
            system[n, i] -= system[i, j] * system[n, j]
        system[n, i] *= system[i, i]
