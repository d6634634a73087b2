"""A handle passes many arrays to a kernel as one pointer.

numba works out the type of each member of a tuple in every call, which for a fitter's level takes
a sixth of the time of its step.
"""

from typing import Any

from numba import types
from numba.experimental import structref

from tracker._numba.jit import kernel


@structref.register
class _HandleType(types.StructRef):
    pass


class Handle[T](structref.StructRefProxy):
    value: T
    """Only kernels can read it."""


structref.define_proxy(Handle, _HandleType, ["value"])


@kernel
def handle_of(value: Any) -> Handle[Any]:
    """The arrays of a tuple are shared, not copied."""
    return Handle(value)
