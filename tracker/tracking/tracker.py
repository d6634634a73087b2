"""The public tracker: frames in, faces out."""

import itertools
import math
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from tracker.aam.model import Model, load_model, shipped_model
from tracker.aam.modes import DEFAULT_MODE
from tracker.errors import AamtrackError
from tracker.limits import MAX_FACES
from tracker.measures.meter import FaceMeter
from tracker.measures.observation import Lens, Observation
from tracker.results.face import Face
from tracker.results.scheme import Scheme
from tracker.tracking.fits import same_place
from tracker.tracking.follow.track import Track
from tracker.tracking.frames import as_bgr
from tracker.tracking.people.neutrals import Neutrals
from tracker.tracking.people.people import People, Presence
from tracker.tracking.people.person import Person
from tracker.tracking.search.search import Search

_USUAL_STEP_S, _LONGEST_STEP_S = 1 / 30, 3.0


@dataclass(eq=False, slots=True)
class _Slot:
    track: Track
    presence: Presence
    face: Face | None = None
    """As it was last reported."""


class Tracker:
    """Finds and follows faces. Use each tracker from one thread at a time.

    `model` is the path of a trained model, which then decides the mode. `steadiness` runs from
    0, the raw fits, to 1. `fov_deg` is the camera's horizontal field of view, for head pose,
    and `turn_deg` says how far the frames have been turned since the camera took them.
    """

    _max_faces: int
    _steadiness: float
    _turn_deg: int
    _search: Search

    def __init__(
        self,
        mode: str = DEFAULT_MODE,
        max_faces: int = 1,
        *,
        model: Path | str | None = None,
        steadiness: float = 1.0,
        fov_deg: float | None = None,
        turn_deg: int = 0,
    ) -> None:
        self._model = shipped_model(mode) if model is None else load_model(model)
        self._scheme = Scheme.of(self._model)
        self._people = People()
        self._meters: WeakKeyDictionary[Person, FaceMeter] = WeakKeyDictionary()
        self.reset()
        self.max_faces, self.steadiness, self.fov_deg = max_faces, steadiness, fov_deg
        self.turn_deg = turn_deg

    @property
    def model(self) -> Model:
        return self._model

    @property
    def scheme(self) -> Scheme:
        return self._scheme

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
        del self._slots[count:]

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

    @property
    def turn_deg(self) -> int:
        return self._turn_deg

    @turn_deg.setter
    def turn_deg(self, angle: int) -> None:
        if angle not in (0, 90, 180, 270):
            raise AamtrackError(f"a turn must be 0°, 90°, 180° or 270°, not {angle!r}")
        self._turn_deg = int(angle)

    @property
    def has_neutral(self) -> bool:
        return self._neutrals.is_set

    def set_neutral(self) -> None:
        """Give poses relative to the present ones, or to the next face's first if none shows."""
        present = {slot.presence.person: slot.face for slot in self._slots if slot.face}
        self._neutrals.set(present, alone=self._max_faces == 1)

    def clear_neutral(self) -> None:
        self._neutrals = Neutrals()

    def reset(self) -> None:
        """Begin a new source: forget every face and the neutral pose, and count ids from 0."""
        self.clear_neutral()
        self.renumber()
        self.cut()

    def cut(self) -> None:
        """Forget every face, as after a seek. The next frame is searched in full."""
        self._neutrals.release()
        self._slots: list[_Slot] = []
        self._people.forget_lost()
        self._frame_size = (0, 0)
        self._time_s = -math.inf

    def renumber(self) -> None:
        """Count ids from 0 again, as for a new recording. The faces in view stay followed."""
        self._people.renumber()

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
            self._resize(size)
        gap_s, self._time_s = time_s - self._time_s, time_s
        step_s = min(max(gap_s, 1e-3), _LONGEST_STEP_S) if gap_s > 0 else _USUAL_STEP_S

        self._slots = [slot for slot in self._slots if self._follow(slot, frame, time_s, step_s)]
        self._drop_doubles()
        if free := self._max_faces - len(self._slots):
            taken, awaited = [slot.track.pose for slot in self._slots], self._people.awaited()
            found = self._search.find(self._model, frame, taken, awaited, time_s, gap_s)
            self._slots += [
                _Slot(Track(self._model, fit, time_s), self._people.arrive(fit.signature, time_s))
                for fit in itertools.islice(found, free)
            ]
        return [self._report(slot) for slot in self._slots]

    def _switch_to(self, model: Model) -> None:
        if model is self._model:
            return
        scheme = Scheme.of(model)
        if not model.scheme.matches(self._model.scheme) or model.n_points != self._model.n_points:
            self.cut()
        if scheme.readings != self._scheme.readings:
            self._meters.clear()
        self._people.forget_lost()  # Signatures of two models cannot be compared.
        self._model, self._scheme = model, scheme

    def _resize(self, size: tuple[int, int]) -> None:
        while self._slots:
            # A signature from before a change of model can no longer be compared.
            if (slot := self._slots.pop()).track.model is self._model:
                self._lose(slot)
        self._frame_size, self._search, self._time_s = size, Search(size), -math.inf

    def _follow(self, slot: _Slot, frame: np.ndarray, time_s: float, step_s: float) -> bool:
        track, presence = slot.track, slot.presence
        new_model = track.model is not self._model
        fit = track.refit(self._model, frame, step_s)
        familiar = presence.compare(fit.signature, new_model=new_model)
        if not track.holds(fit, familiar=familiar):
            self._lose(slot)
            return False
        if familiar:
            self._people.confirm(presence, fit.signature, time_s)
        else:
            self._people.replace(presence, track.last_seen(), fit.signature, time_s)
        track.accept(fit, time_s, step_s, self._steadiness)
        presence.person.learn(fit.signature, step_s)
        return True

    def _drop_doubles(self) -> None:
        """Of two tracks on one face, the one that it resembles more keeps it."""
        for pair in itertools.combinations(self._slots, 2):
            if all(s in self._slots for s in pair) and same_place(*(s.track.pose for s in pair)):
                loser = min(pair, key=lambda slot: slot.presence.likeness)
                self._slots.remove(loser)
                self._lose(loser)

    def _lose(self, slot: _Slot) -> None:
        self._people.note_loss(slot.presence, slot.track.last_seen())

    def _report(self, slot: _Slot) -> Face:
        track, fit, person = slot.track, slot.track.fit, slot.presence.person
        if (meter := self._meters.get(person)) is None:
            meter = self._meters[person] = FaceMeter(self._scheme)
        lens = Lens.of(self._frame_size, self._fov_deg, self._turn_deg)
        points = track.points.copy(), fit.points.copy()
        seen = Observation(
            *points, fit.point_confidence, self._time_s, lens, fit.readings, self._steadiness
        )
        face = meter.face(self._people.id_of(person), track.confidence, seen)
        if self._neutrals.is_set:
            face = self._neutrals.applied(person, face, alone=self._max_faces == 1)
        slot.face = face
        return face
