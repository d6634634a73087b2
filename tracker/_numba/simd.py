"""Portable SIMD vectors for numba kernels, as LLVM vector types. A lane is one element.

numba vectorizes only long, plain loops, and widens small integers first. LLVM turns these into
whatever vectors the processor has. Integer lanes keep their width, and wrap.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
_FLAGS = ("reassoc", "contract")
_IS_ARM = binding.get_process_triple().startswith(("aarch64", "arm64"))
_config: Any = config
_features = _config.CPU_FEATURES
"""Of the processor that numba compiles for."""
if _features is None:
    _features = binding.get_host_cpu_features().flatten() if _config.ENABLE_AVX else ""

# Its first argument is numba's own, which a type checker misses.
_instruction: Any = intrinsic(prefer_literal=True)


class _Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        self.is_float = isinstance(dtype, types.Float)
        super().__init__(f"Vector({dtype}, {count})")


@register_model(_Vector)
def _model(manager: Any, kind: _Vector) -> Any:
    vector = ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count)
    return models.PrimitiveModel(manager, kind, vector)


def _shuffled(builder: Any, one: Any, other: Any, order: Iterable[int]) -> Any:
    places = list(order)
    return builder.shuffle_vector(one, other, ir.VectorType(_INT, len(places))(places))


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: _Vector) -> Any:
    if kind == lanes:
        return value
    number, empty = context.cast(builder, value, kind, lanes.dtype), context.get_value_type(lanes)
    first = builder.insert_element(empty(None), number, _INT(0))
    return _shuffled(builder, first, first, [0] * lanes.count)


def _define(*functions: Any) -> Callable[[Callable[..., Any]], None]:
    """Make these work lane by lane on two vectors, either of which may be a plain number."""

    def typer(one: Any, other: Any) -> Any:
        kinds = {kind for kind in (one, other) if not isinstance(kind, types.Number)}
        return next((kind for kind in kinds if isinstance(kind, _Vector) and len(kinds) == 1), None)

    def define(emit: Callable[..., Any]) -> None:
        def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            lanes, pairs = signature.return_type, zip(values, signature.args, strict=True)
            return emit(
                builder, lanes, *(_broadcast(context, builder, *pair, lanes) for pair in pairs)
            )

        for function in functions:
            type_callable(function)(lambda context: typer)
            for kinds in (_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector):
                lower_builtin(function, *kinds)(code)

    return define


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, lanes, a, b: (
        getattr(builder, f"f{name}")(a, b, flags=_FLAGS)
        if lanes.is_float
        else getattr(builder, name)(a, b)
    )


def _choice(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, lanes: _Vector, a: Any, b: Any) -> Any:
        whole = builder.icmp_signed if getattr(lanes.dtype, "signed", 0) else builder.icmp_unsigned
        return builder.select((builder.fcmp_ordered if lanes.is_float else whole)(sign, a, b), a, b)

    return emit


def lesser(one: Any, other: Any) -> Any:
    """Lane by lane. It gives `other` where `one` is NaN."""
    raise TypeError("only for kernels")


def greater(one: Any, other: Any) -> Any:
    """Lane by lane. It gives `other` where `one` is NaN."""
    raise TypeError("only for kernels")


_define(operator.add, operator.iadd)(_arithmetic("add"))
_define(operator.sub)(_arithmetic("sub"))
_define(operator.mul)(_arithmetic("mul"))
_define(operator.and_)(lambda builder, lanes, a, b: builder.and_(a, b))
_define(operator.lshift)(lambda builder, lanes, a, b: builder.shl(a, b))
_define(operator.rshift)(
    lambda builder, lanes, a, b: (builder.ashr if lanes.dtype.signed else builder.lshr)(a, b)
)
_define(lesser)(_choice("<"))
_define(greater)(_choice(">"))


@_instruction
def if_less(typing: Any, one: Any, other: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, for floats: `then` where `one` < `other`. All but `one` may be numbers."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        a, b, *choices = (_broadcast(context, builder, *pair, one) for pair in pairs)
        return builder.select(builder.fcmp_ordered("<", a, b), *choices)

    return one(one, other, then, otherwise), code


def _address(context: Any, builder: Any, signature: Any, values: Any, count: int) -> Any:
    """Of `count` items of a contiguous array. Under NUMBA_BOUNDSCHECK, both ends are checked."""
    kind, index = signature.args[0], context.cast(builder, values[1], signature.args[1], types.intp)
    array = context.make_array(kind)(context, builder, values[0])
    if count and context.enable_boundscheck:
        for end in index, builder.add(index, index.type(count - 1)):
            with builder.if_then(builder.icmp_unsigned(">=", end, array.nitems), likely=False):
                context.call_conv.return_user_exc(builder, IndexError, ("lanes out of bounds",))
    vector = ir.VectorType(context.get_data_type(kind.dtype), count or 1)
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


@_instruction
def load(typing: Any, array: Any, index: Any, count: Any) -> Any:
    """A constant number of a contiguous array's values, from a flat index on."""
    if array.layout != "C" or not isinstance(count, types.IntegerLiteral):
        return None
    lanes = _Vector(array.dtype, count.literal_value)
    return lanes(array, index, count), lambda context, builder, signature, values: builder.load(
        _address(context, builder, signature, values, lanes.count), align=1
    )


