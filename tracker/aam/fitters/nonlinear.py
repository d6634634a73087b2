"""The non-linear fitter: cascaded regression in three levels, each an MLP δp = V · h(r)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tracker._numba import inner, kernel
from tracker._numba.handle import Handle, handle_of
from tracker._numba.linalg import times
from tracker.aam.arrays import ArrayReader, Arrays, prefixed
from tracker.aam.features.hog import PATCH_LENGTH
from tracker.aam.features.modes import Maps, Mode
from tracker.aam.features.window import Window, cut_window
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.level import ROTATION_VALUES, Level, Outputs, step
from tracker.aam.fitters.network import Network
from tracker.aam.model.appearance import AppearanceModel
from tracker.aam.model.blendshapes import BLENDSHAPES
from tracker.aam.model.shape import ShapeModel, Similarity, copy_points, placed, unplaced

LEVELS = "coarse", "middle", "fine"
HEAD_TURN, BLENDSHAPE_WEIGHTS = "head_turn", "blendshape_weights"
READINGS = {HEAD_TURN: ROTATION_VALUES, BLENDSHAPE_WEIGHTS: len(BLENDSHAPES)}
"""Their lengths: the top two rows of the rotation from the line of sight, and BLENDSHAPES."""
MIRRORED_ROTATION = np.array([1, -1, -1, -1, 1, 1], np.float32)
"""A HEAD_TURN times these is that of the mirror image."""

# A level steps again if it moved a point further than this many face widths.
_SETTLED = {"coarse": 1.0, "middle": 0.05, "fine": 0.03}
_MOST_STEPS = 2
_FADE_OVER = 0.25
"""In sines of yaw, past the faces that a model was fine-tuned on."""


@kernel
def _settle(
    handle: Handle[Level],
    maps: Maps,
    turn: complex,
    origin: complex,
    start: np.ndarray,
    settled: float,
    points: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Fill `points`, in the frame, after a level's steps, and `outputs` with the last step's."""
    level, inside = handle.value, unplaced(start, turn, origin)
    features = np.empty(len(level.network.projection) * PATCH_LENGTH + inside.size, np.float32)
    for _ in range(_MOST_STEPS):
        if step(level, maps, inside, features, outputs) < settled:
            break
    for i in range(len(outputs)):
        outputs[i] = outputs[i] if abs(outputs[i]) < 100 else -100  # NaN too.
    if len(outputs) > 3 * len(points) + 1 + ROTATION_VALUES:
        _interpret(outputs, len(points), turn)
    copy_points(placed(inside, turn, origin), points)


@inner
def _interpret(outputs: np.ndarray, n_points: int, turn: complex) -> None:
    """The fine level's log-odds become probabilities, and its rotation goes into frame axes."""
    first, roll, one = 3 * n_points + 1, times(turn, 1 / abs(turn)), np.float32(1)
    for i in range(2 * n_points, len(outputs)):
        if not first - 1 <= i < first + ROTATION_VALUES:
            outputs[i] = one / (one + np.exp(-outputs[i]))
    for i in range(first, first + 3):
        z = times(complex(outputs[i], outputs[i + 3]), roll)
        outputs[i], outputs[i + 3] = z.real, z.imag


