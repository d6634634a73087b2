"""How every numba kernel is compiled: serial, without the GIL, and cached.

numba's cache watches only a kernel's own file, though callees and constants from anywhere are
compiled into it. So each kernel is cached in a folder that is named after all that it uses.
"""

import inspect
import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.runtime import rtsys
from numba.extending import register_jitable
from platformdirs import user_cache_path

from tracker.fingerprint import fingerprint

MOST_FOLDERS = 1000
UNUSED_S = 30 * 24 * 3600
# Sums may be reordered so that they vectorize, but NaN keeps its meaning, which bounds rely on.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_config: Any = numba.config
_config_lock = threading.Lock()
_OPTIONS: dict[str, Any] = {
    "fastmath": _FAST_MATH,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of kernels. It is cached within them, and compiles faster than one of its own."""
    return register_jitable(**_OPTIONS, forceinline=True)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A large part with few callers. As an `inner`, LLVM would work through it twice."""
    return numba.njit(inline="always")(function)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use. Never `parallel`: two such kernels at once can abort the process."""
    compiled: Any = numba.njit(**_OPTIONS, nogil=True)(function)
    if _config.DISABLE_JIT:
        return compiled
    # Before it reads its cache, numba imports all that it can compile, SciPy included: a third of
    # a second. Cached code needs only the memory runtime, and the compiler imports for itself.
    context = compiled.targetctx
    compiled.targetctx = context.subtarget(refresh=lambda: rtsys.initialize(context))
    compile_plainly = compiled.compile
    # Not before its first use: only then are all of its globals defined.
    cache_folder = cache(lambda: _start_caching(compiled))

    def compile_sturdily(signature: Any) -> Any:
        folder = cache_folder()
        try:
            return compile_plainly(signature)
        except Exception as error:  # Unpickling a damaged file can raise anything.
            if folder is None or isinstance(error, numba.NumbaError):
                raise
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            return compile_plainly(signature)
        return compile_plainly(signature)  # A full disk fails the saving, after the compiling.

    compiled.compile, compiled.cache_folder = compile_sturdily, cache_folder
    return compiled


def is_cached(compiled: Any) -> bool:
    """Whether a kernel is on disk. Also true if nothing can be kept there."""
    folder = None if _config.DISABLE_JIT else compiled.cache_folder()
    return folder is None or any(folder.rglob("*.nbi"))


def _start_caching(compiled: Any) -> Path | None:
    """None if nothing can be cached."""
    source = inspect.getfile(compiled.py_func)
    digest = fingerprint((source, numba.__version__, np.__version__, _config.BOUNDSCHECK, compiled))
    with _config_lock:
        users_choice = _config.CACHE_DIR
        root = (
            Path(users_choice, "aamtrack") if users_choice else user_cache_path("aamtrack", False)
        )
        folder = root / "kernels" / digest[:20]
        try:
            # Where it cannot write, numba would turn to a folder that edits do not invalidate.
            _claim(folder)
            _config.CACHE_DIR = str(folder)
            compiled.enable_caching()
        except (OSError, RuntimeError):  # The latter, for a function that has no file.
            return None
        finally:
            _config.CACHE_DIR = users_choice
    return folder


def _claim(folder: Path) -> None:
    """Mark it as used now. A new one makes room for itself."""
    is_new = not folder.is_dir()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "used").touch()
    os.utime(folder)
    if is_new:
        with suppress(FileNotFoundError):  # Another process is doing the same.
            by_use = sorted((each.stat().st_mtime, each) for each in folder.parent.iterdir())
            for rank, (used_s, each) in enumerate(reversed(by_use)):
                if rank >= MOST_FOLDERS or used_s < time.time() - UNUSED_S:
                    shutil.rmtree(each, ignore_errors=True)
