"""Pose and expression augmentation for the 68 points: turns, open mouths and shut eyes."""

import cv2
import numpy as np

from tracker.aam.model import ibug
from tracker.training.augment.relief import depth

_LOWER_LIP = [55, 56, 57, 58, 59, 65, 66, 67]
_MOUTH_CORNERS = [48, 54, 60, 64]


def restyled(points: np.ndarray, mean: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """New places for upright points, in face widths: another pose, build and expression."""
    moved = points.copy()
    lopsided = (points - points[ibug.MIRRORED] * (-1, 1)) / 2
    if abs(lopsided[30, 0]) > 0.07 and rng.random() < 0.5:  # Turn a turned head towards profile.
        further = rng.uniform(0, 0.55)
        moved += further * lopsided
        moved[:, 0] *= 1 - 1.5 * further * abs(lopsided[30, 0])
    relief = depth(*mean.T)
    moved += np.outer(relief - relief.mean(), rng.normal(0, (0.13, 0.13)).clip(-0.25, 0.25))
    for part in (ibug.NOSE, np.r_[ibug.OUTER_LIPS, ibug.INNER_LIPS], ibug.JAW):
        centre = moved[part].mean(0)
        stretch = np.exp(rng.normal(0, 0.025 if part is ibug.JAW else 0.06, 2))
        moved[part] = centre + (moved[part] - centre) * stretch + (0, rng.normal(0, 0.006))
    if rng.random() < 0.5:  # A squint or a stare.
        opening = rng.uniform(0.55, 1.25)
        for eye in (ibug.RIGHT_EYE, ibug.LEFT_EYE):
            upper, lower = eye[[1, 2]], eye[[5, 4]]
            change = (opening - 1) * (moved[lower] - moved[upper])
            moved[upper] -= 0.5 * change
            moved[lower] += 0.5 * change
    lift = rng.uniform(-0.015, 0.055) if rng.random() < 0.25 else 0
    for brow in (ibug.RIGHT_BROW, ibug.LEFT_BROW):
        moved[brow, 1] -= lift + rng.normal(0, 0.005)
    if rng.random() < 0.15:
        drop = rng.uniform(0.03, 0.22) * max(1 - 5 * (points[66, 1] - points[62, 1]), 0)
        moved[_LOWER_LIP, 1] += drop * np.array([0.75, 0.95, 1, 0.95, 0.75, 0.9, 1, 0.9])
        moved[_MOUTH_CORNERS, 1] += 0.4 * drop
        moved[ibug.JAW, 1] += 0.8 * drop * np.sin(np.linspace(0, np.pi, 17)) ** 2
        mouth = moved[48:, 0]
        mouth += (mouth.mean() - mouth) * rng.uniform(0, 1.6) * drop
    return moved


def paint_open_mouth(
    image: np.ndarray, points: np.ndarray, gap_before_px: float, rng: np.random.Generator
) -> None:
    """Replace what a warp stretched between the lips by a dark cavity, teeth and a tongue."""
    lips = points[ibug.INNER_LIPS]
    gap = lips[6, 1] - lips[2, 1]
    if gap < 1.3 * gap_before_px + 0.02 * np.ptp(points[:, 0]):
        return
    skin = _colour_at(image, points[30])
    rows = np.arange(len(image))[:, None, None]
    inside = np.broadcast_to(skin * rng.uniform(0.05, 0.35) * (0.8, 0.7, 1), image.shape)
    if rng.random() < 0.6:
        tongue = ((rows - lips[2, 1]) / gap - rng.uniform(0.3, 0.7)).clip(0, 0.3) / 0.3
        inside = inside + tongue * skin * rng.uniform(0.2, 0.6) * (0.75, 0.65, 1)
    if rng.random() < 0.7:
        teeth = (lips[2, 1] + rng.uniform(0.01, 0.05) * np.ptp(points[:, 0]) - rows).clip(0, 1)
        inside = inside + teeth * (skin.max() * rng.uniform(0.7, 1.1) - inside)
    mask = np.zeros(image.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.rint(lips * 16).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    share = cv2.GaussianBlur(mask, (0, 0), 0.8)[..., None] / np.float32(255)
    image[:] = (image + share * (inside - image)).clip(0, 255)


def lower_lid(
    image: np.ndarray, points: np.ndarray, eye: np.ndarray, amount: float, rng: np.random.Generator
) -> None:
    """Draw one upper lid down by `amount` of the way, in both the image and the points."""
    upper_points, lower_points = points[eye[:4]], points[eye[[0, 5, 4, 3]]]
    (left, _), (right, _) = upper_points[[0, 3]]
    width = right - left
    x0, y0 = np.maximum(points[eye].min(0) - 0.7 * width, 0).astype(int)
    x1, y1 = np.minimum(points[eye].max(0) + 0.7 * width, len(image)).astype(int)
    in_order = min(np.diff(upper_points[:, 0]).min(), np.diff(lower_points[:, 0]).min()) > 0.2
    if not in_order or min(x1 - x0, y1 - y0) < 4:
        return
    x, y = np.meshgrid(np.arange(x0, x1, dtype=float), np.arange(y0, y1, dtype=float))
    along = x.clip(left, right)
    upper, lower = (
        np.polyval(np.polyfit(lid[:, 0] - left, lid[:, 1], 3), along - left)
        for lid in (upper_points, lower_points)
    )
    drop = amount * (lower - upper).clip(0)
    edge = upper + drop
    # The lashes ride down with the lid's edge, and the skin above them stretches.
    lashes, top = 0.09 * width, upper - rng.uniform(0.25, 0.4) * width
    stretched = ((y - top) / (edge - lashes - top)).clip(0, 1)
    source = np.array([x - x0, y - y0 - drop * stretched - 0.3 * (drop > 0.5)], np.float32)
    patch = image[y0:y1, x0:x1]
    lid = cv2.remap(patch, source[0], source[1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    lid = lid.astype(np.float32)
    # A lowered lid unfolds: its crease fades, and it catches the light as the cheek does.
    middle = np.sin(np.pi * ((x - left) / width * 0.8 + 0.1).clip(0, 1))
    skin = _colour_at(image, np.add(lower_points[1:3].mean(0), (0, 0.45 * width)))
    unfolded = amount * rng.uniform(0.3, 1) * middle * np.sin(np.pi * stretched**1.3) ** 0.5
    lid += unfolded[..., None] * (skin * rng.uniform(0.7, 1.05) - lid)
    cover = (edge + 0.8 - y).clip(0, 1)[..., None]
    shut = patch + cover * (lid - patch)
    thickness = max(rng.uniform(0.03, 0.08) * width, 0.6)
    line = np.exp(-(((y - edge - rng.uniform(-0.3, 0.6) * thickness) / thickness) ** 2) / 2)
    shut *= 1 - (amount**2 * rng.uniform(0.1, 0.7) * line * middle**0.5)[..., None]
    patch[:] = shut.clip(0, 255)
    points[eye[[1, 2]]] += amount * (points[eye[[5, 4]]] - points[eye[[1, 2]]])


def _colour_at(image: np.ndarray, point: np.ndarray) -> np.ndarray:
    return cv2.getRectSubPix(image, (3, 3), tuple(point.clip(0, len(image) - 1))).mean((0, 1))
