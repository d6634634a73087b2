"""A session's frames and results in any order, and as a source to track again."""

from contextlib import closing
from pathlib import Path

import numpy as np

from tracker.errors import AamtrackError
from tracker.results.result import Result
from tracker.sessions.header import VIDEO_FILE, read_header
from tracker.sessions.session import read_session
from tracker.sessions.video_file import VideoReader
from tracker.sources.source import Frame, Frames, Source


class Replay:
    """`replay[i]` is frame i, from 0, as the pipeline gave it. One thread at a time.

    Where the video was left out or lost, the picture is black.
    """

    def __init__(self, folder: Path) -> None:
        self.session = read_session(folder)
        self.timestamps_s = self.session.timestamp[self.session.first_rows]
        self._markers: dict[int, list[str]] = {}
        for timestamp_s, kind, label in self.session.events:
            if kind == "marker":
                following = min(self.index_at(timestamp_s) + 1, len(self) - 1)
                self._markers.setdefault(following, []).append(label)
        self._video: VideoReader | None = None
        if self.session.header.has_video:
            try:
                self._video = VideoReader(folder / VIDEO_FILE)
            except AamtrackError as error:
                self.session.warnings.append(str(error))

    def __len__(self) -> int:
        return self.session.frame_count

    def __getitem__(self, index: int) -> Result:
        session, index = self.session, range(len(self))[index]
        row = session.first_rows[index]
        width, height = self._size(row)
        return Result(
            self.frame(index) or self._frame(index, np.zeros((height, width, 3), np.uint8)),
            session.faces(index),
            float(session["fit_ms"][row]),
            session.mode[row],
            session.header.scheme,
            int(session["marker"][row]),
        )

    def index_at(self, timestamp_s: float) -> int:
        """The frame on show at that time."""
        return max(int(np.searchsorted(self.timestamps_s, timestamp_s, side="right")) - 1, 0)

    def frame(self, index: int) -> Frame | None:
        """None if the video does not have it."""
        if self._video is None:
            return None
        row = self.session.first_rows[index]
        image = self._video.read(int(self.session["video_ms"][row]), self._size(row))
        return None if image is None else self._frame(index, image)

    def close(self) -> None:
        if self._video is not None:
            self._video.close()
            self._video = None

    def _size(self, row: int) -> tuple[int, int]:
        return int(self.session["width"][row]), int(self.session["height"][row])

    def _frame(self, index: int, image: np.ndarray) -> Frame:
        session, row = self.session, self.session.first_rows[index]
        return Frame(
            image,
            index,
            float(session.timestamp[row]),
            dropped=int(session["dropped"][row]),
            gap_s=float(session["gap_s"][row]),
            cut=bool(session["cut"][row]) or index == 0,
            file=session.files.get(int(session.frame[row])),
            markers=tuple(self._markers.get(index, ())),
        )


class SessionSource(Source):
    kind = "session"

    def __init__(self, folder: Path) -> None:
        if not read_header(folder).has_video:
            raise AamtrackError(f"{folder} was recorded without video, so it cannot be tracked")
        super().__init__(folder.resolve().name)
        self._folder = folder

    def _frames(self) -> Frames:
        with closing(Replay(self._folder)) as replay:
            self.frame_count = missing = len(replay)
            for warning in replay.session.warnings:
                self.warn(warning)
            for frame in map(replay.frame, range(len(replay))):
                missing -= frame is not None
                yield frame
            if missing == len(replay):
                raise AamtrackError(f"{self._folder / VIDEO_FILE} is missing or unreadable")
            if missing:
                self.warn(f"{self._folder}: the video lacks {missing} of {len(replay)} frames")
