"""The fits that a quality sheet shows."""

from typing import NamedTuple

import cv2
import numpy as np

from tracker.aam.model import ibug
from tracker.limits import MAX_FRAME_SIDE
from tracker.sessions.analysis.recording import Recording
from tracker.sessions.analysis.series import Series
from tracker.sessions.video_file import VideoReader

SAMPLES = 8
_WORST = 2
_WORST_APART_S = 1.0
_CROP_PER_FACE = 1.5
_CROP_PX = 160


class Sample(NamedTuple):
    face_id: int
    caption: str
    points: np.ndarray
    contours: list[np.ndarray]
    extent: tuple[float, float, float, float]
    """Left, right, bottom and top, in the frame's pixels."""
    picture: np.ndarray | None
    """RGB. A CSV file has none."""


def choose_samples(
    recording: Recording, series: Series, people: np.ndarray
) -> list[tuple[int, bool]]:
    """Rows spread evenly over each person's time, then the least confident, which are flagged."""
    if not (recording.points.size and len(series)):
        return []
    drawable = np.isfinite(recording.points.sum(axis=(1, 2)))[series.rows]
    shown = np.isin(series.person, people) & drawable
    chosen: list[int] = []
    shares = np.array_split(range(SAMPLES - _WORST), len(people))
    for person, share in zip(people, shares, strict=True):
        if len(rows := series.rows[shown & (series.person == person)]):
            places = (np.arange(len(share)) + 0.5) * len(rows) / len(share)
            chosen += np.unique(rows[places.astype(int)]).tolist()
    worst: list[int] = []
    confidence = np.where(shown & ~np.isin(series.rows, chosen), series["confidence"], np.nan)
    while len(worst) < _WORST and not np.isnan(confidence).all():
        worst.append(int(series.rows[index := np.nanargmin(confidence)]))
        confidence[np.abs(series.times_s - series.times_s[index]) < _WORST_APART_S] = np.nan
    return [(row, row in worst) for row in chosen + worst]


def sample_of(
    recording: Recording, row: int, video: VideoReader | None, *, is_worst: bool
) -> Sample:
    points, header = recording.points[row].copy(), recording.header
    chains = ibug.CONTOURS if len(points) == ibug.N_POINTS else ()
    if header and header.scheme.n_points == len(points):
        chains = header.scheme.contours
    side = _CROP_PER_FACE * max(float(np.ptp(points, axis=0).max()), 1)
    left, top = (points.min(axis=0) + points.max(axis=0)) / 2 - side / 2
    image = _picture(recording, row, video)
    face_id = int(recording["face_id"][row])
    caption = f"id {face_id} at {recording['timestamp'][row]:,.1f} s\n"
    caption += f"{'least sure' if is_worst else 'confidence'} {recording['confidence'][row]:.2f}"
    if image is not None:
        scale = _CROP_PX / side
        # The crop's edge, half a pixel before its first centre, is at `left` and `top`.
        to_crop = np.array([[scale, 0, -scale * left - 0.5], [0, scale, -scale * top - 0.5]])
        image = cv2.warpAffine(image, to_crop, (_CROP_PX, _CROP_PX))[..., ::-1]
    elif header and header.has_video:
        caption += "\npicture lost"
    extent = left, left + side, top + side, top
    return Sample(face_id, caption, points, [points[chain] for chain in chains], extent, image)


def _picture(recording: Recording, row: int, video: VideoReader | None) -> np.ndarray | None:
    time_ms, width, height = (recording[name][row] for name in ("video_ms", "width", "height"))
    if video is None or not (time_ms >= 0 and 1 <= width <= MAX_FRAME_SIDE >= height >= 1):
        return None
    return video.read(int(time_ms), (int(width), int(height)))
