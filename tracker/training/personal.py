"""Learning the papers' AAM of one face, from frames that the general model has tracked."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import Delaunay

from tracker.aam.features.modes import DEFAULT_MODE, MODES, mode_named
from tracker.aam.features.window import cut_window
from tracker.aam.model import ibug
from tracker.aam.model.appearance import Example
from tracker.aam.model.landmarks import IBUG_WITH_IRISES
from tracker.aam.model.shape import ShapeModel, procrustes
from tracker.aam.model_file import Model, personal_model, save_model, shipped_model
from tracker.errors import AamtrackError
from tracker.progress import Progress
from tracker.results.face import Face
from tracker.results.result import Result, Sink
from tracker.results.scheme import EXTRA_POINTS
from tracker.sessions import kinds
from tracker.sessions.drafts import check_folder_can_hold, check_output, whole_or_absent, writing
from tracker.training.classic import learn_fitter, learn_shape

N_EXAMPLES, LEAST_FRAMES = 40, 15
LEAST_VARIETY = 0.006
"""Of `variety`: more than tracking noise gives a still face, and less than speech alone."""

_MOST_FACE_PX, _SIDE_PER_FACE = 128, 1.9
_LEAST_CONFIDENCE, _LEAST_SEEN = 0.95, 0.8
# Whom to learn is unclear if a second face has this share of the first's area, summed over frames.
_RIVAL_SHARE = 0.5
_MOST_KEPT, _MOST_MIRRORED = 16 * N_EXAMPLES, 8
_LEAST_MOUTH_GAP = 0.06


def variety(shapes: np.ndarray) -> float:
    """The RMS distance of the points from their mean after Procrustes alignment, in face widths."""
    mean, aligned = procrustes(shapes)
    return float(np.sqrt(np.square(aligned - mean).sum(2).mean()))


def most_varied(examples: Sequence[Example], count: int) -> list[Example]:
    """Farthest-point sampling of the shapes, from the most usual one."""
    mean, aligned = procrustes(np.array([points for _, points in examples]))
    rows = (aligned - mean).reshape(len(examples), -1)
    chosen, gaps = [int(np.linalg.norm(rows, axis=1).argmin())], np.full(len(rows), np.inf)
    while len(chosen) < min(count, len(rows)):
        gaps = np.minimum(gaps, np.linalg.norm(rows - rows[chosen[-1]], axis=1))
        gaps[chosen[-1]] = -1
        chosen.append(int(gaps.argmax()))
    return [examples[i] for i in chosen]


class FaceCollector(Sink):
    """Keeps varied pictures of the faces in results, in memory only, to learn the main one.

    Attach it to a pipeline that tracks with a shipped model, or `write` results to it.
    """

    def __init__(self) -> None:
        self.frame_count = 0
        self._examples: dict[int, list[Example]] = defaultdict(list)
        self._usable: Counter[int] = Counter()
        self._areas: Counter[int] = Counter()
        self._has_unfollowed = self._lacks_points = False
        self._lock = threading.Lock()

    @property
    def usable_count(self) -> int:
        """How many frames showed the main face clearly."""
        with self._lock:
            return sum(self._usable[face_id] for face_id, _ in self._areas.most_common(1))

    @property
    def has_bystanders(self) -> bool:
        """Whether any other face showed."""
        return self._has_unfollowed or len(self._areas) > 1

    def write(self, result: Result) -> None:
        with self._lock:
            self.frame_count += 1
            self._has_unfollowed |= result.unfollowed > 0
            for face in result.faces:
                self._areas[face.id] += round(face.box.width * face.box.height)
                if example := self._example_of(result.frame.image, face):
                    self._usable[face.id] += 1
                    kept = self._examples[face.id]
                    kept.append(example)
                    if len(kept) == 2 * N_EXAMPLES:
                        kept[:] = most_varied(kept, N_EXAMPLES)
            while sum(map(len, self._examples.values())) > _MOST_KEPT:  # As in a crowd.
                del self._examples[least := min(self._examples, key=self._areas.__getitem__)]
                del self._usable[least]

    def merge(self, final_ids: Mapping[int, int | None]) -> None:
        """Pool the ids that are one person's, and drop false detections. Call it at the end."""
        with self._lock:
            examples, usable, areas = self._examples, self._usable, self._areas
            self._examples, self._usable, self._areas = defaultdict(list), Counter(), Counter()
            for old, new in final_ids.items():
                if new is not None and old in areas:
                    self._examples[new] += examples[old]
                    self._usable[new] += usable[old]
                    self._areas[new] += areas[old]

    def models(self) -> PersonalModels:
        """Quick, since each mode is learned when it is first asked for."""
        with self._lock:
            if not self._areas:
                raise AamtrackError("no face showed, so there is nothing to learn")
            if self._lacks_points:
                raise AamtrackError("a face is learned from a shipped model's points; choose one")
            (face_id, area), *others = self._areas.most_common(2)
            if any(other > _RIVAL_SHARE * area for _, other in others):
                raise AamtrackError(
                    "a second person showed about as much as the first; learn from one alone"
                )
            if (count := self._usable[face_id]) < LEAST_FRAMES:
                raise AamtrackError(
                    f"the whole face showed clearly in {count} of {self.frame_count} frames, "
                    f"and learning needs {LEAST_FRAMES}"
                )
            examples = most_varied(self._examples[face_id], N_EXAMPLES)
        if variety(np.array([points for _, points in examples])) < LEAST_VARIETY:
            raise AamtrackError("too little variety to learn from: turn, nod, smile and talk")
        return PersonalModels(examples + _missing_turns(examples))

    def _example_of(self, image: np.ndarray, face: Face) -> Example | None:
        shape = shipped_model(DEFAULT_MODE).shape
        irises = face.readings.get(EXTRA_POINTS, np.empty(0)).reshape(-1, 3)[:, :2]
        points = np.concatenate([face.landmarks, irises], dtype=np.float64)
        if len(points) != len(shape.mean):
            self._lacks_points = True
            return None
        is_sure = face.confidence > _LEAST_CONFIDENCE and face.point_confidence.mean() > _LEAST_SEEN
        if not (is_sure and np.isfinite(points).all()):
            return None
        pose = shape.pose_of(points)
        face_px = min(pose.scale, _MOST_FACE_PX)
        window = cut_window(image, pose, face_px, 2 * round(_SIDE_PER_FACE * face_px / 2))
        return window.pixels, window.placement.undo(points)


