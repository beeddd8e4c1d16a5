"""Lanes to and from arrays of (x, y) points."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from glassexplore.simulate.lanes.vector import LANES, VECTOR, WIDTH, intrinsic, shuffle

_HALF = WIDTH // 2
_POINT = ir.DoubleType()  # two float32 moved as one
# In this load order, x and y separate without crossing between the halves of an AVX2 register.
_LOAD_ORDER = [
    base + position for base in range(0, WIDTH, 8) for position in (0, 1, 4, 5, 2, 3, 6, 7)
]
_LANE_PAIR = types.UniTuple(LANES, 2)


@intrinsic
def interleave(typing: Any, x: Any, y: Any) -> Any:
    """Return x0 y0 x1 y1 ... as two Lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        order = [lane + axis * WIDTH for lane in range(WIDTH) for axis in (0, 1)]
        halves = [
            shuffle(builder, values[0], values[1], part) for part in (order[:WIDTH], order[WIDTH:])
        ]
        return context.make_tuple(builder, _LANE_PAIR, halves)

    return _LANE_PAIR(LANES, LANES), emit


@intrinsic
def gather_points(typing: Any, points: Any, indices: Any, start: Any) -> Any:
    """Gather the x and y Lanes of interleaved float32 `points` at indices[start : start + WIDTH].

    One scalar load for each point is several times faster than the CPU's gather instruction.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, index_array = (
            context.make_array(signature.args[k])(context, builder, values[k]) for k in (0, 1)
        )
        data = builder.bitcast(source.data, _POINT.as_pointer())
        halves = [ir.VectorType(_POINT, _HALF)(None)] * 2
        for lane in range(WIDTH):
            offset = builder.add(values[2], values[2].type(lane))
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, offset, index_array.nitems)
            index = builder.zext(builder.load(builder.gep(index_array.data, [offset])), offset.type)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, builder.add(index, index), source.nitems)
            point = builder.load(builder.gep(data, [index]), align=4)
            half, position = divmod(_LOAD_ORDER[lane], _HALF)
            halves[half] = builder.insert_element(halves[half], point, offset.type(position))
        low, high = (builder.bitcast(half, VECTOR) for half in halves)
        axes = [
            shuffle(builder, low, high, [2 * offset + axis for offset in _LOAD_ORDER])
            for axis in (0, 1)
        ]
        return context.make_tuple(builder, _LANE_PAIR, axes)

    return _LANE_PAIR(points, indices, types.intp), emit