@dataclass(frozen=True, eq=False)
class NonlinearFitter:
    mode: Mode
    shape: ShapeModel
    levels: dict[str, Level]
    calibration: tuple[float, ...]
    """Logistic weights: of the middle and fine levels' evidence, and a bias; then of fine alone."""

    @property
    def readings(self) -> dict[str, int]:
        return READINGS

    def screen(self, image: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
        place = self.shape.pose_of(start)
        window = self._cut("coarse", image, place)
        return self._run("coarse", window, place.apply(self.shape.mean))[:2]

    def fit(self, image: np.ndarray, start: np.ndarray, *, near: bool = False) -> Fit:
        if not near:
            start, _ = self.screen(image, start)
        window, half = self.windows(image, self.shape.pose_of(start))
        points, evidence, _ = self._run("middle", half, start)
        of_middle, of_fine, bias = self.calibration[:3]
        return self._finish(window, half, points, of_fine, bias + of_middle * evidence)

    def windows(self, image: np.ndarray, place: Similarity) -> tuple[Window, Window]:
        """The fine level's, and the middle one's."""
        window = self._cut("fine", image, place)
        return window, window.halved()

    def rough_points(self, half: Window, start: np.ndarray) -> np.ndarray:
        """The middle level alone."""
        return self._run("middle", half, start)[0]

    def refine(self, window: Window, half: Window, start: np.ndarray) -> Fit:
        """The fine level alone, for a start that is all but right."""
        return self._finish(window, half, start, *self.calibration[3:])

    def _finish(
        self, window: Window, half: Window, start: np.ndarray, weight: float, bias: float
    ) -> Fit:
        points, evidence, outputs = self._run("fine", window, start)
        at = self._outputs["fine"]
        readings = {HEAD_TURN: outputs[at.rotation], BLENDSHAPE_WEIGHTS: outputs[at.blendshapes]}
        return Fit(points, weight * evidence + bias, outputs[at.seen], half, readings)

    def _cut(self, name: str, image: np.ndarray, place: Similarity) -> Window:
        constants = self.levels[name].layout.constants
        return cut_window(image, place, constants.face_px, int(constants.side_px))

    def _run(
        self, name: str, window: Window, start: np.ndarray
    ) -> tuple[np.ndarray, float, np.ndarray]:
        """The points, the evidence and all the outputs."""
        maps, at = self.mode.channels.maps(window.pixels), self._outputs[name]
        points, outputs = np.empty(start.shape), np.empty(at.size, np.float32)
        turn, origin = window.placement
        _settle(self._handles[name], maps, turn, origin, start, _SETTLED[name], points, outputs)
        return points, outputs.item(at.evidence), outputs

    @cached_property
    def _outputs(self) -> dict[str, Outputs]:
        return _outputs_of(self.shape)

    @cached_property
    def _handles(self) -> dict[str, Handle[Level]]:
        return {name: handle_of(level) for name, level in self.levels.items()}

    def to_arrays(self) -> Arrays:
        arrays = {"calibration": np.array(self.calibration)}
        for name, level in self.levels.items():
            arrays |= prefixed(name, level.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, reader: ArrayReader, appearance: AppearanceModel) -> NonlinearFitter:
        mode, shape = appearance.mode, appearance.shape
        levels = {
            name: Level.from_arrays(reader.section(name), mode, shape, outputs)
            for name, outputs in _outputs_of(shape).items()
        }
        middle, fine = (levels[name].layout.constants for name in LEVELS[1:])
        halved = (2 * middle.face_px, 2 * int(middle.side_px)) == (fine.face_px, fine.side_px)
        reader.require(halved, "middle.constants", "must describe the fine window, halved")
        return cls(mode, shape, levels, tuple(reader.floats("calibration", (5,)).tolist()))


@dataclass(frozen=True, eq=False)
class FineTunedFitter(NonlinearFitter):
    """One more step moves the landmarks to a user's own. All else is read before that step."""

    tuned: Level
    most_turn: float
    """The sine of the largest yaw that it learned from."""

    def _finish(
        self, window: Window, half: Window, start: np.ndarray, weight: float, bias: float
    ) -> Fit:
        fit = super()._finish(window, half, start, weight, bias)
        maps, moved = self.mode.channels.maps(window.pixels), np.empty(start.shape)
        outputs = np.empty(3 * len(start), np.float32)
        _settle(self._tuned_handle, maps, *window.placement, fit.points, np.inf, moved, outputs)
        beyond = (sine_of_yaw(fit.readings[HEAD_TURN]) - self.most_turn) / _FADE_OVER
        correction = min(max(1 - beyond, 0), 1) * (moved - fit.points)
        correction[self.shape.scheme.n_landmarks :] = 0
        return fit._replace(points=fit.points + correction, correction=correction)

    @cached_property
    def _tuned_handle(self) -> Handle[Level]:
        return handle_of(self.tuned)

    def to_arrays(self) -> Arrays:
        own = prefixed("tuned", self.tuned.network._asdict())
        return super().to_arrays() | own | {"most_turn": np.array(self.most_turn)}

    @classmethod
    def from_arrays(cls, reader: ArrayReader, appearance: AppearanceModel) -> FineTunedFitter:
        frozen = NonlinearFitter.from_arrays(reader, appearance)
        layout, n = frozen.levels["fine"].layout, len(frozen.shape.mean)
        network = Network.from_arrays(reader.section("tuned"), layout.n_groups, n, 3 * n)
        parts = frozen.mode, frozen.shape, frozen.levels, frozen.calibration
        return cls(*parts, Level(layout, network), reader.number("most_turn", 0, 1))


def sine_of_yaw(head_turn: np.ndarray) -> float:
    """Its size, from a HEAD_TURN reading."""
    _, xy, xz, _, yy, yz = head_turn.tolist()
    return min(abs(xy * yz - xz * yy), 1.0)


def _outputs_of(shape: ShapeModel) -> dict[str, Outputs]:
    return {n: Outputs.of(len(shape.mean), len(BLENDSHAPES) * (n == "fine")) for n in LEVELS}
