"""How every numba kernel is compiled: serial, without the GIL, and cached."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pickle import UnpicklingError
from typing import Any

import numba
from numba.extending import overload, register_jitable

from tracker._numba.cache import cache_folder, use_cache

_OPTIONS: Any = {
    # Sums may be reordered so that they vectorize, but NaN keeps its meaning, which bounds rely on.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_CACHE_ERRORS = OSError, EOFError, UnpicklingError, AttributeError, ImportError
"""What a cache raises that is unusable, or names a class that is gone. No kernel raises these."""


def inner(function: Any) -> Callable[..., Any]:
    """A part of kernels, which LLVM inlines. It compiles faster than a kernel of its own."""
    function.targetoptions = options = _OPTIONS | {"forceinline": True}
    return register_jitable(**options)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A large part with few callers, which numba inlines. LLVM would optimize an `inner` twice."""
    return numba.njit(inline="always")(function)


def kernel(function: Any) -> Callable[..., Any]:
    """Compile on first use. Never `parallel`: two such kernels at once can abort the process."""
    function.targetoptions = options = _OPTIONS | {"nogil": True}
    compiled: Any = None

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal compiled
        if compiled is None:  # The cache's key needs the globals that follow the definition.
            use_cache(function)
            compiled = numba.njit(**options, cache=True)(function)
        try:
            return compiled(*args, **kwargs)
        except _CACHE_ERRORS as error:
            if not isinstance(error, OSError):
                shutil.rmtree(cache_folder(function), ignore_errors=True)
        with suppress(*_CACHE_ERRORS):  # The damage is gone, or only the saving failed.
            return compiled(*args, **kwargs)
        compiled = numba.njit(**options)(function)
        return compiled(*args, **kwargs)

    # A kernel that calls this one compiles it as a part of itself.
    overload(call, jit_options=options, strict=False)(lambda *args, **kwargs: function)
    return call
