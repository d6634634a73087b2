"""The texture representations of Ionita and Giri. A mode is channels and a normalization."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tracker.aam.features import channels as ch
from tracker.aam.features.hog import (
    BRIGHTEST,
    STEPS_PER_LEVEL,
    pool_colour_gradients,
    pool_gradients,
    pool_nearness,
)
from tracker.aam.features.normalization import BY_SCALE, GLOBAL, NONE, PER_CHANNEL
from tracker.errors import AamtrackError

ArrayFunction = Callable[[np.ndarray], np.ndarray]
Maps = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""What a level reads of a window: its pixels, the matrix from BGR, its planes, its pooled map.

Either the matrix or the planes are empty.
"""
_NO_MATRIX, _NO_PLANES = np.empty((0, 3), np.float32), np.empty((0, 0, 0), np.float32)


@dataclass(frozen=True)
class Channels:
    names: tuple[str, ...]
    compute: ArrayFunction
    """BGR window → (C, H, W) planes."""
    orientations: ArrayFunction = lambda planes: pool_gradients(planes[0], BRIGHTEST, 1.0)
    """Planes → the pooled map that the part-based stages read."""
    from_bgr: np.ndarray | None = None
    """The matrix, for channels that are linear in B, G and R and so can be turned back."""
    steps: dict[str, ArrayFunction] = field(default_factory=dict)
    """BGR window → each grey image on the way to the planes, by title. For display."""
    brightness: tuple[int, ...] = ()
    """With `from_bgr`: the weights of B, G and R in the plane that `orientations` reads."""

    def maps(self, window: np.ndarray) -> Maps:
        """A texture has few pixels, so linear channels are mixed after they are sampled."""
        if self.from_bgr is not None:
            cells = pool_colour_gradients(window, *self.brightness)
            return window, self.from_bgr, _NO_PLANES, cells
        planes = self.compute(window)
        return window, _NO_MATRIX, planes, self.orientations(planes)


@dataclass(frozen=True)
class Mode:
    name: str
    title: str
    make_channels: Callable[[ch.ChannelConstants], Channels]
    normalization: int
    description: str
    constants: ch.ChannelConstants = ch.USUAL

    @cached_property
    def channels(self) -> Channels:
        return self.make_channels(self.constants)


def _linear(
    names: tuple[str, ...], matrix: np.ndarray, brightest: int = 0
) -> Callable[[ch.ChannelConstants], Channels]:
    return lambda constants: Channels(
        names,
        lambda window: ch.mix(window, matrix),
        lambda planes: pool_gradients(planes[brightest], BRIGHTEST, 1.0),
        matrix,
        brightness=tuple(round(STEPS_PER_LEVEL * weight) for weight in matrix[brightest].tolist()),
    )


_I1I2I3 = _linear(("I1", "I2", "I3"), ch.OHTA)
_I1I2 = _linear(("I1", "I2"), ch.OHTA[:2])
_GRAY = _linear(("intensity",), ch.OHTA[:1])
_RGB = _linear(("R", "G", "B"), ch.RGB, brightest=1)


def _clahe(constants: ch.ChannelConstants) -> Channels:
    return Channels(("CLAHE",), lambda window: ch.clahe(window, constants), steps={"Grey": ch.gray})


def _gradient(constants: ch.ChannelConstants) -> Channels:
    return Channels(
        ("gradient norm",),
        lambda window: ch.gradient_norm(window, constants),
        steps={"Grey": ch.gray, "CLAHE": lambda window: ch.equalized(window, constants)},
    )


def _distance(constants: ch.ChannelConstants) -> Channels:
    reach, gain = constants.edge_reach_px, constants.edge_gain
    return Channels(
        ("distance",),
        lambda window: ch.distance_map(window, constants),
        lambda planes: pool_gradients(planes[0], reach, gain),
        steps=_gradient(constants).steps | {"Edges": lambda w: ch.clahe_edges(w, constants)[0]},
    )


def _oriented(constants: ch.ChannelConstants) -> Channels:
    return Channels(
        tuple(f"{360 * k // ch.DIRECTIONS}°" for k in range(ch.DIRECTIONS)),
        lambda window: ch.oriented_distance_maps(window, constants),
        lambda planes: pool_nearness(planes, constants.edge_reach_px, constants.edge_gain),
        steps={"Log grey": ch.logarithm, "Edges": lambda w: ch.logarithm_edges(w, constants)[0]},
    )


# fmt: off
MODES = {mode.name: mode for mode in (
    Mode("i1i2i3", "I1I2I3", _I1I2I3, PER_CHANNEL,
         "Ohta's brightness and two colour channels, each normalized alone. The most accurate."),
    Mode("i1i2", "I1I2", _I1I2, PER_CHANNEL,
         "Ohta's first two channels, each normalized alone."),
    Mode("rgb-none", "RGB, raw", _RGB, NONE,
         "Red, green and blue as the camera gives them. A baseline."),
    Mode("rgb-global", "RGB, global", _RGB, GLOBAL,
         "Red, green and blue, normalized together. The usual colour AAM."),
    Mode("rgb-channel", "RGB, by channel", _RGB, PER_CHANNEL,
         "Red, green and blue, each normalized alone. A baseline."),
    Mode("gray", "Grey", _GRAY, GLOBAL,
         "Brightness alone, normalized. The original AAM."),
    Mode("clahe", "CLAHE", _clahe, GLOBAL,
         "Brightness with its contrast evened out in 8 × 8 tiles, normalized."),
    Mode("gradient", "Gradient", _gradient, GLOBAL,
         "The strength of the CLAHE image's edges, normalized."),
    Mode("gradient-raw", "Gradient, raw", _gradient, NONE,
         "The strength of the CLAHE image's edges, not normalized."),
    Mode("distance-map", "Distance map", _distance, BY_SCALE,
         "The distance to the nearest edge, normalized by the face's size. Ignores shading."),
    Mode("distance-photometric", "Distance map, photometric", _distance, GLOBAL,
         "The distance to the nearest edge, normalized like an image. A baseline."),
    Mode("oriented-distance", "Oriented distance", _oriented, BY_SCALE,
         "One distance map for each of eight edge directions, normalized by the face's size."),
)}
# fmt: on
DEFAULT_MODE = "i1i2i3"


def mode_named(name: str) -> Mode:
    if name not in MODES:
        raise AamtrackError(f"there is no mode {name!r}; choose from {', '.join(MODES)}")
    return MODES[name]
