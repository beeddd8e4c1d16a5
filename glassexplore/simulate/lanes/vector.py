"""Sixteen float32 values as one numba value, for loops that must stay in registers.

These are LLVM's generic vectors, so they compile for any CPU: one AVX-512 register, two AVX2 or
four NEON. Arithmetic operators work between Lanes, and between Lanes and numbers.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

# Untyped, since callers do not pass the first argument, `typing`.
intrinsic: Any = extending.intrinsic

WIDTH = 16
VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


LANES = Lanes()


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, VECTOR)


def insert_first(context: Any, builder: Any, numba_type: Any, number: Any) -> Any:
    scalar = context.cast(builder, number, numba_type, types.float32)
    return builder.insert_element(VECTOR(None), scalar, INDEX(0))


def shuffle(builder: Any, first: Any, second: Any, indices: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, WIDTH)(indices))


def as_vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Convert `values` to vectors, broadcasting each scalar to every lane."""
    return [
        value
        if numba_type == LANES
        else shuffle(
            builder, insert_first(context, builder, numba_type, value), VECTOR(None), [0] * WIDTH
        )
        for numba_type, value in zip(signature.args, values, strict=True)
    ]


def _define_operator(instruction: str, *operators: Any) -> None:
    """Overload `operators` for Lanes with the LLVM `instruction`."""

    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = as_vectors(context, builder, signature, values)
            return getattr(builder, instruction)(*operands, flags=["contract"])

        return LANES(a, b), emit

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba wants the lambda's exact signature
        return (lambda a, b: apply(a, b)) if LANES in (a, b) else None

    for symbol in operators:
        overload(symbol)(choose)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
