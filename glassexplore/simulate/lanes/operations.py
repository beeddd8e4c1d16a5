"""Operations on Lanes other than arithmetic: loads, stores, selection, square roots and extrema."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from glassexplore.simulate.lanes.vector import (
    INDEX,
    LANES,
    VECTOR,
    WIDTH,
    as_vectors,
    insert_first,
    intrinsic,
    shuffle,
)
from glassexplore.support.jit import kernel


def _emit_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emit a vector pointer to array[start], where `values` begins with array and start."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    start = context.cast(builder, values[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, start.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.bitcast(builder.gep(array.data, [start]), VECTOR.as_pointer())


def _is_float32_vector(array: Any) -> bool:
    return array.dtype == types.float32 and array.ndim == 1 and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Load array[start : start + WIDTH] from a contiguous float32 `array`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_emit_pointer(context, builder, signature, values), align=4)

    return (LANES(array, start), emit) if _is_float32_vector(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _emit_pointer(context, builder, signature, values), align=4)

    return (types.void(array, start, LANES), emit) if _is_float32_vector(array) else None


@intrinsic
def broadcast(typing: Any, number: Any) -> Any:
    return LANES(number), lambda *call: as_vectors(*call)[0]


@intrinsic
def get_first_lane(typing: Any, lanes: Any) -> Any:
    return types.float32(LANES), lambda _, builder, __, v: builder.extract_element(v[0], INDEX(0))


@intrinsic
def shift_in(typing: Any, lanes: Any, number: Any) -> Any:
    """Drop the first lane and append `number`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        appended = insert_first(context, builder, signature.args[1], values[1])
        return shuffle(builder, values[0], appended, list(range(1, WIDTH + 1)))

    return LANES(LANES, number), emit


@intrinsic
def select_less(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Select `then` in the lanes where a < b, and `otherwise` in the rest, also for NaN."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, *choices = as_vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", left, right), *choices)

    return LANES(a, b, then, otherwise), emit


@intrinsic
def count_less(typing: Any, a: Any, b: Any) -> Any:
    """Count the lanes in which a < b."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        less = builder.fcmp_ordered("<", *as_vectors(context, builder, signature, values))
        return builder.zext(builder.ctpop(builder.bitcast(less, ir.IntType(WIDTH))), ir.IntType(64))

    return types.int64(a, b), emit


def _call_llvm_intrinsic(builder: Any, name: str, return_type: Any, vector: Any) -> Any:
    signature = ir.FunctionType(return_type, [VECTOR])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(
        function, [vector], fastmath=("nnan", "nsz") if return_type != VECTOR else ()
    )


@intrinsic
def sqrt(typing: Any, lanes: Any) -> Any:
    return LANES(LANES), lambda _, builder, __, v: _call_llvm_intrinsic(
        builder, "sqrt", VECTOR, v[0]
    )


@intrinsic
def reduce_max(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call_llvm_intrinsic(builder, "vector.reduce.fmax", ir.FloatType(), values[0])

    return types.float32(LANES), emit


@intrinsic
def hypot(typing: Any, width: Any, height: Any) -> Any:
    """Return √(width² + height²) of two float32, rounded after each operation.

    If LLVM may fuse them, it rounds differently in a newly compiled kernel and in a cached one.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = ["nsz"]  # numba gives fast-math flags to an instruction that has none
        squares = [builder.fmul(value, value, flags=flags) for value in values]
        square_root = builder.module.declare_intrinsic("llvm.sqrt", [ir.FloatType()])
        return builder.call(square_root, [builder.fadd(*squares, flags=flags)])

    return types.float32(types.float32, types.float32), emit


@kernel
def maximum(a: Any, b: Any) -> Any:
    """Return the maximum in each lane; `b` if either is NaN."""
    return select_less(b, a, a, b)


@kernel
def minimum(a: Any, b: Any) -> Any:
    return select_less(a, b, a, b)


@intrinsic
def multiply_unfused(typing: Any, a: Any, b: Any) -> Any:
    """Return a × b, never fused with a following addition."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Any flag keeps numba from adding its own, which allow fusing.
        return builder.fmul(*as_vectors(context, builder, signature, values), flags=["nsz"])

    return LANES(a, b), emit
