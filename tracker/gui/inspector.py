"""What the model makes of the frame on show: its pictures, the fit error and the exposure."""

import math
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from tracker.errors import AamtrackError
from tracker.gui.engine import Engine
from tracker.results.result import Result

if TYPE_CHECKING:
    from tracker.aam.model_file import Model
    from tracker.tracking.inspection import FaceView

ERROR_HISTORY = 1200


class Inspector:
    view: FaceView | None

    def __init__(self, engine: Engine, likeness: Callable[[str], Model | None]) -> None:
        self._engine, self._likeness = engine, likeness
        self.drawn_face = ""
        """Whose face the model behind `view` draws, if that is known."""
        self.errors: deque[tuple[float, float]] = deque(maxlen=ERROR_HISTORY)
        """Timestamp and fit error of the frames that were inspected; NaN with no face."""
        self._reset()
        engine.source_changed.connect(self._reset)

    def inspect(self, result: Result) -> None:
        from tracker.tracking.inspection import inspect_face

        self.view, self.exposure = None, "ok"
        model = result.model or self._model_of_replay(result)
        if model is None:
            self.why_no_view = (
                "This needs the session's video, and the model that it was made with."
            )
            return
        if result.faces:
            self._place = result.faces[0].landmarks
        elif self._place.shape != model.shape.mean.shape:
            # Bad light may be why no face was ever found, so judge it where one would be.
            height, width = result.frame.image.shape[:2]
            self._place = model.shape.mean * min(width, height) / 3 + (width / 2, height / 2)
        view = inspect_face(model, result.frame.image, self._place)
        self.view, self.exposure = view if result.faces else None, view.exposure
        self.why_no_view = "No face"
        self.drawn_face = "you" if model.is_personal else "generic" if model.is_nonlinear else ""
        if self.view and model.is_nonlinear and (own := self._likeness(result.mode)):
            self.view, self.drawn_face = inspect_face(own, result.frame.image, self._place), "you"
        if self._engine.is_tracking:
            if self.errors and result.frame.timestamp_s < self.errors[-1][0]:
                self.errors.clear()  # After a seek.
            self.errors.append((result.frame.timestamp_s, view.error if self.view else math.nan))

    def _reset(self) -> None:
        self.view = None
        self.why_no_view = ""
        self.exposure = "ok"
        self.errors.clear()
        self._place = np.empty((0, 2))

    def _model_of_replay(self, result: Result) -> Model | None:
        from tracker.aam.model_file import shipped_model

        recorded = self._engine.recorded
        if recorded is None or not recorded.has_picture(result.frame.index):
            return None
        try:
            model = shipped_model(result.mode)
        except AamtrackError:
            return None
        fingerprint = recorded.setting_at("model_sha256", result.frame.timestamp_s)
        return model if model.fingerprint == fingerprint else None
