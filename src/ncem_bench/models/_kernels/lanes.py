"""A float32 SIMD vector type for numba kernels.

Rows here are short (6 to 800 numbers), and auto-vectorised loops spend most of their time on the scalar
remainder. These vectors are plain LLVM vectors, so they compile for any processor. Arithmetic operators
work on them, and a scalar operand is broadcast. Offsets count elements from the start of a C-contiguous
array and are not checked: callers check shapes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from ncem_bench.models._kernels.jit import CPU_FEATURES

_HAS_AVX512 = "+avx512f" in CPU_FEATURES

LANES = 16
# Six accumulators of this width fill three quarters of the vector registers.
WIDE = 64 if _HAS_AVX512 else 16

_F32, _I32, _I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


class LanesType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Lanes({width})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(_F32, lanes.width))


def _constant(element: Any, values: list[Any]) -> Any:
    return ir.Constant(ir.VectorType(element, len(values)), values)


def _broadcast(builder: Any, scalar: Any, width: int) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, width), None), scalar, _I32(0))
    return builder.shuffle_vector(first, first, _constant(_I32, [0] * width))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _lanewise(emit: Callable[..., Any], kinds: tuple[Any, ...], result: Any = None) -> Any:
    """Type and generate an operation whose operands are vectors, or scalars to broadcast."""
    lanes = next(kind for kind in kinds if isinstance(kind, LanesType))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            value
            if kind == lanes
            else _broadcast(builder, context.cast(builder, value, kind, types.float32), lanes.width)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    return (result or lanes)(*kinds), generate


def _define_operator(symbols: tuple[Any, ...], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(
            lambda builder, x, y: getattr(builder, instruction)(x, y, flags=["contract"]), (a, b)
        )

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba wants it to match the lambda's signature
        involved = isinstance(a, LanesType) or isinstance(b, LanesType)
        return (lambda a, b: apply(a, b)) if involved else None

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(choose)


_define_operator((operator.add, operator.iadd), "fadd")
_define_operator((operator.sub, operator.isub), "fsub")
_define_operator((operator.mul, operator.imul), "fmul")
_define_operator((operator.truediv,), "fdiv")


def _is_buffer(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _access(context: Any, builder: Any, kind: Any, values: Any, width: int) -> tuple[Any, Any, Any]:
    """Return the address of array[offset], the mask of the first `count` lanes, and whether that is all."""
    array, offset, count = values[:3]
    address = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    whole = builder.icmp_signed(">=", count, _I64(width))
    count = builder.trunc(builder.select(whole, _I64(width), count), _I32)
    mask = builder.icmp_signed("<", _constant(_I32, list(range(width))), _broadcast(builder, count, width))
    # With AVX-512 a mask is free. Elsewhere it is slow enough to be worth a branch.
    whole = ir.IntType(1)(0) if _HAS_AVX512 else whole
    return builder.bitcast(address, ir.VectorType(_F32, width).as_pointer()), mask, whole


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, count: Any, width: Any) -> Any:
    """Read min(count, width) numbers; further lanes are zero. `width` must be a constant."""
    if not (_is_buffer(array) and isinstance(width, types.IntegerLiteral)):
        return None
    size = width.literal_value

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, mask, whole = _access(context, builder, array, values, size)
        zeros = _constant(_F32, [0.0] * size)
        result = cgutils.alloca_once(builder, zeros.type)
        with builder.if_else(whole) as (unmasked, masked):
            with unmasked:
                builder.store(builder.load(address, align=4), result)
            with masked:
                name = f"llvm.masked.load.v{size}f32.p0"
                builder.store(_call(builder, name, zeros.type, address, _I32(4), mask, zeros), result)
        return builder.load(result)

    return LanesType(size)(array, types.int64, types.int64, width), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, count: Any, lanes: Any) -> Any:
    """Write the first `count` lanes, or all of them if there are fewer."""
    if not _is_buffer(array):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, mask, whole = _access(context, builder, array, values, lanes.width)
        with builder.if_else(whole) as (unmasked, masked):
            with unmasked:
                builder.store(values[3], address, align=4)
            with masked:
                name = f"llvm.masked.store.v{lanes.width}f32.p0"
                _call(builder, name, ir.VoidType(), values[3], address, _I32(4), mask)

    return types.void(array, types.int64, types.int64, lanes), generate


@intrinsic(prefer_literal=True)
def filled(_: Any, value: Any, width: Any) -> Any:
    """Return `value` in every lane. `width` must be a constant."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    size = width.literal_value
    return LanesType(size)(types.float32, width), lambda c, builder, s, v: _broadcast(builder, v[0], size)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, and `otherwise` in the rest."""
    return _lanewise(
        lambda builder, x, y, p, q: builder.select(builder.fcmp_ordered("<", x, y), p, q),
        (a, b, then, otherwise),
    )


@intrinsic
def transpose_square(_: Any, array: Any, offset: Any, stride: Any) -> Any:
    """Transpose in place the LANES x LANES block at `offset`, whose rows lie `stride` elements apart."""
    if not _is_buffer(array):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        starts = [builder.add(values[1], builder.mul(values[2], _I64(row))) for row in range(LANES)]
        places = [_access(context, builder, array, (values[0], at, _I64(LANES)), LANES)[0] for at in starts]
        rows = [builder.load(place, align=4) for place in places]
        half = LANES // 2
        zips = [[first + lane // 2 + lane % 2 * LANES for lane in range(LANES)] for first in (0, half)]
        # log2(LANES) perfect shuffles of the rows make a transposition.
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*pair, _constant(_I32, order)) for pair in pairs for order in zips]
        for row, place in zip(rows, places, strict=True):
            builder.store(row, place, align=4)

    return types.void(array, types.int64, types.int64), generate


def _define_unary(name: str) -> Any:
    @intrinsic
    def apply(_: Any, a: Any) -> Any:
        return _lanewise(lambda builder, x: _call(builder, f"llvm.{name}.v{a.width}f32", x.type, x), (a,))

    return apply


absolute = _define_unary("fabs")
nearest_integer = _define_unary("rint")
square_root = _define_unary("sqrt")


def _define_reduction(combine: Callable[[Any, Any, Any], Any]) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        width = step = x.type.count
        while step := step // 2:
            partner = builder.shuffle_vector(x, x, _constant(_I32, [lane ^ step for lane in range(width)]))
            x = combine(builder, x, partner)
        return builder.extract_element(x, _I32(0))

    @intrinsic
    def apply(_: Any, a: Any) -> Any:
        return _lanewise(emit, (a,), types.float32)

    return apply


total = _define_reduction(lambda builder, x, y: builder.fadd(x, y))
largest = _define_reduction(lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))


@intrinsic
def power_of_two(_: Any, exponent: Any) -> Any:
    """2 ** exponent, for whole exponents from -126 to 127."""

    def emit(builder: Any, x: Any) -> Any:
        width = x.type.count
        biased = builder.add(builder.fptosi(x, ir.VectorType(_I32, width)), _constant(_I32, [127] * width))
        return builder.bitcast(builder.shl(biased, _constant(_I32, [23] * width)), x.type)

    return _lanewise(emit, (exponent,))


@intrinsic
def binary_exponent(_: Any, positive: Any) -> Any:
    """floor(log2(positive))."""

    def emit(builder: Any, x: Any) -> Any:
        width = x.type.count
        biased = builder.lshr(builder.bitcast(x, ir.VectorType(_I32, width)), _constant(_I32, [23] * width))
        return builder.sitofp(builder.sub(biased, _constant(_I32, [127] * width)), x.type)

    return _lanewise(emit, (positive,))


@intrinsic
def uniform(_: Any, key: Any, position: Any) -> Any:
    """Numbers `position` to `position + LANES` of the uniform [0, 1) stream named by the 64-bit `key`.

    Each is a hash of its position (MurmurHash3's 32-bit finaliser, with half of the key mixed in before
    each multiplication), so no state is carried and any part of a stream can be read in any order.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def each(number: int) -> Any:
            return _constant(_I32, [number] * LANES)

        def spread(value: Any) -> Any:
            return _broadcast(builder, builder.trunc(value, _I32), LANES)

        x = builder.add(spread(values[1]), _constant(_I32, list(range(LANES))))
        x = builder.mul(x, each(0x9E3779B1))
        halves = values[0], builder.lshr(values[0], _I64(32))
        for half, shift, factor in zip(halves, (16, 13), (0x85EBCA6B, 0xC2B2AE35), strict=True):
            x = builder.add(x, spread(half))
            x = builder.mul(builder.xor(x, builder.lshr(x, each(shift))), each(factor))
        x = builder.lshr(builder.xor(x, builder.lshr(x, each(16))), each(8))
        return builder.fmul(
            builder.sitofp(x, ir.VectorType(_F32, LANES)), _constant(_F32, [2.0**-24] * LANES)
        )

    return LanesType(LANES)(types.int64, types.int64), generate
