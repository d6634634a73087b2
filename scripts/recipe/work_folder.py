"""The work folder: the public sets' paths, and a checkpoint of each step so that a run resumes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

Arrays = dict[str, np.ndarray]

_CHUNK = 1000
_LARGEST_PHOTOGRAPH_PX = 450


@dataclass(frozen=True)
class WorkFolder:
    data: Path
    """Holds fairface, london, ict, scenes, occluders and face_landmarker.task."""
    work: Path
    seed: int = 0

    @cached_property
    def photographs(self) -> list[Path]:
        london = sorted(self.data.glob("london/*/[0-9][0-9][0-9]_[0-9][0-9].jpg"))
        return london + sorted(self.data.glob("fairface/fair_face/train/*.jpg"))

    def photograph(self, index: int) -> np.ndarray:
        image = np.asarray(cv2.imread(str(self.photographs[index])))
        if len(image) <= _LARGEST_PHOTOGRAPH_PX:
            return image
        return cv2.resize(image, (_LARGEST_PHOTOGRAPH_PX,) * 2, interpolation=cv2.INTER_AREA)

    def cached(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        """The arrays of this name, made only if an earlier run has not left them."""
        if not (arrays := self.load(name)):
            self.save(name, arrays := make())
        return arrays

    def load(self, name: str) -> Arrays:
        if not (path := self.work / f"{name}.npz").exists():
            return {}
        with np.load(path) as arrays:
            return dict(arrays)

    def save(self, name: str, arrays: Arrays) -> None:
        draft = self.work / f"{name}.draft.npz"
        draft.parent.mkdir(parents=True, exist_ok=True)
        np.savez(draft, allow_pickle=False, **arrays)
        draft.replace(self.work / f"{name}.npz")

    def cached_each[Item](
        self, name: str, items: Sequence[Item], make: Callable[[Item], Arrays]
    ) -> Arrays:
        """Each item's arrays, stacked. They are kept a thousand items at a time."""

        def chunk(first: int) -> Arrays:
            some = items[first : first + _CHUNK]
            return self.cached(f"{name}/{first}", lambda: joined(map(make, some), np.stack))

        return joined(map(chunk, track(range(0, len(items), _CHUNK), name)))


def joined(parts: Iterable[Arrays], join: Callable[[list], np.ndarray] = np.concatenate) -> Arrays:
    every = list(parts)
    return {name: join([part[name] for part in every]) for name in every[0]}
