"""A session as an OpenFace CSV file, or as an MP4 with the landmarks drawn on."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.progress import Progress
from tracker.results.result import Result
from tracker.results.table import Table
from tracker.sessions import kinds
from tracker.sessions.drafts import new_partial, whole_or_partial, writing
from tracker.sessions.layer import Layer
from tracker.sessions.lines import heading, lines
from tracker.sessions.openface import check_openface_output, check_openface_scheme, write_openface
from tracker.sessions.overlay import FaceColours, Overlay, Projection, draw_face
from tracker.sessions.replay import Replay
from tracker.sessions.rows import BLOCK_ROWS
from tracker.sessions.session import Session


def export_csv(
    session: Session,
    path: Path,
    *,
    raw: bool = False,
    camera_pose: bool = False,
    rest: bool = True,
    spaced: bool = False,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> None:
    """`raw` gives everything from the fits before steadying.

    `camera_pose` undoes the neutral pose, and `rest=False` the personal zero of expression.
    If the session is not whole, this raises AamtrackError and leaves a partial file.
    """
    _check_neutral(session, raw, camera_pose)
    with whole_or_partial(path, kinds.RESULTS, overwrite) as draft, draft.open("wb") as file:
        file.writelines(_csv_text(session, raw, camera_pose, rest, spaced, progress))
        session.check_whole()


def export_openface(
    session: Session,
    path: Path,
    *,
    raw: bool = False,
    rest: bool = True,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> list[Path]:
    """Gives each person's file. The pose is the camera's, as OpenFace knows no neutral.

    They are made from our own CSV file, as `track` makes them, so that the two agree.
    """
    check_openface_scheme(scheme := session.header.scheme)
    check_openface_output(path, overwrite)
    with writing(path):
        ours = new_partial(path.with_name(f".{path.name}"))
        try:
            with ours.open("wb") as file:
                file.writelines(_csv_text(session, raw, True, rest, False, progress))
            return write_openface(ours, scheme, path, overwrite, session.check_whole)
        finally:
            ours.unlink()


def _check_neutral(session: Session, raw: bool, camera_pose: bool) -> None:
    if raw and not camera_pose and session.lacks_neutral:
        raise AamtrackError(
            f"{session.path} is in format 1, which did not keep its neutral pose; "
            "ask for the camera's pose too (--camera-pose)"
        )


def _csv_text(
    session: Session, raw: bool, camera_pose: bool, rest: bool, spaced: bool, progress: Progress
) -> Iterator[bytes]:
    table, done = Table(session.header.scheme, session=False), 0
    yield heading(table, bool(session.files), spaced=spaced)
    for rows in _in_blocks(session.measured_again(raw=True)) if raw else session.rows.blocks():
        span = slice(done, done := done + len(rows))
        if camera_pose and not raw and session.lacks_neutral:
            rows[:, table.spans["pose"]] = session.camera_pose[span]
        files = [*map(session.files.get, session.frame[span])] if session.files else None
        reported = session.table.csv_rows(rows, camera_pose=camera_pose, rest=rest)
        yield lines(table, reported, files, spaced=spaced)
        progress(done, len(session.rows))


def _in_blocks(rows: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    while block := list(islice(rows, BLOCK_ROWS)):
        yield np.array(block)


TEXT_BGR = (255, 255, 255)
MARKER_SHOWN_S = 1.0


def export_video(
    replay: Replay,
    path: Path,
    *,
    overlay: Overlay | None = None,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> None:
    """One video frame for each of the session's, at its own time.

    The usual overlay has ids only if the session has several people.
    If the session or its video is not whole, this raises AamtrackError and leaves a partial file.
    """
    from tracker.sessions.video_file import VideoWriter

    session, lost = replay.session, []
    if overlay is None:
        overlay = Overlay(ids=len(np.unique(session.face_id[session.success])) > 1)
    colours = FaceColours()
    markers = sorted(event for event in session.events if event.kind == "marker")
    marker_times_s = np.array([marker.timestamp_s for marker in markers])
    times_ms = (session["video_ms"][session.first_rows] - session["video_ms"][0]).astype(int)
    size, time_ms = (int(session["width"][0]), int(session["height"][0])), -1
    with (
        whole_or_partial(path, kinds.VIDEO, overwrite) as draft,
        closing(VideoWriter(draft, "mp4", size, kinds.TITLE)) as video,
    ):
        for index in range(len(replay)):
            result = replay[index]
            now_s = result.frame.timestamp_s
            first, last = np.searchsorted(marker_times_s, (now_s - MARKER_SHOWN_S, now_s), "right")
            caption = [result.mode, *(marker.label for marker in markers[first:last])]
            if index in replay.missing_pictures:
                lost.append(index)
                caption.insert(0, "picture lost")
            time_ms = max(time_ms + 1, int(times_ms[index]))
            image = _with_overlay(result, overlay, colours.of(result.faces), "  ".join(caption))
            video.write(image, time_ms)
            progress(index + 1, len(replay))
        if lost:
            lack = f"lacks {len(lost)} of {len(replay)} pictures"
            raise AamtrackError(f"the video of {session.path} {lack}")
        session.check_whole()


def _with_overlay(result: Result, overlay: Overlay, colours: list[str], caption: str) -> np.ndarray:
    image = cv2.cvtColor(result.frame.image, cv2.COLOR_BGR2BGRA)
    layer = Layer(image.view(np.uint32)[..., 0])
    # Landmarks count from pixel centres.
    projection = Projection((1, 1), (0.5, 0.5), len(image))
    thickness = max(1, round(min(image.shape[:2]) / 600))
    for face, colour in zip(result.faces, colours, strict=True):
        draw_face(layer, face, result.scheme, projection, overlay, colour)
        if overlay.ids:
            left, top = projection.apply(face.landmarks).min(axis=0).astype(int).tolist()
            above = max(left, 0), max(top - 10 * thickness, 15 * thickness)
            _put_text(image, f"Face {face.id}", above, thickness)
    _put_text(image, caption[:200], (8, len(image) - 10), thickness)
    return cv2.cvtColor(image, cv2.COLOR_BGRA2BGR)


def _put_text(image: np.ndarray, text: str, origin: tuple[int, int], thickness: int) -> None:
    """With a shadow, to be legible on any background."""
    text = text.encode(errors="replace").decode()  # A lone surrogate would crash OpenCV.
    for shift, colour in ((thickness, (0, 0, 0)), (0, TEXT_BGR)):
        at = (origin[0] + shift, origin[1] + shift)
        cv2.putText(
            image, text, at, cv2.FONT_HERSHEY_SIMPLEX, thickness / 2, colour, 1, cv2.LINE_AA
        )
