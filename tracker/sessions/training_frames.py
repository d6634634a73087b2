"""Some of a session's frames with their landmarks, to correct and then train on."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np

from tracker.errors import AamtrackError
from tracker.progress import Progress
from tracker.sessions.corrections import Corrections, frame_index
from tracker.sessions.drafts import check_new_folder, writing
from tracker.sessions.replay import Replay
from tracker.sessions.session import Session

NOTE_FILE = "model-labelled.txt"
CORRECTED_FILE = "corrected.txt"
IMGLAB_FILE = "faces.xml"
NOTE = "These landmarks are model-labelled: aamtrack placed them, and nobody had checked them."
NOTE_OF_CORRECTED = f"Only the faces in {CORRECTED_FILE} were then corrected by a person."
_LEAST_INSIDE = 0.9


class Exported(NamedTuple):
    n_model_labelled: int
    n_corrected: int

    def __str__(self) -> str:
        corrected = f"{self.n_corrected} corrected and " if self.n_corrected else ""
        return f"{corrected}{self.n_model_labelled} model-labelled faces"


def check_frames_folder(folder: Path) -> None:
    check_new_folder(folder, "exported frames need")


def export_training_frames(
    replay: Replay,
    folder: Path,
    count: int,
    *,
    imglab: bool = False,
    progress: Progress = lambda done, total: None,
) -> Exported:
    """Each face gets a PNG of its frame, and a .pts file or with `imglab` a place in one XML file.

    Never both, as training would then read a face as corrected and again as it was. Every corrected
    face is written, and others up to `count`. If this fails, it leaves nothing behind.
    """
    session = replay.session
    if not session.header.has_video:
        raise AamtrackError(f"{session.path} was recorded without video, so it has no frames")
    check_frames_folder(folder)
    corrected = Corrections(session).by_row
    others = spread_rows(session, count - len(corrected), corrected)
    chosen = sorted([*corrected.items(), *others], key=lambda pair: pair[0])
    if not chosen:
        raise AamtrackError(f"{session.path} has no face that lies within the picture")
    is_new, written, faces, checked = not folder.exists(), [], {}, []

    def write(name: str, content: bytes) -> None:
        with (folder / name).open("xb") as file:
            written.append(folder / name)
            file.write(content)

    try:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            note = f"{NOTE} {NOTE_OF_CORRECTED}" if corrected else NOTE
            write(NOTE_FILE, f"{note}\n".encode())
            for done, (row, points) in enumerate(chosen, 1):
                if (frame := replay.frame(frame_index(session, row))) is not None:
                    # Training keeps the names that start alike, here a person's, in one fold.
                    stem = f"id{session.face_id[row]}_{session.frame[row]:06}"
                    write(f"{stem}.png", cv2.imencode(".png", frame.image)[1].tobytes())
                    faces[f"{stem}.png"] = points
                    if row in corrected:
                        checked.append(f"{stem}.png\n")
                    if not imglab:
                        write(f"{stem}.pts", _as_pts(points))
                progress(done, len(chosen))
            if not faces:
                raise AamtrackError(f"the video of {session.path} lacks the chosen pictures")
            if corrected:
                write(CORRECTED_FILE, "".join(checked).encode())
            if imglab:
                write(IMGLAB_FILE, _as_imglab(faces, note))
    except BaseException:
        with suppress(OSError):
            for path in written:
                path.unlink()
            if is_new:
                folder.rmdir()
        raise
    if lost := len(chosen) - len(faces):
        session.warnings.append(f"the video of {session.path} lacks {lost} of the chosen pictures")
    return Exported(len(faces) - len(checked), len(checked))


def corrected_faces(replay: Replay) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The picture and landmarks of each corrected face that the video has."""
    for row, points in sorted(Corrections(replay.session).by_row.items()):
        if (frame := replay.frame(frame_index(replay.session, row))) is not None:
            yield frame.image, points


def spread_rows(
    session: Session, count: int, but_for: Iterable[int] = ()
) -> Iterator[tuple[int, np.ndarray]]:
    """Rows and their landmarks: from each of `count` equal shares of the people's time, the shape
    that is least like those taken so far."""
    points = session.landmarks
    sizes = np.column_stack([session["width"], session["height"]])[:, None]
    inside = ((points >= 0) & (points < sizes)).all(axis=2).mean(axis=1) >= _LEAST_INSIDE
    rows = np.setdiff1d(np.flatnonzero(session.success & inside), np.fromiter(but_for, int))
    rows = rows[np.argsort(session.face_id[rows], kind="stable")]
    taken = np.empty((0, points[0].size))
    for share in np.array_split(rows, min(count, len(rows))) if len(rows) and count > 0 else ():
        shapes = (points[share] - points[share].mean(axis=1, keepdims=True)).reshape(len(share), -1)
        shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-9
        # For unit vectors, the largest dot product marks the nearest shape.
        best = (shapes @ taken.T).max(axis=1).argmin() if len(taken) else len(share) // 2
        taken = np.vstack([taken, shapes[best]])
        yield int(share[best]), points[share[best]]


def _as_pts(points: np.ndarray) -> bytes:
    """iBUG counts pixels from 1."""
    rows = "".join(f"{x:.3f} {y:.3f}\n" for x, y in points + 1)
    return f"version: 1\nn_points: {len(points)}\n{{\n{rows}}}\n".encode()


def _as_imglab(faces: Mapping[str, np.ndarray], note: str) -> bytes:
    """dlib reads only whole pixels, and orders parts by their names as text."""
    add, dataset = ElementTree.SubElement, ElementTree.Element("dataset")
    add(dataset, "comment").text = note
    images = add(dataset, "images")
    for name, points in faces.items():
        pixels = np.rint(points).astype(int)
        bounds = map(str, (*pixels.min(axis=0), *np.ptp(pixels, axis=0) + 1))
        place = dict(zip(("left", "top", "width", "height"), bounds, strict=True))
        box = add(add(images, "image", file=name), "box", place)
        digits = len(str(len(points) - 1))
        for number, (x, y) in enumerate(pixels):
            add(box, "part", name=f"{number:0{digits}}", x=str(x), y=str(y))
    ElementTree.indent(dataset)
    return ElementTree.tostring(dataset, "ISO-8859-1")
