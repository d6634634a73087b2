"""Eight float32 values as one, for kernels: a cell's eight directions, or two BGR pixels.

numba vectorizes only long loops. LLVM turns these into whatever vectors the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

_FLOATS, _INT = ir.VectorType(ir.FloatType(), 8), ir.IntType(32)
_FLAGS = ("reassoc", "contract")

_instruction: Any = intrinsic  # Its first argument is numba's own, which a type checker misses.


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(order))(order))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    return _shuffled(builder, builder.insert_element(_FLOATS(None), number, _INT(0)), [0] * 8)


def _lanewise(emit: Callable[..., Any]) -> Any:
    """A function of two values, either of which may be a plain number."""

    def typed(typing: Any, first: Any, second: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pairs = zip(values, signature.args, strict=True)
            return emit(builder, *(_as_lanes(context, builder, *pair) for pair in pairs))

        return _LANES(first, second), code

    return intrinsic(typed)


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    function = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS))
    overload(symbol)(lambda a, b: (lambda a, b: function(a, b)) if _LANES in (a, b) else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
lesser = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
greater = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _address(context: Any, builder: Any, signature: Any, values: Any, count: int) -> Any:
    """Of `count` items of a contiguous array. Under NUMBA_BOUNDSCHECK, both ends are checked."""
    kind, index = signature.args[0], context.cast(builder, values[1], signature.args[1], types.intp)
    get = context.get_function(operator.getitem, kind.dtype(kind, types.uintp))
    for end in (0, count - 1):
        get(builder, (values[0], builder.add(index, index.type(end))))
    first = builder.gep(context.make_array(kind)(context, builder, values[0]).data, [index])
    return builder.bitcast(
        first, ir.VectorType(context.get_data_type(kind.dtype), count).as_pointer()
    )


@_instruction
def load(typing: Any, array: Any, index: Any) -> Any:
    """Eight values of a flat float32, uint8 or int8 array."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = builder.load(_address(context, builder, signature, values, 8), align=1)
        if array.dtype == types.float32:
            return vector
        return (builder.sitofp if array.dtype.signed else builder.uitofp)(vector, _FLOATS)

    return (_LANES(array, index), code) if array.layout == "C" else None


@_instruction
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """All eight into a flat float32 array, or the first four, rounded down, into a uint8 one."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = values[2]
        if array.dtype == types.uint8:
            whole = builder.fptosi(_shuffled(builder, vector, [0, 1, 2, 3]), ir.VectorType(_INT, 4))
            vector = builder.trunc(whole, ir.VectorType(ir.IntType(8), 4))
        builder.store(vector, _address(context, builder, signature, values, vector.type.count), 1)

    return (types.none(array, index, lanes), code) if array.layout == "C" else None


@_instruction
def next_pixel(typing: Any, lanes: Any) -> Any:
    """The second BGR pixel in the place of the first."""
    return _LANES(lanes), lambda _, builder, __, v: _shuffled(builder, v[0], [3, 4, 5, 6] * 2)


@_instruction
def total(typing: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        for reach in (4, 2, 1):
            vector = builder.fadd(vector, _shuffled(builder, vector, [i ^ reach for i in range(8)]))
        return builder.extract_element(vector, _INT(0))

    return types.float32(lanes), code
