"""A session's frames and results in any order, and as a source to track again."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tracker.errors import AamtrackError
from tracker.results.result import Result
from tracker.sessions.edits import markers_of
from tracker.sessions.header import VIDEO_FILE, partial_warning, read_header
from tracker.sessions.session import Session, read_session
from tracker.sources.source import Frame, Frames, Status
from tracker.sources.stored import StoredSource

if TYPE_CHECKING:
    from tracker.sessions.video_file import VideoReader


class Replay:
    """`replay[i]` is frame i, from 0, as the pipeline gave it. One thread at a time.

    Where the video was left out or lost, the picture is black.
    """

    def __init__(self, session: Path | Session) -> None:
        if not isinstance(session, Session):
            session = read_session(session)
        self.timestamps_s = session.timestamp[session.first_rows]
        self.use(session)
        self.left_out = _left_out(self.session, self.timestamps_s)
        """For each frame, whether it was recorded without its picture by choice."""
        self.missing_pictures: set[int] = set()
        """The frames that were asked for, and that a damaged video lacks."""
        self._video: VideoReader | None = None
        if session.header.has_video and (folder := session.path):
            from tracker.sessions import video_file

            try:
                self._video = video_file.VideoReader(folder / VIDEO_FILE)
            except AamtrackError as error:
                self.session.warnings.append(str(error))

    def use(self, session: Session) -> None:
        """The same recording, with other edits."""
        markers: dict[int, list[str]] = {}
        frames = session.frame[session.first_rows]
        for marker in markers_of(session):
            index = min(int(frames.searchsorted(marker.frame)), len(frames) - 1)
            markers.setdefault(index, []).append(marker.label)
        self.session, self._markers = session, markers

    def __len__(self) -> int:
        return self.session.frame_count

    def __getitem__(self, index: int) -> Result:
        index = range(len(self))[index]
        return self.result(index, self.frame(index) or self.black_frame(index))

    def result(self, index: int, frame: Frame) -> Result:
        session, row = self.session, self.session.first_rows[index]
        return Result(
            frame,
            session.faces(index),
            float(session["fit_ms"][row]),
            session.mode[row],
            session.header.scheme,
            int(session["marker"][row]),
        )

    def frame(self, index: int) -> Frame | None:
        """None if the video does not have it."""
        if self.left_out[index]:
            return None
        row, image = self.session.first_rows[index], None
        if self._video is not None:
            image = self._video.read(int(self.session["video_ms"][row]), self._size(row))
        if image is None:
            self.missing_pictures.add(index)
        return None if image is None else self._frame(index, image)

    def black_frame(self, index: int) -> Frame:
        width, height = self._size(self.session.first_rows[index])
        return self._frame(index, np.zeros((height, width, 3), np.uint8))

    def close(self) -> None:
        if self._video is not None:
            self._video.close()
            self._video = None

    def _size(self, row: int) -> tuple[int, int]:
        return int(self.session["width"][row]), int(self.session["height"][row])

    def _frame(self, index: int, image: np.ndarray) -> Frame:
        session, row = self.session, self.session.first_rows[index]
        focal_px = float(session["focal_px"][row])
        return Frame(
            image,
            index,
            float(session.timestamp[row]),
            dropped=int(session["dropped"][row]),
            gap_s=float(session["gap_s"][row]),
            cut=bool(session["cut"][row]) or index == 0,
            file=session.files.get(int(session.frame[row])),
            markers=tuple(self._markers.get(index, ())),
            focal_px=focal_px if focal_px > 0 else None,
        )


def _left_out(session: Session, timestamps_s: np.ndarray) -> np.ndarray:
    switches = [e for e in session.events if e.kind == "video" and e.label in ("on", "off")]
    began_without = switches[0].label == "on" if switches else not session.header.has_video
    left_out = np.full(len(timestamps_s), began_without)
    for timestamp_s, _, label in switches:
        # An event has its frame's time, rounded to a microsecond.
        left_out[timestamps_s.searchsorted(timestamp_s - 2e-6) :] = label == "off"
    return left_out | (not session.header.has_video)


class SessionSource(StoredSource):
    """A session's pictures, to track again.

    `for_viewing` gives every frame, black where its picture is lacking. `replay` is there once
    reading has begun, and `result_of` gives what was recorded for a frame.
    """

    kind = "session"

    def __init__(self, folder: Path, *, for_viewing: bool = False) -> None:
        if not read_header(folder).has_video and not for_viewing:
            raise AamtrackError(f"{folder} was recorded without video, so it cannot be tracked")
        super().__init__(folder.resolve().name)
        self.folder, self._for_viewing = folder, for_viewing
        self.status = Status("opening", f"Reading {self.name}")
        self.replay: Replay | None = None

    def result_of(self, frame: Frame) -> Result:
        assert self.replay is not None
        return self.replay.result(frame.index % len(self.replay), frame)

    def _frames(self) -> Frames:
        with closing(Replay(self.folder)) as self.replay:
            session = self.replay.session
            self.frame_count, self.status = len(self.replay), Status("running")
            for warning in session.warnings:
                self.warn(warning)
            if session.is_partial:
                self.note_damage(partial_warning(self.folder))
            if lost := int(session.frame[-1]) - len(self.replay):
                self.note_damage(f"{self.folder}: the results lack {lost} frame(s)")
            if not self._for_viewing and (count := self.replay.left_out.sum()):
                self.warn(f"{self.folder}: {count} frame(s) without video are not tracked again")
            yield from super()._frames()

    def frames_from(self, start: int) -> Frames:
        assert self.replay is not None
        replay, missing = self.replay, 0
        for index in range(min(start, len(replay) - 1), len(replay)):
            frame = replay.frame(index)
            if frame is None and not replay.left_out[index]:
                missing += 1
                if self._for_viewing:
                    self.note_damage(f"{self.folder}: the video is damaged; lost frames are black")
            yield replay.black_frame(index) if frame is None and self._for_viewing else frame
        if missing and not self._for_viewing:
            if missing == (~replay.left_out).sum():
                raise AamtrackError(f"{self.folder / VIDEO_FILE} is missing or unreadable")
            self.note_damage(f"{self.folder}: the video lacks {missing} of {len(replay)} frames")
