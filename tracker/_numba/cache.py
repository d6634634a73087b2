"""A content-addressed cache of compiled kernels, through numba's cache locators.

numba's own locators watch only a kernel's file, though callees and constants from anywhere are
compiled into it. Here each kernel has a folder that is named by a hash of all that it uses.
"""

import atexit
import inspect
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from platformdirs import user_cache_path

from tracker._numba.fingerprint import fingerprint

UNUSED_S = 30 * 24 * 3600
_NUMBA_LOCATORS = ",".join(
    f"{kind}CacheLocator" for kind in ("UserProvided", "InTree", "UserWide", "IPython", "Zip")
)
_config: Any = numba.config
_folders: dict[Callable[..., Any], Path] = {}


class Locator:
    """numba's locator interface. Unlike numba's own, it accepts a folder that is read-only."""

    def __init__(self, folder: Path, py_file: str) -> None:
        self._folder, self._py_file = folder, py_file  # numba's warnings name the file.

    @classmethod
    def from_function(cls, py_func: Callable[..., Any], py_file: str) -> Locator | None:
        return cls(_folders[py_func], py_file) if py_func in _folders else None

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return "0"


def cache_folder(function: Callable[..., Any]) -> Path:
    """The same for the same code, wherever it is installed."""
    chosen = _config.CACHE_DIR
    root = Path(chosen, "aamtrack") if chosen else user_cache_path("aamtrack", appauthor=False)
    used = numba.__version__, np.__version__, _config.BOUNDSCHECK, inspect.unwrap(function)
    return root / "kernels" / fingerprint(used)[:20]


def use_cache(function: Callable[..., Any]) -> None:
    """Have `cache=True` use its folder. Other users of numba keep the locators that they had."""
    _folders[function] = folder = cache_folder(function)
    _mark_as_used(folder)
    if __name__ not in (locators := _config.CACHE_LOCATOR_CLASSES):
        _config.CACHE_LOCATOR_CLASSES = f"{__name__}.Locator,{locators or _NUMBA_LOCATORS}"


def compile_in_subprocesses(module: str, parts: Sequence[str], sample: Callable[..., Any]) -> None:
    """Share `parts` among runs of `python -m MODULE PART...`, unless the kernel `sample` is cached.

    numba compiles one kernel at a time in a process. A subprocess that fails only saves no time.
    """
    folder = cache_folder(sample)
    if _config.DISABLE_JIT or not _mark_as_used(folder) or any(folder.glob("*.nbi")):
        return
    count = min((os.cpu_count() or 1) - 1, len(parts))
    for first in range(count):
        command = [sys.executable, "-P", "-m", module, *parts[first::count]]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        atexit.register(process.wait)
        atexit.register(process.kill)


def _mark_as_used(folder: Path) -> bool:
    """Whether it can be written. A new folder evicts those that have long been unused."""
    try:
        is_new = not folder.is_dir()
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
    except OSError:
        return False
    for other in folder.parent.iterdir() if is_new else ():
        with suppress(OSError):  # Another process may be evicting it too.
            if other.stat().st_mtime < time.time() - UNUSED_S:
                shutil.rmtree(other)
    return True
