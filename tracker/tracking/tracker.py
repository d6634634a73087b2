"""The public tracker: frames in, faces out."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from numbers import Integral, Real
from pathlib import Path

import numpy as np

from tracker.aam.features.modes import DEFAULT_MODE, mode_named
from tracker.aam.model_file import Model, load_model, model_in_folder, shipped_model
from tracker.errors import AamtrackError
from tracker.images import read_focal_px, read_image
from tracker.measures.meter import FaceMeter
from tracker.measures.observation import Lens, Observation
from tracker.results.face import Face
from tracker.results.scheme import Scheme
from tracker.settings import Settings
from tracker.tracking.follow.track import Track
from tracker.tracking.frames import as_bgr
from tracker.tracking.manager import Shot, Slot, TrackManager, faces_of_photograph
from tracker.tracking.people.hindsight import Tracklet
from tracker.tracking.people.neutrals import Neutrals

_lens_of = lru_cache(maxsize=16)(Lens.of)


def _model_for(settings: Settings) -> Model:
    mode, model = DEFAULT_MODE if settings.mode is None else settings.mode, settings.model
    if isinstance(model, Path):
        return model_in_folder(model, mode) if model.is_dir() else load_model(model)
    return shipped_model(mode) if model is None else model[mode_named(mode).name]


def _as_setting(
    model: Path | str | Mapping[str, Model] | None,
) -> Path | Mapping[str, Model] | None:
    return model if model is None or isinstance(model, Mapping) else Path(model)


class Tracker:
    """Finds and follows faces. Use each tracker from one thread at a time.

    `model` is what `learn` gave or its folder, among whose models `mode` chooses, or the file of
    a trained model, which decides the mode. `steadiness` runs from 0, the raw fits, to 1.
    `fov_deg` is the camera's horizontal field of view, for head pose, and `turn_deg` says how far
    the frames have been turned since the camera took them.

    >>> from tracker import open_source
    >>> tracker, frame = Tracker(max_faces=2), next(iter(open_source("demo")))
    >>> [face.id for face in tracker.process(frame.image, frame.timestamp_s)]
    [0]
    """

    _settings: Settings
    _model: Model
    _manager: TrackManager

    def __init__(
        self,
        mode: str = DEFAULT_MODE,
        max_faces: int = 1,
        *,
        model: Path | str | Mapping[str, Model] | None = None,
        steadiness: float = 1.0,
        fov_deg: float | None = None,
        turn_deg: int = 0,
    ) -> None:
        settings = Settings(
            mode=mode,
            model=_as_setting(model),
            max_faces=max_faces,
            steadiness=steadiness,
            fov_deg=fov_deg,
            turn_deg=turn_deg,
        )
        self._start(settings)

    @classmethod
    def of(cls, settings: Settings) -> Tracker:
        tracker = cls.__new__(cls)
        tracker._start(settings)
        return tracker

    @property
    def settings(self) -> Settings:
        """All the settings at once. They may be replaced between frames."""
        return self._settings

    @settings.setter
    def settings(self, new: Settings) -> None:
        # Paths are compared by identity, so that a file that is chosen again is read again.
        if new.mode != self._settings.mode or new.model is not self._settings.model:
            self._switch_to(_model_for(new))
        if new.max_faces != self._settings.max_faces:
            self._manager.resize(int(new.max_faces))
        self._settings = new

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
        self.settings = self._settings.with_model(mode_named(name).name)

    def load_model(self, path: Path | str | Mapping[str, Model] | None) -> None:
        """Switch to another `model`, or with None to the shipped ones. Faces stay followed."""
        self.settings = self._settings.with_model(_as_setting(path))

    @property
    def rescued(self) -> frozenset[int]:
        """The ids of the last frame's faces that a personal model left to the general one."""
        return frozenset(s.face.id for s in self._manager.slots if s.is_rescued and s.face)

    @property
    def max_faces(self) -> int:
        return self._manager.size

    @max_faces.setter
    def max_faces(self, count: int) -> None:
        self.settings = replace(self._settings, max_faces=count)

    @property
    def unfollowed(self) -> int:
        """How many more faces showed in the last frame than are followed.

        A first frame is searched in full. Later, a newcomer mostly counts within 5 s.
        """
        return len(self._manager.bystanders)

    @property
    def steadiness(self) -> float:
        return self._settings.steadiness

    @steadiness.setter
    def steadiness(self, amount: float) -> None:
        self.settings = replace(self._settings, steadiness=amount)

    @property
    def fov_deg(self) -> float | None:
        return self._settings.fov_deg

    @fov_deg.setter
    def fov_deg(self, angle: float | None) -> None:
        self.settings = replace(self._settings, fov_deg=angle)

    @property
    def turn_deg(self) -> int:
        return self._settings.turn_deg

    @turn_deg.setter
    def turn_deg(self, angle: int) -> None:
        self.settings = replace(self._settings, turn_deg=angle)

    @property
    def has_neutral(self) -> bool:
        return self._neutrals.is_set

    def set_neutral(self) -> None:
        """Measure from the present poses and expressions, or from the next face's first."""
        present = {slot.association.person: slot.face for slot in self._manager.slots if slot.face}
        self._neutrals.set(present, alone=self.max_faces == 1)

    def clear_neutral(self) -> None:
        self._neutrals = Neutrals()

    @property
    def chosen_id(self) -> int | None:
        return self._manager.chosen_id

    def choose(self, face: int | tuple[float, float] | None) -> None:
        """Follow the face with this id, or the one at this x, y of the next frame, before others.

        A point with no face changes nothing. With None the tracker chooses again.
        """
        match face:
            case None | Integral():
                self._manager.choose(face)
            case (Real(), Real()) if np.isfinite(face).all():
                self._manager.wanted_at = complex(*np.array(face))
            case np.ndarray(shape=(2,)):
                self.choose(tuple(face.tolist()))
            case _:
                raise AamtrackError(f"choose a face by its id or by a point x, y, not {face!r}")

    def pieces(self) -> list[Tracklet]:
        """Everyone reported since ids last counted from 0, for `people.hindsight.join`."""
        return self._manager.people.tracklets()

    def reset(self) -> None:
        """Begin a new source: forget every face and the neutral pose, and count ids from 0."""
        self.clear_neutral()
        self._manager = TrackManager(self._manager.size)

    def cut(self) -> None:
        """Forget every face, as after a seek. The next frame is searched in full."""
        self._neutrals.release()
        self._manager.cut()

    def renumber(self) -> None:
        """Count ids from 0 again, as for a new recording. The faces in view stay followed."""
        self._manager.renumber()

    def warm_up(self) -> None:
        """Compile or load every kernel now, so that no frame has to wait for one."""
        from tracker.tracking.warm_up import warm_up

        warm_up(self._model)

    def process(
        self, frame_bgr: np.ndarray, timestamp_s: float, *, focal_px: float | None = None
    ) -> list[Face]:
        """The likely faces in a uint8 frame: the chosen one first, then the oldest.

        `focal_px` is this frame's focal length, which counts unless `fov_deg` is set.
        """
        frame, manager = as_bgr(frame_bgr), self._manager
        if not (isinstance(timestamp_s, (float, Real)) and math.isfinite(timestamp_s)):
            raise AamtrackError(f"a timestamp must be a number of seconds, not {timestamp_s!r}")
        if not (focal_px is None or (isinstance(focal_px, Real) and 0 < focal_px < math.inf)):
            raise AamtrackError(f"a focal length must be a positive number, not {focal_px!r}")
        shot = Shot(self._model, frame, float(timestamp_s))
        manager.advance(shot, float(self._settings.steadiness))
        return [self._report(slot, shot, focal_px) for slot in manager.slots]

    def find(self, photograph: np.ndarray | Path | str) -> list[Face]:
        """Every face of one picture, large and central ones first. It leaves tracking as it was."""
        focal_px = None
        if isinstance(photograph, Path | str):
            path = Path(photograph)
            photograph, focal_px = read_image(path), read_focal_px(path)
        shot = Shot(self._model.general, as_bgr(photograph), 0.0)
        return [
            FaceMeter(self._scheme).face(
                number, track.confidence, self._observe(track, shot, focal_px)
            )
            for number, track in enumerate(faces_of_photograph(shot))
        ]

    def _start(self, settings: Settings) -> None:
        self._settings, self._model = settings, _model_for(settings)
        self._scheme = Scheme.of(self._model)
        self._manager = TrackManager(int(settings.max_faces))
        self.clear_neutral()

    def _switch_to(self, model: Model) -> None:
        if model is self._model:
            return
        old, self._model, self._scheme = self._model, model, Scheme.of(model)
        if model.scheme.matches(old.scheme) and model.n_points == old.n_points:
            return
        if model.scheme.begins_with_ibug and old.scheme.begins_with_ibug:
            self._manager.interrupt()
        else:  # The two would give different embeddings of one face.
            self.cut()

    def _observe(self, track: Track, shot: Shot, focal_px: float | None) -> Observation:
        fit, settings = track.fit, self._settings
        lens = _lens_of(shot.size, settings.fov_deg, settings.turn_deg, focal_px)
        points = track.points.copy(), fit.points.copy()
        readings = fit.readings, float(settings.steadiness)
        return Observation(*points, fit.point_confidence, shot.time_s, lens, *readings)

    def _report(self, slot: Slot, shot: Shot, focal_px: float | None) -> Face:
        track, person = slot.track, slot.association.person
        if slot.meter is None or slot.meter.scheme is not self._scheme:
            slot.meter = FaceMeter(self._scheme)
        face_id = self._manager.people.count(person, self._manager.frame_s)
        face = slot.meter.face(face_id, track.confidence, self._observe(track, shot, focal_px))
        if self._neutrals.is_set:
            face = self._neutrals.applied(person, face, alone=self._manager.size == 1)
        slot.face = face
        return face
