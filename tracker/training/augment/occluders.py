"""Synthetic occlusion, and faceless negative examples."""

import cv2
import numpy as np

from tracker.aam.model import ibug


def clutter(side: int, photograph: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Overlapping shapes of every size, on a scrap from the rim of a photograph."""
    height, width = photograph.shape[:2]
    size = max(int(rng.uniform(0.1, 0.27) * min(height, width)), 1)
    top = rng.choice([0, height - size])
    left = rng.integers(width - size + 1)
    scrap = np.rot90(photograph[top : top + size, left : left + size], int(rng.integers(4)))
    image = cv2.resize(scrap, (side, side), interpolation=cv2.INTER_CUBIC)
    tone = rng.uniform(20, 235, 3).mean() + rng.normal(0, 25, 3)
    contrast = rng.uniform(10, 80)
    for radius in np.sort(side * 0.015 / rng.uniform(0.04, 1, rng.choice([0, 6, 30, 90])))[::-1]:
        colour = (tone + contrast * (rng.normal() + rng.normal(0, 0.3, 3))).clip(0, 255).tolist()
        extent = 2 * radius * np.exp(rng.normal(0, 0.7, 2))
        angle = float(rng.choice([0, rng.uniform(0, 180)]))
        box = (tuple(rng.uniform(0, side, 2)), tuple(extent), angle)
        if rng.random() < 0.5:
            cv2.ellipse(image, box, colour, int(rng.choice([-1, -1, 2])), cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), colour, cv2.LINE_AA)
    return image


def occlude(
    image: np.ndarray, points: np.ndarray, photograph: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Put a hand, a book, a hat or a blot over the face. Returns which points still show."""
    side, centre, width = len(image), points.mean(0), np.ptp(points[:, 0])
    mask = np.zeros((side, side), np.uint8)
    cover = clutter(side, photograph, rng)
    kind = rng.random()
    if kind < 0.45:  # A straight edge from below, above or one side.
        angle = float(rng.choice([90, 90, 270, 0, 180])) + rng.normal(0, 12)
        outward = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
        reach = rng.uniform(0.15, 0.4) if outward[1] < -0.7 else rng.uniform(-0.12, 0.3)
        extent = 2 * width, rng.uniform(1, 2.5) * width
        box = (tuple(centre + outward * (reach + 1) * width), extent, angle)
        cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), (255,), cv2.LINE_AA)
    else:
        at = points[rng.integers(len(points))] + rng.normal(0, 0.1 * width, 2)
        angle = rng.uniform(180, 360)
        cv2.ellipse(mask, (tuple(at), tuple(rng.uniform(0.15, 0.6, 2) * width), angle), (255,), -1)
        if kind < 0.8:  # A hand: fingers, in the face's own colour.
            skin = cv2.getRectSubPix(image, (9, 9), tuple(centre)).mean((0, 1))
            cover = (0.25 * cover + skin * rng.uniform(0.6, 0.95)).clip(0, 255).astype(np.uint8)
            thickness, spread = max(int(0.11 * width), 1), rng.uniform(0, 14)
            crease = (skin * rng.uniform(0.3, 0.8)).tolist()
            for finger in range(4):
                along = np.exp(1j * np.radians(angle + spread * finger))
                knuckle = complex(*at) + 1j * along * (finger - 1.5) * thickness
                tip = knuckle + along * rng.uniform(0.4, 0.65) * width
                ends = [(round(end.real), round(end.imag)) for end in (knuckle, tip)]
                own = (skin * rng.uniform(0.85, 1.2)).tolist()
                cv2.line(mask, ends[0], ends[1], (255,), thickness + 2, cv2.LINE_AA)
                cv2.line(cover, ends[0], ends[1], crease, thickness + 2, cv2.LINE_AA)
                cv2.line(cover, ends[0], ends[1], own, max(thickness - 1, 1), cv2.LINE_AA)
            cover = cv2.GaussianBlur(cover, (0, 0), 0.01 * width)
    share = cv2.GaussianBlur(mask, (3, 3), 0).astype(np.float32) / 255
    image[:] = cv2.blendLinear(cover, image, share, 1 - share)
    column, row = np.rint(points).astype(int).clip(0, side - 1).T
    return share[row, column] < 0.5


def cut_off(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """End the picture inside the face, as a frame's edge, a black bar or a dark hood does."""
    centre, width = points.mean(0), np.ptp(points[:, 0])
    margins = rng.uniform(0.3, 0.65, 4)
    if rng.random() < 0.4:
        margins[:] = 2
        margins[rng.integers(4)] = rng.uniform(0, 0.4)
    left, top = (centre - margins[:2] * width).clip(0).astype(int)
    right, bottom = (centre + margins[2:] * width + 1).clip(0, len(image)).astype(int)
    border = cv2.BORDER_REPLICATE if rng.random() < 0.4 else cv2.BORDER_CONSTANT
    kept = image[top:bottom, left:right].copy()
    image[:] = cv2.copyMakeBorder(kept, top, len(image) - bottom, left, len(image) - right, border)
    return np.asarray(((points >= (left, top)) & (points < (right, bottom))).all(1))


def add_glasses(image: np.ndarray, points: np.ndarray, rng: np.random.Generator) -> None:
    """Rims, and sometimes a reflection. For the 68 points."""
    span = float(ibug.eye_span(points))
    colour = (rng.choice([15, 40, 90, 190]) + rng.uniform(0, 25, 3)).tolist()
    thickness = max(round(span * rng.uniform(0.008, 0.05)), 1)
    radii = span * rng.uniform((0.26, 0.15), (0.32, 0.26))
    around = np.linspace(0, 2 * np.pi, 24)
    circle = np.c_[np.cos(around), np.sin(around)]
    rim = np.sign(circle) * np.abs(circle) ** rng.uniform(0.4, 1) * radii
    slip = 0.15 * (points[28] - points[36:48].mean(0)) + (0, span * rng.uniform(-0.02, 0.08))
    right, left = (points[eye].mean(0) + slip for eye in (ibug.RIGHT_EYE, ibug.LEFT_EYE))
    across = np.array([radii[0], 0])
    lines = [right + rim, left + rim, [right + across, left - across]]
    lines += [[right - across, points[0]], [left + across, points[16]]]
    fixed_point = [np.rint(np.array(line) * 16).astype(np.int32) for line in lines]
    cv2.polylines(image, fixed_point, False, colour, thickness, cv2.LINE_AA, 4)
    for lens in (right, left):
        if rng.random() < 0.3:
            glare = image.copy()
            at, extent = lens + rng.normal(0, 0.4, 2) * radii, rng.uniform(0.3, 1.5, 2) * radii
            cv2.ellipse(glare, (tuple(at), tuple(extent), rng.uniform(0, 180)), (255,) * 3, -1)
            opacity = rng.uniform(0.3, 1)
            cv2.addWeighted(glare, opacity, image, 1 - opacity, 0, image)