@_instruction
def item(typing: Any, array: Any, index: Any) -> Any:
    """One value at a flat index, without the check for negative indices that numba makes."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one = builder.load(_address(context, builder, signature, values, 1))
        return builder.extract_element(one, _INT(0))

    return (array.dtype(array, index), code) if array.layout == "C" else None


@_instruction
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, lanes.count), 1)

    fits = array.layout == "C" and array.dtype == lanes.dtype
    return (types.none(array, index, lanes), code) if fits else None


@_instruction
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start bringing a flat index into the cache. Any index is harmless."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        byte = _BYTE.as_pointer()
        address = builder.bitcast(_address(context, builder, signature, values, 0), byte)
        kind = ir.FunctionType(ir.VoidType(), [byte, _INT, _INT, _INT])
        hint = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _INT(0), _INT(3), _INT(1)])  # To read, soon, as data.

    return types.none(array, index), code


def _converted(context: Any, builder: Any, vector: Any, old: _Vector, dtype: Any) -> Any:
    target = context.get_value_type(_Vector(dtype, old.count))
    if old.is_float:
        return builder.fptosi(vector, target)
    if isinstance(dtype, types.Float):
        return (builder.sitofp if old.dtype.signed else builder.uitofp)(vector, target)
    if dtype.bitwidth < old.dtype.bitwidth:
        return builder.trunc(vector, target)
    return (builder.sext if old.dtype.signed else builder.zext)(vector, target)


@_instruction
def cast(typing: Any, lanes: Any, kind: Any) -> Any:
    """As `astype`. Floats must fit the new type."""
    return _Vector(kind.dtype, lanes.count)(
        lanes, kind
    ), lambda context, builder, _, values: _converted(
        context, builder, values[0], lanes, kind.dtype
    )


@_instruction
def viewed(typing: Any, lanes: Any, kind: Any) -> Any:
    """As `view`. Every processor that numba serves puts the low byte first."""
    new = _Vector(kind.dtype, lanes.count * lanes.dtype.bitwidth // kind.dtype.bitwidth)
    return new(lanes, kind), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(new)
    )


@_instruction
def zeros(typing: Any, count: Any, kind: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = _Vector(kind.dtype, count.literal_value)
    return lanes(count, kind), lambda context, *_: context.get_value_type(lanes)(None)


def picker(order: Iterable[int]) -> Any:
    """A shuffle of two vectors, which gives these lanes of their concatenation."""
    places = tuple(map(int, order))

    def pick(typing: Any, one: Any, other: Any) -> Any:
        return _Vector(one.dtype, len(places))(one, one), lambda _, builder, __, values: _shuffled(
            builder, values[0], values[1], places
        )

    return _instruction(pick)


def parted_first(builder: Any, factors: Any, widened: Any) -> Any:
    """LLVM makes `ld2` and `smlal` of this form on Arm."""
    halves = ([_every_other(builder, each, first) for each in factors] for first in (0, 1))
    return builder.add(*(builder.mul(*widened(half)) for half in halves))


def widened_first(builder: Any, factors: Any, widened: Any) -> Any:
    """LLVM makes `pmaddwd` of this form on x86."""
    products = builder.mul(*widened(factors))
    return builder.add(*(_every_other(builder, products, first) for first in (0, 1)))


def _pmaddubsw(builder: Any, factors: Any, widened: Any) -> Any:
    """LLVM finds this instruction in neither form. It is used on each half of 64 bytes."""
    kind = ir.FunctionType(ir.VectorType(ir.IntType(16), 16), [ir.VectorType(_BYTE, 32)] * 2)
    function = get_or_insert_function(builder.module, kind, "llvm.x86.avx2.pmadd.ub.sw")
    halves = ([_shuffled(builder, v, v, range(i, i + 32)) for v in factors] for i in (0, 32))
    one, other = (builder.call(function, half) for half in halves)
    return _shuffled(builder, one, other, range(32))


def _every_other(builder: Any, vector: Any, first: int) -> Any:
    return _shuffled(builder, vector, vector, range(first, vector.type.count, 2))


def pair_multiplier(dtype: Any, form: Callable[..., Any]) -> Any:
    """Multiplies lane by lane, and adds each two neighbours into one lane of `dtype`.

    The second vector is repeated to the first one's length. All forms give the same.
    """

    def multiply(typing: Any, lanes: Any, others: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def widened(factors: Any) -> Iterable[Any]:
                for each, kind in zip(factors, (lanes, others), strict=True):
                    old = _Vector(kind.dtype, each.type.count)
                    yield _converted(context, builder, each, old, dtype)

            order = (k % others.count for k in range(lanes.count))
            repeated = _shuffled(builder, values[1], values[1], order)
            return form(builder, (values[0], repeated), widened)

        return _Vector(dtype, lanes.count // 2)(lanes, others), code

    return _instruction(multiply)


paired_products = pair_multiplier(types.int32, parted_first if _IS_ARM else widened_first)
"""Of int16 lanes."""
byte_products = pair_multiplier(types.int16, _pmaddubsw if "+avx2" in _features else parted_first)
"""Of 64 uint8 lanes and int8 ones. The sums must fit."""


@_instruction
def lane(typing: Any, lanes: Any, index: Any) -> Any:
    return lanes.dtype(lanes, index), lambda _, builder, __, values: builder.extract_element(
        *values
    )


@_instruction
def root(typing: Any, lanes: Any) -> Any:
    """The square roots of float32 lanes."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        name = f"llvm.sqrt.v{lanes.count}f32"
        return builder.call(get_or_insert_function(builder.module, kind, name), values)

    return lanes(lanes), code


@_instruction
def total(typing: Any, lanes: Any) -> Any:
    """The horizontal sum of float lanes, whose count is a power of two."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while half := vector.type.count // 2:
            halves = (_shuffled(builder, vector, vector, range(i, i + half)) for i in (0, half))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, _INT(0))

    return lanes.dtype(lanes), code
