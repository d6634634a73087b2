"""The classic AAM search: a fixed R and a line search (Cootes et al. 2001; Ionita, eq. 4-7).

The parameters are the pose, as in `shape.Similarity`, and the combined parameters in standard
deviations. A step holds changes of scale, rotation, x and y, then of each combined parameter.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tracker._numba import kernel
from tracker.aam.arrays import ArrayReader, Arrays
from tracker.aam.features.normalization import normalize
from tracker.aam.features.window import Window, cut_window
from tracker.aam.fitters.confidence import linear_score
from tracker.aam.fitters.fit import Fit
from tracker.aam.model.appearance import AppearanceModel
from tracker.aam.model.shape import POSE_PARAMETERS, Similarity
from tracker.aam.model.warp import Mesh, sample_texture

N_CUES = 5
STEP_SIZES = (1.0, 0.5, 2.0, 0.25)
"""The line search takes the first of these that lowers the error."""
MOST_DEVIATIONS = 3.0
MOST_ITERATIONS = 40
MOST_MODES = 200

# A face that shrank onto a patch of skin would match any smooth texture.
_MOST_SCALE_CHANGE = 1.6
# A fit that travels this many face widths is near its window's edge, and gets a new window.
_RECENTRE_PAST = 0.08
_MOST_WINDOWS = 4
# How far a start's points are trusted, in face widths.
_START_NOISE = 0.03
_MOST_EVIDENCE = 30.0


class Synthesis(NamedTuple):
    """The combined model as two linear maps from its M parameters."""

    mean_shape: np.ndarray
    """(N, 2)"""
    shape_modes: np.ndarray
    """(M, N, 2)"""
    mean_texture: np.ndarray
    """(C · P,)"""
    texture_modes: np.ndarray
    """(M, C · P)"""
    mesh: Mesh
    target: np.ndarray
    normalization: int

    @classmethod
    def of(cls, appearance: AppearanceModel) -> Synthesis:
        shape = appearance.shape
        modes = appearance.combined_deviations[:, None] * appearance.combined_modes
        of_shape, of_texture = np.split(modes, [len(shape.modes)], axis=1)
        return cls(
            shape.mean,
            (of_shape / appearance.shape_weight @ shape.modes).reshape(-1, *shape.mean.shape),
            appearance.mean.ravel(),
            of_texture.astype(np.float32) @ appearance.texture_modes,
            appearance.mesh,
            appearance.target,
            appearance.mode.normalization,
        )


class State(NamedTuple):
    turn: complex
    centre: complex
    parameters: np.ndarray


@kernel
def stepped(state: State, step: np.ndarray) -> State:
    """The pose changes in the face's own frame, so that one R serves every size and tilt."""
    return State(
        state.turn * np.exp(complex(step[0], step[1])),
        state.centre + state.turn * complex(step[2], step[3]),
        state.parameters + step[POSE_PARAMETERS:],
    )


@kernel
def points_of(model: Synthesis, state: State) -> np.ndarray:
    points = np.empty_like(model.mean_shape)
    for i in range(len(points)):
        z = complex(model.mean_shape[i, 0], model.mean_shape[i, 1])
        for m, amount in enumerate(state.parameters):
            z += amount * complex(model.shape_modes[m, i, 0], model.shape_modes[m, i, 1])
        z = z * state.turn + state.centre
        points[i, 0], points[i, 1] = z.real, z.imag
    return points


@kernel
def texture_of(model: Synthesis, channels: np.ndarray, state: State) -> np.ndarray:
    """t: the normalized texture under the points, flat."""
    texture = np.empty_like(model.target)
    sample_texture(channels, points_of(model, state), state.turn, model.mesh, texture)
    # The face's present width in the window is what Giri's eq. 4 divides the distances by.
    gains = np.empty((len(texture), 2))
    normalize(texture, model.target, model.normalization, abs(state.turn), gains)
    return texture.reshape(-1)


@kernel
def residual_of(model: Synthesis, channels: np.ndarray, state: State) -> tuple[np.ndarray, float]:
    """r = t − t_m (eq. 4), and its mean square."""
    residual = texture_of(model, channels, state)
    for m in range(len(state.parameters)):
        amount, mode = np.float32(state.parameters[m]), model.texture_modes[m]
        for p in range(len(residual)):
            residual[p] -= amount * mode[p]
    squares = np.float32(0)
    for p in range(len(residual)):
        residual[p] -= model.mean_texture[p]
        squares += residual[p] * residual[p]
    return residual, float(squares) / len(residual)


