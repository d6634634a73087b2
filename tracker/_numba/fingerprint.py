"""A hash of all that numba can compile into a kernel: its code, callees and constants."""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import cache
from numbers import Number
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np

_LIBRARIES = {"llvmlite", "numba", "numpy", "scipy", *sys.stdlib_module_names}
_LITERALS = str, bytes, Number, slice, range, Enum, np.dtype, numba.types.Type

_Names = tuple[str, ...]
_Definition = tuple[Any, _Names]
"""A function; or a module or class, and the names in the code that uses it."""


def fingerprint(value: Any) -> str:
    waiting: list[_Definition] = []
    digest, seen = hashlib.sha256(b"\0".join(_describe(value, (), waiting))), set()
    while waiting:
        if (definition := waiting.pop()) not in seen:
            seen.add(definition)
            own, used = _read(*definition)
            digest.update(own)
            waiting += used
    return digest.hexdigest()


def _describe(value: Any, names: _Names, used: list[_Definition]) -> Iterator[bytes]:
    """What code that mentions `names` can take from `value`. Definitions are added to `used`."""
    yield type(value).__name__.encode()
    if value is None:
        return
    if isinstance(value, np.ndarray | np.generic):
        yield from (f"{value.dtype}{value.shape}".encode(), value.tobytes())
    elif isinstance(value, _LITERALS):
        yield repr(value).encode()
    elif isinstance(value, tuple | list | set | frozenset | dict):
        items = value.items() if isinstance(value, dict) else value
        yield f"{len(value)}{getattr(value, '_fields', '')}".encode()
        for item in sorted(items, key=repr) if isinstance(value, set | frozenset) else items:
            yield from _describe(item, names, used)
    elif isinstance(value, CodeType):
        yield from (value.co_code, repr((value.co_names, value.co_varnames)).encode())
        yield from _describe(value.co_consts, names, used)
    elif isinstance(value, ModuleType | type) or callable(value):
        plain = inspect.unwrap(value) if callable(value) else value
        home = plain.__name__ if inspect.ismodule(plain) else getattr(plain, "__module__", "") or ""
        yield f"{home}.{getattr(plain, '__name__', '')}".encode()
        if home.partition(".")[0] not in _LIBRARIES:
            used.append((value, () if inspect.isfunction(plain) else names))


@cache  # Most kernels share their parts, and a start reads forty of them.
def _read(value: Any, names: _Names) -> tuple[bytes, list[_Definition]]:
    """The hash of one definition alone, and the others that it uses."""
    plain, source = inspect.unwrap(value) if callable(value) else value, b""
    if inspect.isfunction(plain):
        code, names = plain.__code__, tuple(_names_in(plain.__code__))
        options = getattr(value, "targetoptions", None)
        facts = [code, plain.__defaults__, options]
        facts += map(plain.__globals__.get, names)
        facts += [cell.cell_contents for cell in plain.__closure__ or ()]
        if options is None:  # An intrinsic or overload, whose body is elsewhere in its file.
            with suppress(OSError):
                source = Path(code.co_filename).read_bytes()
    else:
        facts = [getattr(plain, name, None) for name in (*names, "_fields", "_field_defaults")]
    used: list[_Definition] = []
    return hashlib.sha256(b"\0".join((*_describe(facts, names, used), source))).digest(), used


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
