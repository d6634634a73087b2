"""Glances of a known size, made by repainting each eyeball behind its lids.

A warp of the whole eye drags the lids sideways with the iris, and Intel's model reads only half of
such a look. It reads four fifths of a repainted one.
"""

import cv2
import numpy as np

from recipe.faces import Face
from recipe.labelling import BLINKS
from recipe.points import EYES
from recipe.relabelling import gaze_of, set_gaze

_SPREAD_DEG, _MOST_SINE = 10, 0.8
_EYEBALL_RADIUS, _IRIS_RADIUS = 11 / 145, 5.9 / 145
"""In face widths. The first is from the eye's pivot to its iris."""
_FOLLOWING = (0.8, 0.1), (1.3, 0.5)
"""The least and the most of a look up or down that the upper and the lower lid follow."""
_LID_OF_LOOK = 0.6
"""The eyeBlink that comes with a look down, for each radian."""
_LIDS = [0, 1, 2, 3], [0, 5, 4, 3]


def glance(face: Face, rng: np.random.Generator) -> None:
    """Turn both eyes at random, in the picture and in its labels."""
    turn = np.sin(np.radians(_SPREAD_DEG)) * rng.standard_normal(2).clip(-2.2, 2.2)
    look, move = gaze_of(face)[:, :2].mean(0) + turn, _EYEBALL_RADIUS * face.width_px * turn
    if np.hypot(*look) > _MOST_SINE:
        return
    drops, seed = rng.uniform(*_FOLLOWING) * move[1], rng.integers(2**32)
    for eye in EYES:
        _repaint(face, eye, move, drops, look, np.random.default_rng(seed))
    set_gaze(face.shapes, face.rotation, look)
    face.shapes[BLINKS] = (face.shapes[BLINKS] + _LID_OF_LOOK * turn[1]).clip(0, 1)


def _repaint(
    face: Face,
    eye: np.ndarray,
    move: np.ndarray,
    drops: np.ndarray,
    look: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """The iris goes by `move`, and the upper and the lower lid by `drops`, in pixels."""
    points, radius = face.points[eye], _IRIS_RADIUS * face.width_px * rng.uniform(0.95, 1.15)
    first, last = points[[0, 3], 0]
    low = np.subtract(points.min(0), (3, 3 * radius)).astype(int).clip(0)
    high = np.add(points.max(0), (4, 2 * radius)).astype(int)
    patch = face.image[low[1] : high[1], low[0] : high[0]]
    if not patch.size or last - first < 2 * radius:
        return
    y, x = np.indices(patch.shape[:2]) + low[::-1, None, None]

    def arc(xs: np.ndarray) -> np.ndarray:
        """1 at the eye's middle, and 0 from its corners on."""
        return (1 - (2 * (xs - first) / (last - first) - 1) ** 2).clip(0) ** 0.7

    def depth(upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
        """How far each pixel lies inside these lids."""
        return np.minimum(y - upper, lower - y) - 2 * ((x < first) | (x > last))

    cubics = (np.polyfit(points[lid, 0] - first, points[lid, 1], 3) for lid in _LIDS)
    upper, lower = (np.polyval(cubic, x[0].clip(first, last) - first) for cubic in cubics)
    bottom = lower + drops[1] * arc(x[0])
    top = np.minimum(upper + drops[0] * arc(x[0]), bottom)
    # The skin follows each lid, less and less.
    above = (1 - (top - y) / (2.5 * radius)).clip(0, 1)
    below = (1 - (y - bottom) / (1.5 * radius)).clip(0, 1)
    within = ((y - top) / (bottom - top + 1e-3)).clip(0, 1)
    shift = (1 - within) * above * (top - upper) + within * below * (bottom - lower)
    source = np.dstack([x, y - shift]).astype(np.float32)
    skin = cv2.remap(face.image, source, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)  # type: ignore[call-overload]

    at = (np.dstack([x, y]) - points[6]) / radius
    iris, white = _colours(patch, depth(upper, lower), np.linalg.norm(at, axis=2))
    shadow = np.exp(-(y - top).clip(0) / (0.4 * radius))
    light = (1 - rng.uniform(0.2, 0.6) * shadow) * (1 - rng.uniform(0, 0.4) * (1 - arc(x)))
    ball = _eyeball(at - move / radius, look, iris, white, light, rng)
    share = (depth(top, bottom) / rng.uniform(1, 2) + 0.6).clip(0, 1)[..., None]
    patch[:] = (skin + share * (ball - skin)).clip(0, 255)
    for lid, drop in zip(_LIDS, drops, strict=True):
        face.points[eye[lid], 1] += drop * arc(points[lid, 0])
    face.points[eye[6]] += move


def _colours(patch: np.ndarray, depth: np.ndarray, radii: np.ndarray) -> list[np.ndarray]:
    """Of the iris and of the white. A narrow eye lends its lids' edges too."""
    shows = depth > 0.5
    if min((shows & (radii < 0.8)).sum(), (shows & (radii > 1.2)).sum()) < 4:
        shows = depth > -1
    samples = (patch[shows & (radii < 0.8)], 0.45), (patch[shows & (radii > 1.1)], 0.8)
    return [
        np.quantile(each, q, axis=0) if each.size else patch.mean((0, 1)) for each, q in samples
    ]


def _eyeball(
    at: np.ndarray,
    look: np.ndarray,
    iris: np.ndarray,
    white: np.ndarray,
    light: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Its colour at each place, given in iris radii from the iris's centre."""
    radii = np.sqrt((at**2).sum(2) + (at @ look) ** 2 / (1 - look @ look))  # Foreshortened.
    softness = rng.uniform(0.2, 0.6)
    pupil = ((rng.uniform(0.3, 0.55) - radii) / softness + 0.5).clip(0, 1)[..., None]
    outside = ((radii - rng.uniform(0.92, 1.05)) / softness + 0.5).clip(0, 1)[..., None]
    colour = outside * white + (1 - outside) * iris * (1.1 - rng.uniform(0.2, 0.7) * pupil)
    # A lamp's reflection moves half as far as the iris.
    off_glint = np.linalg.norm(at + look + rng.normal((0, -0.1), 0.2), axis=2)
    glint = max(rng.uniform(-150, 200), 0) * np.exp(-((off_glint / 0.17) ** 2))
    return colour * light[..., None] + glint[..., None]
