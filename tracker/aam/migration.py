"""The arrays of an older model format, as the present one has them."""

import numpy as np

from tracker.aam.arrays import ArrayReader, Arrays, prefixed
from tracker.aam.model.landmarks import LandmarkScheme
from tracker.aam.model.shape import read_mean

# What every format 1 model was trained with. These never change, whatever training now uses.
_FORMAT_1_CHANNELS = {
    "clahe_clip": 3.0,
    "clahe_tiles": 8,
    "exposed_level": 120,
    "most_gain": 8,
    "edge_blur": 0.6,
    "clahe_weak_edge": 80,
    "clahe_strong_edge": 150,
    "logarithm_weak_edge": 9,
    "logarithm_strong_edge": 18,
    "furthest_edge": 1 / 10,
    "furthest_oriented_edge": 1 / 24,
    "edge_reach_px": 1.5,
    "edge_gain": 16.0,
}
_FORMAT_1_FEATURES = {
    "residual_limit": 2.0,
    "residual_gain": 0.04,
    "shape_gain": 0.2,
    "relative_patch_floor": 0.05,
    "patch_floor": 144.0,
}
_FORMAT_1_CASCADE: Arrays = {
    "coarse.window": np.array([28, 48]),
    "middle.window": np.array([96, 136]),
    "fine.window": np.array([96, 136]),
    **prefixed("coarse", _FORMAT_1_FEATURES),
    **prefixed("middle", _FORMAT_1_FEATURES),
    **prefixed("fine", _FORMAT_1_FEATURES),
}


def from_format_1(arrays: Arrays) -> Arrays:
    mean = read_mean(ArrayReader(arrays).section("shape"))
    return {
        **{name.replace("cascade.judge.", "cascade.confidence."): a for name, a in arrays.items()},
        **prefixed("shape.scheme", LandmarkScheme.recognized(mean).to_arrays()),
        **prefixed("channels", _FORMAT_1_CHANNELS),
        **prefixed("cascade", _FORMAT_1_CASCADE),
        "shape.by_radius": np.array(0),
        "appearance.window_per_face": np.array(1.5),
    }
