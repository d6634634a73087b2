"""Frames in which real faces stand at known places."""

from functools import cache

import cv2
import numpy as np

from helpers.media import portrait
from tracker import Tracker
from tracker.aam.model.ibug import eye_span

FPS = 30
SIZE = (640, 480)


@cache
def _head(name):
    """The portrait, its landmarks in a clean fit, and a mask of the head."""
    image = portrait(name)
    (face,) = Tracker().process(image, 0.0)
    width = np.ptp(face.landmarks[:, 0])
    centre = face.landmarks.mean(0) - (0, 0.15 * width)
    mask = np.zeros(image.shape[:2], np.float32)
    cv2.ellipse(mask, (tuple(centre), (1.35 * width, 1.8 * width), 0), 1, -1)
    return image, face.landmarks, cv2.GaussianBlur(mask, (0, 0), 1.5)


def wall(size=SIZE):
    """A faceless room: the shuttle and the flag beside the astronaut, out of focus."""
    return cv2.resize(portrait()[20:300, 330:], size, interpolation=cv2.INTER_CUBIC)


def place(frame, name="astronaut", at=(320, 240), width=160, tilt_deg=0):
    """Draw a head into `frame`, and return where its landmarks are."""
    image, landmarks, mask = _head(name)
    centre = landmarks.mean(0)
    scale = width / np.ptp(landmarks[:, 0])
    if scale < 0.7:
        image = cv2.GaussianBlur(image, (0, 0), 0.35 / scale)
    matrix = cv2.getRotationMatrix2D(tuple(centre), tilt_deg, scale)
    matrix[:, 2] += at - centre
    head, share = (cv2.warpAffine(layer, matrix, frame.shape[1::-1]) for layer in (image, mask))
    frame[:] = cv2.blendLinear(head, frame, share, 1 - share)
    return landmarks @ matrix[:, :2].T + matrix[:, 2]


def scene(name="astronaut", size=SIZE, **where):
    frame = wall(size)
    return frame, place(frame, name, **where)


def with_irises(landmarks):
    """All 70 points of a shipped model."""
    return np.vstack([landmarks, landmarks[36:42].mean(0), landmarks[42:48].mean(0)])


def noisy(frame, rng, sigma=3):
    noise = sigma * rng.standard_normal((*frame.shape[:2], 1), np.float32)
    return (frame + noise).round().clip(0, 255).astype(np.uint8)


def error(found, truth):
    """The mean distance in % of the eye span."""
    return 100 * np.linalg.norm(found - truth, axis=-1).mean() / eye_span(truth)


class Viewer:
    """Shows frames to a tracker at a steady rate."""

    def __init__(self, fps=FPS, **settings):
        self.tracker, self.step_s, self.time_s = Tracker(**settings), 1 / fps, 0.0

    def __call__(self, frame):
        self.time_s += self.step_s
        return self.tracker.process(frame, self.time_s)
