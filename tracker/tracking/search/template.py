"""Fragment-based template matching (Adam et al. 2006), for a face too covered to be fitted."""

import cv2
import numpy as np

from tracker.aam.features.window import Window, cut_window
from tracker.aam.fitters.fit import Fit
from tracker.aam.fitters.nonlinear import HEAD_TURN, sine_of_yaw
from tracker.aam.model import ibug
from tracker.aam.model.shape import Similarity
from tracker.aam.model_file import Model

# In pixels of a fit's window, where a face is about 48 wide.
_RADIUS_PX, _REACH_PX = 4, 5
_SIDE_PX = 2 * _RADIUS_PX + 1
# With fewer or looser matches, a cover's edge can pass for the face.
_LEAST_FRAGMENTS, _LEAST_CORRELATION = 4, 0.8
# A straight edge matches all along itself, so the peak must stand out from shifts this far away.
_PEAK_PX, _MOST_SIDELOBE = 4, 0.6
_LEAST_CONTRAST, _MOST_GAIN = 3.0, 1.6
# The nose, eyes and mouth. A fragment at a brow or the jaw would match a brim or the background.
_FEATURES = np.s_[ibug.NOSE[0] : ibug.N_POINTS]
_MOST_SINE_OF_YAW = 0.7
"""Nearer to a profile, those lie on the outline too."""
_EVIDENCE = 1.0


def matched_fit(model: Model, frame: np.ndarray, template: Fit, last: Similarity) -> Fit | None:
    """The `template`, moved to near `last`, if enough of what it saw of the face still shows.

    Every point counts as unseen, so that no expression is measured from it.
    """
    if not (model.is_nonlinear and model.scheme.begins_with_ibug):
        return None
    turn = template.readings.get(HEAD_TURN)  # It may be of a linear model, just switched from.
    if turn is None or sine_of_yaw(turn) > _MOST_SINE_OF_YAW:
        return None
    (step, origin), side = template.window.placement, len(template.window.pixels)
    middle = origin + step * (side - 1) / 2 * (1 + 1j)
    move = last.centre - model.shape.pose_of(template.points).centre
    around = cut_window(frame, Similarity(step, middle + move), 1, side + 2 * _REACH_PX)
    votes = (_correlations(template, around) - _LEAST_CORRELATION).clip(0)
    total = votes.sum(0)
    row, column = np.unravel_index(total.argmax(), total.shape)
    rows, columns = np.indices(total.shape)
    sidelobe = total[np.hypot(rows - row, columns - column) >= _PEAK_PX].max()
    is_sharp = sidelobe < _MOST_SIDELOBE * total.max()
    if not is_sharp or np.count_nonzero(votes[:, row, column]) < _LEAST_FRAGMENTS:
        return None
    move += step * complex(column - _REACH_PX, row - _REACH_PX)
    return template._replace(
        points=Similarity(1 + 0j, move).apply(template.points),
        evidence=_EVIDENCE,
        point_confidence=np.zeros_like(template.point_confidence),
        window=cut_window(frame, Similarity(step, middle + move), 1, side),
    )


def _correlations(template: Fit, around: Window) -> np.ndarray:
    """(fragments, shifts down, shifts across), and 0 where the brightness is too unlike."""
    before, now = (cv2.cvtColor(w.pixels, cv2.COLOR_BGR2GRAY) for w in (template.window, around))
    seen = template.points[_FEATURES][template.point_confidence[_FEATURES] > 0.5]
    # Points crowd at the eyes and lips, so they are rounded to a grid and each cell counts once.
    cells = np.rint(template.window.placement.undo(seen) / _RADIUS_PX).astype(int)
    corners = np.unique(((cells - 1) * _RADIUS_PX).clip(0, len(before) - _SIDE_PX), axis=0)
    means, n = cv2.blur(now, (_SIDE_PX, _SIDE_PX))[_RADIUS_PX:, _RADIUS_PX:], 2 * _REACH_PX + 1
    maps = np.zeros((len(corners), n, n), np.float32)
    for k, (x, y) in enumerate(corners.tolist()):
        fragment = before[y : y + _SIDE_PX, x : x + _SIDE_PX]
        if fragment.std() >= _LEAST_CONTRAST:
            area = now[y:, x:][: n + _SIDE_PX - 1, : n + _SIDE_PX - 1]
            gain = means[y : y + n, x : x + n] / fragment.mean()
            is_alike = (gain > 1 / _MOST_GAIN) & (gain < _MOST_GAIN)
            maps[k] = cv2.matchTemplate(area, fragment, cv2.TM_CCOEFF_NORMED) * is_alike
    return maps
