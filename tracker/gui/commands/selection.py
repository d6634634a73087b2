"""Choosing the face to follow, by a click or a key."""

from functools import partial

import numpy as np

from tracker.gui.context import Context
from tracker.gui.controls import action
from tracker.results.face import Face
from tracker.results.result import Result
from tracker.sources.source import Source


class FaceSelection:
    def __init__(self, context: Context) -> None:
        self._context, self._engine = context, context.engine
        self._is_detecting = False
        self.next = action(context.window, "Choose the next &face", self._detect_faces, "K")
        self.undo = action(
            context.window, "&Undo the choice of face", lambda: self._choose(None), "Shift+K"
        )

    @property
    def chosen_id(self) -> int | None:
        pipeline = self._engine.pipeline
        return pipeline.tracker.chosen_id if pipeline and self._engine.is_tracking else None

    def click(self, x: float, y: float) -> None:
        """At a point of the frame. A click on the chosen face undoes the choice."""
        face = self._chosen_in(self._engine.latest)
        is_on_it = face is not None and bool(
            ((face.landmarks.min(0) <= (x, y)) & (face.landmarks.max(0) >= (x, y))).all()
        )
        self._choose(None if is_on_it else (x, y))

    def refresh(self) -> None:
        self.next.setEnabled(self._engine.is_tracking and self._engine.latest is not None)
        self.undo.setEnabled(self.chosen_id is not None)

    def _chosen_in(self, result: Result | None) -> Face | None:
        faces = result.faces if result else []
        return next((face for face in faces if face.id == self.chosen_id), None)

    def _choose(self, point: tuple[float, float] | None) -> None:
        if self._engine.pipeline is not None and self._engine.is_tracking:
            self._engine.pipeline.choose(point)

    def _detect_faces(self) -> None:
        """A result holds only the tracked faces, so all faces are detected afresh."""
        if (result := self._engine.latest) is not None and not self._is_detecting:
            self._is_detecting = True
            self._context.tasks.run(
                partial(_centres_of_faces, result),
                partial(self._choose_next, self._engine.source, result),
                self._fail,
            )

    def _choose_next(self, source: Source | None, result: Result, centres: np.ndarray) -> None:
        self._is_detecting = False
        if source is not self._engine.source:
            return
        if not len(centres):
            self._context.banner.note("There is no face to choose.")
            return
        place = 0
        if face := self._chosen_in(result) or next(iter(result.faces), None):
            place = 1 + int(np.linalg.norm(centres - face.landmarks.mean(0), axis=1).argmin())
        x, y = centres[place % len(centres)].tolist()
        self._choose((x, y))

    def _fail(self, message: str) -> None:
        self._is_detecting = False
        self._context.banner.error(message)


def _centres_of_faces(result: Result) -> np.ndarray:
    """From left to right. It takes a tracker of its own, as the pipeline's is in use."""
    from tracker import Tracker

    faces = Tracker().find(result.frame.image)
    return np.array(sorted(face.landmarks.mean(0).tolist() for face in faces))
