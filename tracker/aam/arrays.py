"""Validation of a model file's arrays, which kernels index without bounds checks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import get_type_hints

import numpy as np

from tracker.errors import AamtrackError
from tracker.resources import MODELS

Arrays = dict[str, np.ndarray]
Dimensions = tuple[int | None, ...]

# Far above any trained value, and low enough that float32 sums of products stay finite.
_LARGEST_VALUE = 1e9
_CACHE_LINE = 64


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray | float]) -> Arrays:
    return {f"{prefix}.{name}": np.asarray(array) for name, array in arrays.items()}


def aligned(array: np.ndarray, dtype: type) -> np.ndarray:
    """A contiguous copy that begins on a cache line, so that no vector of it spans two."""
    size = array.size * np.dtype(dtype).itemsize
    room = np.empty(size + _CACHE_LINE, np.uint8)
    copy: np.ndarray = (
        room[-room.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(array.shape)
    )
    copy[...] = array
    return copy


@dataclass(frozen=True)
class ArrayReader:
    """In `dimensions`, None stands for any length."""

    arrays: Mapping[str, np.ndarray]
    prefix: str = ""

    def section(self, name: str) -> ArrayReader:
        return ArrayReader(self.arrays, f"{self.prefix}{name}.")

    def floats(self, name: str, dimensions: Dimensions, dtype: type = np.float32) -> np.ndarray:
        array = self._take(name, dimensions, "f").astype(np.float64)
        self.require(bool((np.abs(array) < _LARGEST_VALUE).all()), name, "is out of range")
        return aligned(array, dtype)

    def integers(
        self, name: str, dimensions: Dimensions, low: int, high: int, dtype: type = np.int32
    ) -> np.ndarray:
        """Values from `low` to `high`, both included."""
        array = self._take(name, dimensions, "iu")
        in_range = array.size == 0 or low <= int(array.min()) <= int(array.max()) <= high
        self.require(in_range, name, f"is outside {low} to {high}")
        return aligned(array, dtype)

    def number(self, name: str, low: float, high: float) -> float:
        value = float(self._take(name, (), "fiu"))
        self.require(low <= value <= high, name, f"is outside {low} to {high}")
        return value

    def constants[Constants](self, kind: type[Constants]) -> Constants:
        """A named tuple whose fields are each `Annotated[float, low, high]`."""
        hints = get_type_hints(kind, include_extras=True)
        return kind(*(self.number(name, *hint.__metadata__) for name, hint in hints.items()))

    def text(self, name: str) -> str:
        return str(self._take(name, (), "U"))

    def texts(self, name: str) -> list[str]:
        return self._take(name, (None,), "U").tolist()

    def require(self, holds: bool, name: str, problem: str) -> None:
        if not holds:
            raise AamtrackError(f"'{self.prefix}{name}' {problem}")

    def _take(self, name: str, dimensions: Dimensions, kinds: str) -> np.ndarray:
        self.require(self.prefix + name in self.arrays, name, "is missing")
        array = self.arrays[self.prefix + name]
        self.require(array.dtype.kind in kinds, name, f"has the wrong type, {array.dtype}")
        fits = array.ndim == len(dimensions) and all(
            wanted in (None, length) for wanted, length in zip(dimensions, array.shape, strict=True)
        )
        self.require(fits, name, f"has the wrong shape, {array.shape}")
        return array


def read_shipped[Made](name: str, make: Callable[[ArrayReader], Made]) -> Made:
    """What `make` builds from a file that comes with aamtrack."""
    try:
        with np.load(MODELS / name) as arrays:
            return make(ArrayReader(dict(arrays)))
    except Exception as error:  # zipfile, zlib and numpy each have their own errors.
        raise AamtrackError(f"cannot use {MODELS / name}: {error}") from error