class PersonalModels(Mapping[str, Model]):
    """One face's model for each mode, in memory. Any thread may ask for one."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        shape = learn_shape(np.array([points for _, points in examples]))
        self._frame = _with_open_mouth(shape)
        self._shape = replace(shape, triangles=Delaunay(self._frame).simplices.astype(np.int32))
        self._models: dict[str, Model] = {}
        self._locks = {mode: threading.Lock() for mode in MODES}

    def __getitem__(self, mode: str) -> Model:
        """Learns it now, if it is not ready."""
        with self._locks[mode]:
            if mode not in self._models:
                fitter = learn_fitter(
                    mode_named(mode), self._shape, self._examples, frame=self._frame
                )
                self._models[mode] = personal_model(fitter)
            return self._models[mode]

    # Mapping's own would learn the models in order to find or compare them.
    def __contains__(self, mode: object) -> bool:
        return mode in MODES

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __iter__(self) -> Iterator[str]:
        return iter(MODES)

    def __len__(self) -> int:
        return len(MODES)

    @property
    def ready(self) -> frozenset[str]:
        """The modes that have been learned."""
        return frozenset(self._models.copy())

    def learn_all(self, progress: Progress = lambda done, total: None) -> None:
        """`progress` may raise `Cancelled`. What has been learned by then is kept."""
        for done, mode in enumerate(self):
            progress(done, len(self))
            self[mode]
        progress(len(self), len(self))

    def save(self, folder: Path | str, *, overwrite: bool = False) -> None:
        """Write `MODE.npz` for every mode. The files are a likeness of the person."""
        paths = model_paths(Path(folder), overwrite)
        self.learn_all()
        with writing(Path(folder)):
            Path(folder).mkdir(parents=True, exist_ok=True)
        for mode, path in paths.items():
            with whole_or_absent(path, kinds.MODEL, overwrite) as draft:
                save_model(self[mode], draft)


def warm_up() -> None:
    """Compile or load what learning and a personal fit need, while frames are being collected."""
    rng, shape = np.random.default_rng(0), shipped_model(DEFAULT_MODE).shape
    image = rng.integers(0, 255, (96, 96, 3), np.uint8)
    examples = [(image, 48 * shape.mean + rng.normal(48, 0.5, shape.mean.shape)) for _ in range(3)]
    PersonalModels(examples)[DEFAULT_MODE].fitter.fit(*examples[0])


def model_paths(folder: Path, overwrite: bool) -> dict[str, Path]:
    """Each mode's file, once all are seen to be writable. Nothing is created."""
    with writing(folder):
        check_folder_can_hold(folder, folder)
    paths = {mode: folder / f"{mode}.npz" for mode in MODES}
    for path in paths.values():
        check_output(path, kinds.MODEL, overwrite, make_folder=True)
    return paths


def _missing_turns(examples: Sequence[Example]) -> list[Example]:
    """Mirror images of the examples that turn further to one side than any does to the other."""
    _, aligned = procrustes(np.array([points for _, points in examples]))
    # How far the nose lies beside the middle of the jaw's ends, in face widths.
    turns = aligned[:, ibug.NOSE, 0].mean(1) - aligned[:, ibug.JAW[[0, 1, -2, -1]], 0].mean(1)
    beyond = np.maximum(-turns - turns.max(), turns.min() + turns)
    chosen = [examples[i] for i in np.argsort(-beyond)[:_MOST_MIRRORED] if beyond[i] > 0]
    twins = IBUG_WITH_IRISES.mirrored
    return [
        (image[:, ::-1].copy(), points[twins] * (-1, 1) + (len(image) - 1, 0))
        for image, points in chosen
    ]


def _with_open_mouth(shape: ShapeModel) -> np.ndarray:
    """The texture's frame. Between the mean shape's shut lips there is no room for teeth."""
    frame = shape.mean.copy()
    lack = max(_LEAST_MOUTH_GAP - (frame[66, 1] - frame[62, 1]), 0)
    frame[np.r_[55:60, 65:68], 1] += lack
    frame[ibug.JAW[5:12], 1] += lack
    return frame
