from tracker._numba import inlined, inner, kernel  # noqa: F401
