"""Who is who: issuing ids, and giving one back only to the face that had it."""

import itertools
from collections import deque
from dataclasses import dataclass

import numpy as np

from tracker.aam.shape import Similarity
from tracker.limits import MAX_FACES
from tracker.tracking.identity import Identity, SureLook
from tracker.tracking.meter import FaceMeter
from tracker.tracking.track import Track

_REMEMBER_S = 3.0
_PLACES_WATCHED = 2


@dataclass(eq=False)
class Loss:
    identity: Identity
    look: SureLook
    seat: Similarity
    """Where the face was last sure."""
    trail: Similarity
    """Where it seems to have gone since."""
    time_s: float


class Roster:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._losses: deque[Loss] = deque(maxlen=MAX_FACES)
        self._last_meter = FaceMeter()

    def forget(self) -> None:
        self._losses.clear()

    def note_loss(self, track: Track) -> None:
        self._losses.append(
            Loss(track.identity, track.look, track.sure_pose, track.pose, track.seen_s)
        )

    def watched(self) -> list[Loss]:
        """The newest losses. People tend to come back to their seat."""
        return list(itertools.islice(reversed(self._losses), _PLACES_WATCHED))

    def recall(self, signature: np.ndarray, time_s: float) -> Identity | None:
        """A lately lost identity, if exactly one matches."""
        recent = [loss for loss in self._losses if abs(time_s - loss.time_s) < _REMEMBER_S]
        matches = [loss for loss in recent if loss.identity.recognizes(signature)]
        if len(matches) != 1:
            return None
        self._losses.remove(matches[0])
        return matches[0].identity

    def identify(self, signature: np.ndarray, time_s: float, *, alone: bool) -> Identity:
        """A lone face inherits the neutral pose, so that a game's view survives a loss."""
        identity = self.recall(signature, time_s) or Identity(next(self._numbers), signature)
        if alone or self._last_meter.neutral is None:
            identity.meter.neutral = self._last_meter.neutral
        self._last_meter = identity.meter
        return identity

    def set_neutral(self, present: list[Identity]) -> None:
        meters = [identity.meter for identity in present] or [FaceMeter()]
        for meter in meters:
            meter.set_neutral()
        self._last_meter = meters[0]

    def clear_neutral(self, present: list[Identity]) -> None:
        for identity in present + [loss.identity for loss in self._losses]:
            identity.meter.clear_neutral()
        self._last_meter.clear_neutral()
