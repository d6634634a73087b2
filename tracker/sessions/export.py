"""A session as an OpenFace CSV file, or as an MP4 with the landmarks drawn on."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from tracker.results.result import Result
from tracker.sessions.files import whole_or_absent
from tracker.sessions.replay import Replay
from tracker.sessions.session import Session
from tracker.sessions.table import Table
from tracker.sessions.video_file import VideoWriter

Progress = Callable[[int, int], object]
"""Called with the steps done and their total. Whatever it raises cancels the export."""

CONTOUR_BGR = (120, 255, 60)
TEXT_BGR = (255, 255, 255)
MARKER_SHOWN_S = 1.0
SUBPIXEL_BITS = 4


def export_csv(
    session: Session,
    path: Path,
    *,
    raw: bool = False,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> None:
    """`raw` gives the landmarks from before steadying."""
    table = Table(session.header.scheme.n_points, session=False, names_files=bool(session.files))
    names = [f"raw_{c}" if raw and c.startswith(("x_", "y_")) else c for c in table.columns]
    positions = np.array([session.columns.index(name) for name in names])
    with (
        whole_or_absent(path, overwrite) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        file.write(table.heading)
        for done, row in enumerate(session.table, 1):
            file.write(table.line(row[positions], session.files.get(session.frame[done - 1])))
            if done % 256 == 0 or done == len(session.table):
                progress(done, len(session.table))


def export_video(
    replay: Replay,
    path: Path,
    *,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> None:
    """One video frame for each of the session's, at its own time."""
    session = replay.session
    markers = sorted(event for event in session.events if event.kind == "marker")
    marker_times_s = np.array([marker.timestamp_s for marker in markers])
    height, width = replay[0].frame.image.shape[:2]
    first_ms, time_ms = int(session["video_ms"][0]), -1
    with (
        whole_or_absent(path, overwrite) as draft,
        closing(VideoWriter(draft, "mp4", (width, height))) as video,
    ):
        for index, row in enumerate(session.first_rows):
            result = replay[index]
            now_s = result.frame.timestamp_s
            first, last = np.searchsorted(marker_times_s, (now_s - MARKER_SHOWN_S, now_s), "right")
            caption = "  ".join([result.mode, *(marker.label for marker in markers[first:last])])
            time_ms = max(time_ms + 1, int(session["video_ms"][row]) - first_ms)
            video.write(_with_overlay(result, caption), time_ms)
            progress(index + 1, len(replay))


def _with_overlay(result: Result, caption: str) -> np.ndarray:
    image = result.frame.image.copy()
    thickness = max(1, round(min(image.shape[:2]) / 600))
    for face in result.faces:
        bounded = face.landmarks.clip(-(2**14), 2**14)
        points = np.rint(bounded * 2**SUBPIXEL_BITS).astype(np.int32)
        lines = [points[contour] for contour in result.scheme.contours]
        cv2.polylines(image, lines, False, CONTOUR_BGR, thickness, cv2.LINE_AA, SUBPIXEL_BITS)
        dots = list(np.stack([points, points], axis=1))
        cv2.polylines(image, dots, False, CONTOUR_BGR, 2 * thickness, cv2.LINE_AA, SUBPIXEL_BITS)
        left, top = bounded.min(axis=0).astype(int).tolist()
        _put_text(image, f"id {face.id}", (left, top - 10 * thickness), thickness)
    _put_text(image, caption[:200], (8, image.shape[0] - 10), thickness)
    return image


def _put_text(image: np.ndarray, text: str, origin: tuple[int, int], thickness: int) -> None:
    """With a shadow, to be legible on any background."""
    text = text.encode(errors="replace").decode()  # A lone surrogate would crash OpenCV.
    for shift, colour in ((thickness, (0, 0, 0)), (0, TEXT_BGR)):
        at = (origin[0] + shift, origin[1] + shift)
        cv2.putText(
            image, text, at, cv2.FONT_HERSHEY_SIMPLEX, thickness / 2, colour, 1, cv2.LINE_AA
        )
