"""The gradient of each level's multi-task loss: Charbonnier for points, logistic for the rest."""

import numpy as np
from scipy.special import expit

from recipe.points import EYES, N_POINTS
from tracker.aam.fitters.level import ROTATION_VALUES, Outputs
from tracker.aam.model.blendshapes import BLENDSHAPES, LOOKS

LABELS = np.dtype(
    [
        ("moves", "f4", (2, N_POINTS)),  # In face widths, like every length here.
        ("seen", "?", N_POINTS),
        ("rotation", "f4", ROTATION_VALUES),
        ("shapes", "f4", len(BLENDSHAPES)),
        ("is_face", "?"),
        ("trust", "f4"),  # In the points.
        ("rendered", "?"),
    ]
)

_POINT_WEIGHTS = np.ones(N_POINTS, np.float32)
_POINT_WEIGHTS[:17], _POINT_WEIGHTS[36:48], _POINT_WEIGHTS[68:] = 0.8, 1.3, 3
_HIDDEN_WEIGHT = 0.4
# Blinks and speech are read from the gaps between these points, so those have their own loss.
_UPPER, _LOWER = [37, 38, 43, 44, 61, 62, 63], [41, 40, 47, 46, 67, 66, 65]
_GAP_WEIGHT, _SHUT_WEIGHT = 1.5, 2.5
_LID_WEIGHTS = np.repeat([eye[4] for eye in LOOKS], 2)
_EVIDENCE_WEIGHT, _SEEN_WEIGHT, _ROTATION_WEIGHT, _SHAPE_WEIGHT = 0.3, 0.02, 0.03, 0.35
# The teacher leaves these near 0 whatever a photograph shows, so only a render's label is firm.
_UNTAUGHT = np.array(
    [
        name.startswith(("cheek", "nose", "eyeWide", "jawForward", "mouthClose"))
        for name in BLENDSHAPES
    ]
)


def _part_of(name: str) -> np.ndarray:
    sides = [0] if name.endswith("Right") else [1] if name.endswith("Left") else [0, 1]
    points = {
        "bro": np.concatenate([np.arange(17, 22) + 5 * side for side in sides]),
        "eye": np.concatenate([EYES[side] for side in sides]),
        "nos": np.arange(29, 36),
    }.get(name[:3], np.arange(48, 68))
    return np.isin(np.arange(N_POINTS), points) / len(points)


_PARTS = np.array([_part_of(name) for name in BLENDSHAPES], np.float32).T


def gradient(
    outputs: np.ndarray, labels: np.ndarray, at: Outputs, unit: float, right_within: float
) -> tuple[np.ndarray, np.ndarray]:
    """The (B, O) gradient, and each fit's error: the mean over the visible points."""
    out, seen = np.zeros_like(outputs), labels["seen"]
    misses = unit * outputs[:, at.moves].reshape(-1, 2, N_POINTS) - labels["moves"]
    distances = np.sqrt((misses**2).sum(1))
    errors = (distances * seen).sum(1) / seen.sum(1).clip(1)
    errors[~labels["is_face"]] = np.inf
    # Starts too far off to recover get little weight.
    reachable = (1 / (1 + (errors / (1.6 * right_within)) ** 4)).astype(np.float32)[:, None]
    weights = labels["trust"][:, None] * reachable / N_POINTS
    softness = np.float32(0.12 * unit)
    gains = (
        weights * _POINT_WEIGHTS * np.where(seen, 1, _HIDDEN_WEIGHT) / np.hypot(distances, softness)
    )
    moves = misses * gains[:, None]
    gaps = misses[..., _UPPER] - misses[..., _LOWER]
    gap_weights = _GAP_WEIGHT * weights * seen[:, _UPPER]
    gap_weights[:, : len(_LID_WEIGHTS)] *= np.where(
        labels["shapes"][:, _LID_WEIGHTS] > 0.8, _SHUT_WEIGHT, 1
    )
    gaps *= (gap_weights / np.sqrt((gaps**2).sum(1) + softness**2))[:, None]
    moves[..., _UPPER] += gaps
    moves[..., _LOWER] -= gaps
    out[:, at.moves] = moves.reshape(len(out), -1)

    right = expit(8 * (1 - errors / right_within))
    out[:, at.evidence] = _EVIDENCE_WEIGHT * (expit(outputs[:, at.evidence]) - right)
    turns = outputs[:, at.rotation] - labels["rotation"]
    turns /= np.sqrt((turns**2).sum(1, keepdims=True) + 0.03**2)
    out[:, at.rotation] = _ROTATION_WEIGHT * N_POINTS * weights * turns
    if at.seen.stop > at.seen.start:
        in_place = seen & (distances < 1.5 * right_within)
        out[:, at.seen] = _SEEN_WEIGHT * reachable * (expit(outputs[:, at.seen]) - in_place)
        certainty = np.where(_UNTAUGHT & ~labels["rendered"][:, None], 0.5, 1) * (
            seen @ _PARTS > 0.4
        )
        certainty[_UNTAUGHT & (labels["shapes"] > 0.2)] *= 2.5  # They are rare.
        wrong = np.nan_to_num(expit(outputs[:, at.blendshapes]) - labels["shapes"])
        out[:, at.blendshapes] = _SHAPE_WEIGHT * reachable * certainty * wrong
    return out, errors
