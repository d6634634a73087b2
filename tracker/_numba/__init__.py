"""numba's plumbing: the decorators of kernels, and their cache. It uses only numba's public API."""

from tracker._numba.cache import compile_in_subprocesses
from tracker._numba.jit import inlined, inner, kernel

__all__ = ["compile_in_subprocesses", "inlined", "inner", "kernel"]
