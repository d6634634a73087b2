"""The public tracker: frames in, faces out."""

import itertools
import math
from collections.abc import Iterator
from numbers import Integral, Real
from pathlib import Path

import numpy as np

from tracker.aam.fit import Fit
from tracker.aam.model import Model, load_model, shipped_model
from tracker.aam.modes import DEFAULT_MODE
from tracker.errors import AamtrackError
from tracker.limits import MAX_FACES
from tracker.results.face import Face
from tracker.tracking.fitting import same_place
from tracker.tracking.frames import as_bgr
from tracker.tracking.identity import Identity
from tracker.tracking.meter import USUAL_STEP_S
from tracker.tracking.roster import Roster
from tracker.tracking.search import Search
from tracker.tracking.track import Track

_FULL_SEARCH_AFTER_S = 0.5
_LONGEST_STEP_S = 3.0
_PROVISIONAL_S = 1.0


class Tracker:
    """Finds and follows faces. Use each tracker from one thread at a time.

    `model` is the path of a trained model, which then decides the mode. `steadiness` runs from
    0, the raw fits, to 1. `fov_deg` is the camera's horizontal field of view, for head pose.
    """

    _max_faces: int
    _steadiness: float
    _search: Search

    def __init__(
        self,
        mode: str = DEFAULT_MODE,
        max_faces: int = 1,
        *,
        model: Path | str | None = None,
        steadiness: float = 1.0,
        fov_deg: float | None = None,
    ) -> None:
        self._model = shipped_model(mode) if model is None else load_model(model)
        self._roster = Roster()
        self.reset()
        self.max_faces, self.steadiness, self.fov_deg = max_faces, steadiness, fov_deg

    @property
    def model(self) -> Model:
        return self._model

    @property
    def mode(self) -> str:
        return self._model.mode.name

    @mode.setter
    def mode(self, name: str) -> None:
        self._switch_to(shipped_model(name))

    def load_model(self, path: Path | str) -> None:
        self._switch_to(load_model(path))

    @property
    def max_faces(self) -> int:
        return self._max_faces

    @max_faces.setter
    def max_faces(self, count: int) -> None:
        if not (isinstance(count, Integral) and 1 <= count <= MAX_FACES):
            raise AamtrackError(f"the number of faces must be 1 to {MAX_FACES}, not {count!r}")
        self._max_faces = int(count)
        del self._tracks[count:]

    @property
    def steadiness(self) -> float:
        return self._steadiness

    @steadiness.setter
    def steadiness(self, amount: float) -> None:
        if not (isinstance(amount, Real) and 0 <= amount <= 1):
            raise AamtrackError(f"steadiness must be from 0 to 1, not {amount!r}")
        self._steadiness = float(amount)

    @property
    def fov_deg(self) -> float | None:
        return self._fov_deg

    @fov_deg.setter
    def fov_deg(self, angle: float | None) -> None:
        if not (angle is None or (isinstance(angle, Real) and 1 <= angle <= 170)):
            raise AamtrackError(f"the field of view must be from 1° to 170°, not {angle!r}")
        self._fov_deg = angle

    def set_neutral(self) -> None:
        """Give poses relative to the present ones, or to the next face's first if none shows."""
        self._roster.set_neutral([track.identity for track in self._tracks])

    def clear_neutral(self) -> None:
        self._roster.clear_neutral([track.identity for track in self._tracks])

    def reset(self) -> None:
        """Forget every face. The next frame is searched in full."""
        self._tracks: list[Track] = []
        self._roster.forget()
        self._frame_size = (0, 0)
        self._time_s = -math.inf

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no frame has to wait for one."""
        from tracker.tracking.warm_up import warm_up

        warm_up(self._model)

    def process(self, frame_bgr: np.ndarray, timestamp_s: float) -> list[Face]:
        """The faces in a uint8 frame, oldest first. Only fits that are likely right are given."""
        frame = as_bgr(frame_bgr)
        if not (isinstance(timestamp_s, Real) and math.isfinite(timestamp_s)):
            raise AamtrackError(f"a timestamp must be a number of seconds, not {timestamp_s!r}")
        time_s = float(timestamp_s)
        if (size := (frame.shape[1], frame.shape[0])) != self._frame_size:
            while self._tracks:
                # A look from before a change of model can no longer be compared.
                if (track := self._tracks.pop()).model is self._model:
                    self._roster.note_loss(track)
            self._frame_size, self._search, self._time_s = size, Search(size), -math.inf
        gap_s, self._time_s = time_s - self._time_s, time_s
        step_s = min(max(gap_s, 1e-3), _LONGEST_STEP_S) if gap_s > 0 else USUAL_STEP_S

        self._tracks = [t for t in self._tracks if self._follow(t, frame, time_s, step_s)]
        self._drop_doubles()
        if free := self._max_faces - len(self._tracks):
            for fit in itertools.islice(self._find(frame, gap_s), free):
                self._tracks.append(Track(self._identify(fit), self._model, fit, time_s))
        return [self._report(track) for track in self._tracks]

    def _switch_to(self, model: Model) -> None:
        if model is self._model:
            return
        if (model.n_points, model.is_ibug68) != (self._model.n_points, self._model.is_ibug68):
            self.reset()
        self._roster.forget()  # Signatures of two models cannot be compared.
        self._model = model

    def _follow(self, track: Track, frame: np.ndarray, time_s: float, step_s: float) -> bool:
        fit = track.refit(self._model, frame, step_s)
        if not track.log_odds > 0:
            self._roster.note_loss(track)
            return False
        # Blur or a flash can make a face look new. Its id is then provisional for a while,
        # and the old one comes back if the old look does.
        provisional = time_s < track.provisional_until_s
        if track.likeness < 0:
            if not provisional:
                self._roster.note_loss(track)
            track.identity = self._identify(fit)
            track.provisional_until_s = time_s + _PROVISIONAL_S
        elif provisional and (former := self._roster.recall(fit.signature, time_s)):
            track.identity, track.provisional_until_s = former, -math.inf
        track.accept(fit, time_s, step_s, self._steadiness)
        return True

    def _drop_doubles(self) -> None:
        """Of two tracks on one face, the one that it resembles more keeps it."""
        for pair in itertools.combinations(self._tracks, 2):
            if all(t in self._tracks for t in pair) and same_place(pair[0].pose, pair[1].pose):
                loser = min(pair, key=lambda track: track.likeness)
                self._tracks.remove(loser)
                self._roster.note_loss(loser)

    def _find(self, frame: np.ndarray, gap_s: float) -> Iterator[Fit]:
        taken = [track.pose for track in self._tracks]
        for loss in self._roster.watched():
            yield from self._search.near(self._model, frame, loss, self._time_s, taken)
        if not 0 < gap_s < _FULL_SEARCH_AFTER_S:
            # After a mere pause the search must be quick, or it would cause the next pause.
            fresh = not 0 < gap_s < math.inf
            yield from self._search.everywhere(self._model, frame, taken, small_faces=fresh)
        if 0 < gap_s < math.inf:
            yield from self._search.onwards(self._model, frame, taken, gap_s)

    def _identify(self, fit: Fit) -> Identity:
        return self._roster.identify(fit.signature, self._time_s, alone=self._max_faces == 1)

    def _report(self, track: Track) -> Face:
        points, raw, sureness = track.points.copy(), track.fit.points, track.fit.point_confidence
        measures: tuple = ()
        if self._model.is_ibug68:
            camera = self._frame_size, self._fov_deg
            measures = track.identity.meter.measure(points, raw, sureness, self._time_s, *camera)
        return Face(
            track.identity.number, points, raw.copy(), track.confidence, sureness, *measures
        )
