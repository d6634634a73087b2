"""How every numba kernel is compiled: serial, without the GIL, and cached."""

import contextlib
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

# Sums may be reordered so that they vectorize, but NaN keeps its meaning, which bounds rely on.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


class _SturdyCache(FunctionCache):
    """numba's cache, but it notices edits to callees and survives damage and full disks."""

    def _index_key(self, sig: Any, codegen: Any) -> tuple:
        names = self._py_func.__globals__.values()
        files = {inspect.getfile(k.py_func) for k in names if isinstance(k, Dispatcher)}
        sources = b"".join(Path(file).read_bytes() for file in sorted(files))
        checked = bool(numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]
        return *super()._index_key(sig, codegen), hashlib.sha256(sources).hexdigest(), checked

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # The parent first spends 0.3 s on imports that only compiling needs.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):  # An index that stays damaged only costs a compile.
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use. Never `parallel`: two such kernels at once can abort the process."""
    compiled: Any = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # Raised when no folder is writable.
        compiled._cache = _SturdyCache(function)
    return compiled
