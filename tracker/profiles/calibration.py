"""A short guided calibration, which finds one person's range for eyes, brows and mouth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tracker.results.pose import HeadPose
from tracker.results.result import Result
from tracker.results.views import ARKIT_NAMES
from tracker.streams.tuning import LEAST_RANGE, Tuning, weights_in

READING_S, HOLDING_S = 1.5, 1.5
"""Each step shows its prompt for a while, and then measures."""
_LONGEST_FRAME_S = 0.25
_REACH = 0.9
"""This share of a person's fullest move is sent as 1, so that they reach it without strain."""


class Step(NamedTuple):
    name: str
    prompt: str
    shapes: tuple[str, ...] = ()
    """The blendshapes whose maximum this step measures."""


def _both(*names: str) -> tuple[str, ...]:
    return tuple(name + side for name in names for side in ("Left", "Right"))


STEPS = (
    Step("rest", "Sit as you usually do, look at the screen, and relax your face"),
    Step(
        "raised brows",
        "Raise your brows and open your eyes wide",
        ("browInnerUp", *_both("browOuterUp", "eyeWide")),
    ),
    Step("frown", "Frown", _both("browDown")),
    Step("open mouth", "Open your mouth wide", ("jawOpen",)),
    Step("smile", "Smile broadly", _both("mouthSmile")),
    Step("pursed lips", "Purse your lips, as if to say “oo”", ("mouthPucker", "mouthFunnel")),
    # Last, since nobody can read the next prompt with their eyes shut.
    Step("shut eyes", "Shut your eyes, and slowly count to four", _both("eyeBlink")),
)


class Calibration:
    """Show `step.prompt` and give it results until `step` is None. Time runs while a face shows."""

    def __init__(self) -> None:
        self.number = 0
        """The present step's place in STEPS."""
        self.sees_face = False
        self._spent_s, self._time_s = 0.0, np.inf
        self._weights: list[list[np.ndarray]] = [[] for _ in STEPS]
        self._poses: list[HeadPose] = []

    @property
    def step(self) -> Step | None:
        return STEPS[self.number] if self.number < len(STEPS) else None

    @property
    def progress(self) -> float:
        """Through the present step, from 0 to 1."""
        return self._spent_s / (READING_S + HOLDING_S)

    def add(self, result: Result) -> None:
        """Frames may be left out or repeated."""
        step_s, self._time_s = result.frame.timestamp_s - self._time_s, result.frame.timestamp_s
        pose = result.faces[0].camera_pose if result.faces else None
        self.sees_face = pose is not None and bool(np.isfinite(pose).all())
        if pose is None or not self.sees_face or self.step is None or step_s <= 0:
            return
        self._spent_s += min(step_s, _LONGEST_FRAME_S)
        if self._spent_s > READING_S:
            self._weights[self.number].append(weights_in(result.faces[0].plain.values))
            if self.number == 0:
                self._poses.append(pose)
        if self.progress >= 1:
            self.skip()

    def skip(self) -> None:
        """Go on to the next step."""
        self.number, self._spent_s = min(self.number + 1, len(STEPS)), 0.0

    @property
    def missed(self) -> list[str]:
        """The names of the steps so far that were skipped, or in which too little moved."""
        found = self._far_ends()
        return [
            step.name
            for step in STEPS[: self.number]
            if (found.keys().isdisjoint(step.shapes) if step.shapes else not self._poses)
        ]

    @property
    def found_a_range(self) -> bool:
        return bool(self._far_ends())

    def applied(self, tuning: Tuning) -> Tuning:
        """`tuning` with the neutral and the ranges that were found."""
        ranges, highs = {}, self._far_ends()
        for name in ARKIT_NAMES:
            low, high = self._low(name, tuning), tuning.ranges.get(name, (0.0, 1.0))[1]
            high = round(max(highs.get(name, high), low + LEAST_RANGE), 3)
            if (low, high) != (0, 1):
                ranges[name] = low, high
        neutral = HeadPose._make(np.median(self._poses, 0).tolist()) if self._poses else None
        return replace(tuning, ranges=ranges, neutral=neutral or tuning.neutral)

    def _far_ends(self) -> dict[str, float]:
        ends = {}
        for number, step in enumerate(STEPS):
            for name in step.shapes:
                low = self._low(name, Tuning())
                # The upper quartile allows for a late start, and is not set by one stray frame.
                if (move := _REACH * (self._quantile(number, name, 0.75) - low)) >= LEAST_RANGE:
                    ends[name] = low + move
        return ends

    def _low(self, name: str, tuning: Tuning) -> float:
        """The median at rest, which a blink does not move."""
        if np.isnan(low := self._quantile(0, name, 0.5)):
            return tuning.ranges.get(name, (0.0, 1.0))[0]
        return round(min(low, 1 - LEAST_RANGE), 3)

    def _quantile(self, number: int, name: str, share: float) -> float:
        place = ARKIT_NAMES.index(name)
        seen = [each[place] for each in self._weights[number] if not np.isnan(each[place])]
        return float(np.quantile(seen, share)) if seen else np.nan
