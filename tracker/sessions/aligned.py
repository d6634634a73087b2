"""A session's faces as pictures of one size: upright, or as shape-free textures."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from tracker.aam.model import ibug
from tracker.aam.model.shape import procrustes, similarity
from tracker.errors import AamtrackError
from tracker.measures.head import HEAD, RIGID
from tracker.progress import Progress
from tracker.sessions.drafts import check_new_folder, writing
from tracker.sessions.header import UNFINISHED_FILE
from tracker.sessions.replay import Replay
from tracker.sessions.session import Session

_FACE_SHARE, _SHAPE_FREE_SHARE = 0.7, 0.96
"""Of the picture's side. An upright face needs room to turn, and to open its mouth."""
_MOST_SHAPES = 1000


def check_aligned_folder(folder: Path) -> None:
    check_new_folder(folder, "aligned faces need")


def export_aligned(
    replay: Replay,
    folder: Path,
    size_px: int,
    *,
    shape_free: bool = False,
    progress: Progress = lambda done, total: None,
) -> int:
    """A PNG for each face in each frame. Gives how many were written.

    The folder holds a file `unfinished` until it is whole.
    """
    session, count = replay.session, 0
    if not session.header.has_video:
        raise AamtrackError(f"{session.path} was recorded without video, so it has no pictures")
    if not session.success.any():
        raise AamtrackError(f"{session.path} has no face")
    check_aligned_folder(folder)
    align = _aligner(session, size_px, shape_free)
    lacking = 0
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / UNFINISHED_FILE).touch()
        for index, row in enumerate(session.first_rows):
            if (faces := session.faces(index)) and (frame := replay.frame(index)):
                for face in faces:
                    png = cv2.imencode(".png", align(frame.image, face.landmarks))[1]
                    (folder / f"id{face.id}_{session.frame[row]:06}.png").write_bytes(png.data)
                count += len(faces)
            elif not replay.left_out[index]:
                lacking += len(faces)
            progress(index + 1, len(replay))
        if lacking:
            raise AamtrackError(f"{folder} lacks {lacking} faces, whose pictures are lost")
        session.check_whole()
        (folder / UNFINISHED_FILE).unlink()
    if left_out := int(session.success.sum()) - count:
        session.warnings.append(f"{left_out} faces were recorded without their pictures")
    return count


def _aligner(
    session: Session, size_px: int, shape_free: bool
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    from scipy.interpolate import LinearNDInterpolator

    mean, rigid = _mean_shape(session)
    side_px = size_px * (_SHAPE_FREE_SHARE if shape_free else _FACE_SHARE)
    mean = (mean - (mean.min(0) + mean.max(0)) / 2) * side_px / np.ptp(mean, axis=0).max()
    grid = np.dstack(np.meshgrid(*[np.arange(size_px) - (size_px - 1) / 2] * 2))
    anchor = mean[rigid].mean(0)
    offsets = (grid - anchor) @ np.array([1, 1j])
    if shape_free:  # Each pixel's barycentric coordinates. NaN outside the face.
        weights = LinearNDInterpolator(mean, np.eye(len(mean)))(grid).astype(np.float32)

    def align(image: np.ndarray, points: np.ndarray) -> np.ndarray:
        turn, centre = similarity(mean[rigid] - anchor, points[rigid])
        while abs(turn) > 1.5:  # Sampling more sparsely would alias.
            image, points, turn, centre = cv2.pyrDown(image), points / 2, turn / 2, centre / 2
        if shape_free:
            places = np.nan_to_num(weights @ points.astype(np.float32), nan=-2)
        else:
            places = (turn * offsets + centre)[..., None].astype(np.complex64).view(np.float32)
        return cv2.remap(image, places[..., 0], places[..., 1], cv2.INTER_LINEAR)

    return align


def _mean_shape(session: Session) -> tuple[np.ndarray, np.ndarray]:
    """And the points to align by. iBUG's is one for all sessions, and expression moves none."""
    scheme = session.header.scheme
    if scheme.n_points == ibug.N_POINTS and "landmarks_3d" in scheme.measures:
        return HEAD[:, :2], RIGID
    shapes = session.landmarks[session.success]
    return procrustes(shapes[:: len(shapes) // _MOST_SHAPES + 1])[0], np.arange(scheme.n_points)
