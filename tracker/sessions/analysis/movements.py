"""Blinks, from half shut to half open again; head speeds, nods and shakes."""

from typing import NamedTuple

import numpy as np

from tracker.sessions.analysis.recording import FACING, POSE
from tracker.sessions.analysis.series import Intervals, Series, Stretches

_AROUND_S = 1.5
# A blink is flagged as the lids rise, by the raw points, which the steadied ones may trail.
_SHUT_BEFORE_FLAG_S, _SHUT_AFTER_FLAG_S = 0.6, 0.1
_LEAST_DEPTH = 0.1


def blinks(series: Series, openness: np.ndarray) -> tuple[Intervals, np.ndarray]:
    """And whether each was timed. One whose fall or rise was unseen has only its flagged frame."""
    clock_s = Stretches(series.lengths_s, series.continues).clock_s
    flags = np.flatnonzero(series["blink"] == 1)
    reaches_s = -_AROUND_S, -_SHUT_BEFORE_FLAG_S, _SHUT_AFTER_FLAG_S, _AROUND_S
    windows = np.searchsorted(clock_s, clock_s[flags, None] + reaches_s).tolist()
    edges_s = np.column_stack([series.times_s[flags], series.ends_s[flags]])
    lowest, is_timed = np.full(len(flags), np.nan), np.zeros(len(flags), bool)
    for index, (start, early, late, end) in enumerate(windows):
        follows = index > 0 and flags[index - 1] >= start
        early = max(early, flags[index - 1] + 1) if follows else early
        if not np.isnan(openness[early:late]).all():
            deepest = early + int(np.nanargmin(openness[early:late]))
            lowest[index], around = openness[deepest], slice(start, end)
            if half_s := _half_shut_s(series.times_s[around], openness[around], deepest - start):
                edges_s[index], is_timed[index] = half_s, True
        if follows:  # The lids may not have opened halfway between two blinks.
            edges_s[index] = edges_s[index].clip(edges_s[index - 1, 1])
    return Intervals(series.person[flags], edges_s[:, 0], edges_s[:, 1], 1 - lowest), is_timed


def _half_shut_s(times_s: np.ndarray, openness: np.ndarray, deepest: int) -> list[float]:
    """When the eyes passed half shut and half open, or nothing."""
    level, lowest = np.median(openness[~np.isnan(openness)]), openness[deepest]
    if level - lowest < _LEAST_DEPTH:
        return []
    half, crossings_s = (level + lowest) / 2, []
    for way in slice(deepest, None, -1), slice(deepest, None):
        past = int(np.argmin(openness[way] < half))  # It also stops where the eyes are unseen.
        if not openness[way][past] >= half:
            return []
        step = slice(past - 1, past + 1)
        crossings_s.append(float(np.interp(half, openness[way][step], times_s[way][step])))
    return crossings_s


_RATE_OVER_S = 0.1
_JUMP_MM_PER_S = 3000
"""No head moves so fast: it is a cut in the video, or a neutral pose being set."""
_SHIFT_MM_PER_S = 500
"""A seated head seldom moves so fast across the picture, but a tile in a call does."""
_SWINGING_DEG_PER_S = 10
_LONGEST_SWING_S, _LONGEST_PAUSE_S = 0.6, 0.25


class Gesture(NamedTuple):
    axis: int
    """0 for pitch, 1 for yaw."""
    least_deg: float
    least_swings: int


NOD = Gesture(0, 3.0, 2)
SHAKE = Gesture(1, 4.0, 3)
"""Two swings of yaw are only a glance aside."""


class HeadMotion:
    """Each array has an entry for each row of the series."""

    def __init__(self, series: Series) -> None:
        position_mm, angles_rad = np.split(np.array([series[name] for name in POSE]), 2)
        known = ~np.isnan(angles_rad).any(axis=0)
        angles_rad[:, known] = np.unwrap(angles_rad[:, known])  # For a head that is upside down.
        self._series = series
        steps_mm = np.diff(position_mm, append=position_mm[:, -1:])
        shifts = np.hypot(*steps_mm[:2]) > _SHIFT_MM_PER_S * np.fmin(series.lengths_s, _RATE_OVER_S)
        jumps = np.linalg.norm(steps_mm, axis=0) > _JUMP_MM_PER_S * series.lengths_s
        jumps |= shifts & ~np.roll(shifts, 1) & ~np.roll(shifts, -1)  # No head starts so abruptly.
        self.angles_deg = np.degrees(_from_each_place(series, angles_rad, shifts | jumps))
        """Pitch, yaw and roll."""
        self._stretches = stretches = Stretches(series.lengths_s, series.continues & ~jumps)
        velocity = [stretches.rate(axis, _RATE_OVER_S) for axis in position_mm]
        self.speed_mm_per_s = np.linalg.norm(velocity, axis=0)
        self._rates = [stretches.rate(angle, _RATE_OVER_S) for angle in np.degrees(angles_rad)]
        # With R = Rx Ry Rz, the axes of pitch and roll are not orthogonal.
        pitch, yaw, roll = self._rates
        squared = pitch**2 + yaw**2 + roll**2 + 2 * pitch * roll * np.sin(angles_rad[1])
        self.turn_deg_per_s = np.sqrt(np.abs(squared))

    def gestures(self, gesture: Gesture) -> Intervals:
        """Each unbroken run of swings to and fro. Its peak is the largest, in degrees."""
        series, stretches = self._series, self._stretches
        swings = stretches.swings(self._rates[gesture.axis], _SWINGING_DEG_PER_S)
        other_deg = np.append(0, np.nancumsum(self._rates[1 - gesture.axis] * series.lengths_s))
        across_deg = np.abs(other_deg[swings.last + 1] - other_deg[swings.first])
        is_quick = swings.length_s <= _LONGEST_SWING_S
        swings = swings.take(
            is_quick & (swings.size >= gesture.least_deg) & (swings.size > across_deg)
        )
        answers = np.diff(swings.way, prepend=0) != 0
        runs = np.flatnonzero(~answers | (stretches.pauses_s(swings) > _LONGEST_PAUSE_S))
        counts = np.diff(runs, append=len(answers))
        firsts, lasts = swings.first[runs], swings.last[runs + counts - 1]
        starts_s, ends_s = series.times_s[firsts], series.ends_s[lasts]
        peaks_deg = np.maximum.reduceat(swings.size, runs)
        found = Intervals(series.person[firsts], starts_s, ends_s, peaks_deg)
        return found.take(counts >= gesture.least_swings)


def _from_each_place(series: Series, angles_rad: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The angles, less the mean line of sight to each place that the face has between `moves`.

    A pose is the facing plus the line of sight, which the place in the picture gives. So a picture
    that shifts seems to turn the head. The facing alone would take a sway for a turn.
    """
    facing_rad = np.array([series[name] for name in FACING])
    sight_rad = (angles_rad - facing_rad + np.pi) % (2 * np.pi) - np.pi
    ends = moves | (np.diff(series.person, append=-1) != 0)
    place = np.cumsum(ends) - ends
    counts = np.bincount(place, ~np.isnan(sight_rad).any(axis=0)).clip(1)
    means_rad = np.array([np.bincount(place, axis) / counts for axis in np.nan_to_num(sight_rad)])
    return angles_rad - means_rad[:, place]
