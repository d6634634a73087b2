"""Landmarks that a person has corrected. They have their own file, and results never change."""

import json
from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from tracker.errors import AamtrackError
from tracker.sessions.drafts import replacing, writing
from tracker.sessions.header import CORRECTIONS_FILE
from tracker.sessions.session import Session

FORMAT_VERSION = 1
MOST_BYTES = 64 << 20
_FURTHEST_PX = 1e6


class Corrections:
    """Those of one recorded session. Each change is on disk before its method returns.

    `index` counts frames from 0, as in a replay.
    """

    def __init__(self, session: Session) -> None:
        if session.path is None:
            raise AamtrackError("only a recorded session can be corrected")
        self._session, self._path = session, session.path / CORRECTIONS_FILE
        self._by_row = self._read()
        self._history: list[tuple[int, np.ndarray | None]] = []

    def __len__(self) -> int:
        return len(self._by_row)

    @property
    def by_row(self) -> Mapping[int, np.ndarray]:
        """The corrected landmarks, by the session's row."""
        return MappingProxyType(self._by_row)

    def landmarks(self, index: int, face_id: int) -> np.ndarray:
        """A copy: as corrected, or else as recorded."""
        row = self._row(index, face_id)
        return np.array(self._by_row.get(row, self._session.landmarks[row]), np.float64)

    def is_corrected(self, index: int, face_id: int) -> bool:
        return self._row(index, face_id) in self._by_row

    def correct(self, index: int, face_id: int, landmarks: np.ndarray | None) -> None:
        """None goes back to the recorded landmarks."""
        row = self._row(index, face_id)
        before = self._by_row.get(row)
        self._store(row, None if landmarks is None else self._checked(landmarks))
        self._history.append((row, before))

    def undo(self) -> int | None:
        """Take back the last change made through this object. Gives its frame's index, if any."""
        if not self._history:
            return None
        self._store(*self._history[-1])
        return frame_index(self._session, self._history.pop()[0])

    def _row(self, index: int, face_id: int) -> int:
        session = self._session
        if 0 <= index < session.frame_count:
            first, *after = session.first_rows[index : index + 2]
            for row in range(first, after[0] if after else len(session.frame)):
                if session.success[row] and session.face_id[row] == face_id:
                    return row
        raise AamtrackError(f"frame {index + 1} has no face with the id {face_id}")

    def _checked(self, landmarks: object) -> np.ndarray:
        points, n = np.array(landmarks, np.float64), self._session.header.scheme.n_points
        if points.shape != (n, 2) or not (np.abs(points) < _FURTHEST_PX).all():
            raise AamtrackError(f"a correction needs x and y of {n} points")
        return points.round(3)

    def _read(self) -> dict[int, np.ndarray]:
        session = self._session
        try:
            if not self._path.exists():
                return {}
            if not self._path.is_file() or self._path.stat().st_size > MOST_BYTES:
                raise AamtrackError(f"it is not a file of up to {MOST_BYTES >> 20} MB")
            document = json.loads(self._path.read_bytes())
            if document["format_version"] != FORMAT_VERSION:
                raise AamtrackError("its format needs a newer aamtrack")
            index_of = {frame: i for i, frame in enumerate(session.frame[session.first_rows])}
            return {
                self._row(index_of[face["frame"]], face["face_id"]): self._checked(face["points"])
                for face in document["faces"]
            }
        except OSError as error:
            raise AamtrackError(f"cannot read {self._path}: {error.strerror}") from error
        except AamtrackError as error:
            raise AamtrackError(f"cannot use {self._path}: {error}") from error
        except (LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
            cause = "it is damaged, or belongs to another session"
            raise AamtrackError(f"cannot use {self._path}: {cause}") from error

    def _store(self, row: int, points: np.ndarray | None) -> None:
        """Reads the file again first, to keep what another window has corrected meanwhile."""
        by_row = self._read()
        if points is None:
            by_row.pop(row, None)
        else:
            by_row[row] = points
        frames, ids = self._session.frame, self._session.face_id
        faces = [
            {"frame": int(frames[r]), "face_id": int(ids[r]), "points": by_row[r].tolist()}
            for r in sorted(by_row)
        ]
        with writing(self._path), replacing(self._path) as file:
            file.write(json.dumps({"format_version": FORMAT_VERSION, "faces": faces}).encode())
        self._by_row = by_row


def frame_index(session: Session, row: int) -> int:
    return int(np.searchsorted(session.first_rows, row, side="right")) - 1


def least_sure(session: Session, count: int = 50, apart_s: float = 0.5) -> list[tuple[int, int]]:
    """The frame index and id of the faces most worth checking, the least sure first.

    A person's are at least `apart_s` apart, so that one bad moment does not fill the list.
    """
    sureness = session.confidence * session.point_confidence.mean(1)
    sureness = np.where(session.success & np.isfinite(sureness), sureness, np.inf)
    chosen: list[tuple[int, int]] = []
    while len(chosen) < count and np.isfinite(sureness).any():
        row = int(sureness.argmin())
        chosen.append((frame_index(session, row), int(session.face_id[row])))
        is_near = np.abs(session.timestamp - session.timestamp[row]) < apart_s
        sureness[is_near & (session.face_id == session.face_id[row])] = sureness[row] = np.inf
    return chosen