@kernel
def predicted_step(update: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """δp = −R r (eq. 7)."""
    step = np.empty(len(update))
    for k in range(len(update)):
        total, row = np.float32(0), update[k]
        for p in range(len(residual)):
            total += row[p] * residual[p]
        step[k] = -total
    return step


@kernel
def descend(
    model: Synthesis,
    update: np.ndarray,
    channels: np.ndarray,
    state: State,
    face_px: float,
    most_iterations: int,
) -> tuple[State, np.ndarray]:
    """Step until the error stops falling. Gives the last state and its residual."""
    residual, error = residual_of(model, channels, state)
    for _ in range(most_iterations):
        step = predicted_step(update, residual)
        before = error
        for size in STEP_SIZES:
            trial = stepped(state, size * step)
            for m, amount in enumerate(trial.parameters):
                trial.parameters[m] = min(max(amount, -MOST_DEVIATIONS), MOST_DEVIATIONS)
            plausible = 1 / _MOST_SCALE_CHANGE < abs(trial.turn) / face_px < _MOST_SCALE_CHANGE
            if plausible and abs(trial.centre - state.centre) < face_px:  # False for NaN too.
                trial_residual, trial_error = residual_of(model, channels, trial)
                if trial_error < error:
                    state, residual, error = trial, trial_residual, trial_error
                    break
        if not error < before:
            break
    return state, residual


class Scene(NamedTuple):
    """A window and the mode's channels in it."""

    window: Window
    channels: np.ndarray

    @classmethod
    def around(cls, appearance: AppearanceModel, image: np.ndarray, pose: Similarity) -> Scene:
        side = round(appearance.window_per_face * appearance.face_px)
        window = cut_window(image, pose, appearance.face_px, side)
        return cls(window, appearance.mode.channels.compute(window.pixels))

    def state(self, pose: Similarity, parameters: np.ndarray) -> State:
        """The state in this window of a face at `pose` in the image."""
        return State(*pose.within(self.window.placement), parameters)


type Step = tuple[np.ndarray, np.ndarray]
"""The points in the image, and the flat residual."""


class Outcome(NamedTuple):
    points: np.ndarray
    cues: np.ndarray
    """Signs that the points are right, which `cue_weights` turn into evidence."""
    window: Window


class Classic:
    def __init__(
        self, appearance: AppearanceModel, update: np.ndarray, cue_weights: np.ndarray
    ) -> None:
        """`update` is R, (4 + M, C · P). `cue_weights` are a logistic model, with the bias last."""
        self.appearance, self.update, self.cue_weights = appearance, update, cue_weights
        self.model = Synthesis.of(appearance)
        modes = self.model.shape_modes.reshape(-1, appearance.shape.mean.size)
        covariance = modes @ modes.T + _START_NOISE**2 * np.eye(len(modes))
        # The likeliest parameters for a shape. The mean shape gives the mean texture.
        self._from_shape = np.linalg.pinv(covariance) @ modes
        self._pattern = _centred(appearance.mean)

    def search(
        self, image: np.ndarray, start: np.ndarray, steps: list[Step] | None = None
    ) -> Outcome:
        """`steps` gets the start and every iteration, for display."""
        model, shape = self.model, self.appearance.shape
        first = pose = shape.pose_of(start)
        parameters = self._from_shape @ (first.undo(start) - shape.mean).ravel()
        parameters = parameters.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        for _ in range(_MOST_WINDOWS):
            # Windows keep the start's scale, so that a change of size is the normalization's job.
            centre = pose.centre
            scene = Scene.around(self.appearance, image, Similarity(first.turn, centre))
            state = scene.state(pose, parameters)
            if steps is not None:
                steps += list(self._iterations(scene, state))[bool(steps) :]
            state, residual = self._descend(scene, state, MOST_ITERATIONS)
            points = scene.window.placement.apply(points_of(model, state))
            pose, parameters = shape.pose_of(points), state.parameters
            if abs(pose.centre - centre) < _RECENTRE_PAST * first.scale:
                break
        change = parameters.astype(np.float32) @ model.texture_modes
        expected = self._pattern + _centred(change.reshape(self._pattern.shape))
        seen = expected + _centred(residual.reshape(self._pattern.shape))
        cues = [
            np.log(np.mean(residual**2) + 1e-6),
            _mismatch(seen, expected),
            _mismatch(seen, self._pattern),
            np.sqrt(np.sum(parameters**2) / max(len(parameters), 1)),
            np.sqrt(np.linalg.norm(predicted_step(self.update[:POSE_PARAMETERS], residual))),
        ]
        return Outcome(points, np.array(cues, np.float32), scene.window)

    def _descend(self, scene: Scene, state: State, most: int) -> tuple[State, np.ndarray]:
        face_px = float(self.appearance.face_px)
        return descend(self.model, self.update, scene.channels, state, face_px, most)

    def _iterations(self, scene: Scene, state: State) -> Iterator[Step]:
        _, residual = self._descend(scene, state, 0)
        for _ in range(MOST_ITERATIONS + 1):
            yield scene.window.placement.apply(points_of(self.model, state)), residual
            before, (state, residual) = residual, self._descend(scene, state, 1)
            if np.array_equal(before, residual):
                return

    def fit(self, image: np.ndarray, start: np.ndarray, *, near: bool = False) -> Fit:
        points, cues, window = self.search(image, start)
        score = np.nan_to_num(linear_score(self.cue_weights, cues), nan=-_MOST_EVIDENCE)
        evidence = float(np.clip(score, -_MOST_EVIDENCE, _MOST_EVIDENCE))
        # The whole face is fitted as one, so no point is surer than another.
        confidence = np.full(len(points), 1 / (1 + np.exp(-evidence)), np.float32)
        return Fit(points, evidence, confidence, window)

    @property
    def readings(self) -> dict[str, int]:
        return {}

    def screen(self, image: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float]:
        return self.fit(image, start)[:2]

    def to_arrays(self) -> Arrays:
        return {"update": self.update, "cue_weights": self.cue_weights}

    @classmethod
    def from_arrays(cls, reader: ArrayReader, appearance: AppearanceModel) -> Classic:
        n_modes = len(appearance.combined_modes)
        reader.require(n_modes <= MOST_MODES, "update", f"has more than {MOST_MODES} modes")
        update = reader.floats("update", (POSE_PARAMETERS + n_modes, appearance.mean.size))
        return cls(appearance, update, reader.floats("cue_weights", (N_CUES + 1,)))


def _centred(texture: np.ndarray) -> np.ndarray:
    return texture - texture.mean(1, keepdims=True)


def _mismatch(seen: np.ndarray, expected: np.ndarray) -> float:
    """1 − the correlation of centred textures, averaged over channels. A flat one gives 1."""
    norms = np.linalg.norm(seen, axis=1) * np.linalg.norm(expected, axis=1)
    return float(1 - np.mean((seen * expected).sum(1) / (norms + 1e-3)))
