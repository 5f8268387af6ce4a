"""SIMD vectors for Numba: consecutive numbers of a row as one value, summed in registers.

A loop over a width that is known only at run time keeps its sums in memory, at a third of the
speed. LLVM splits a `Vector` into whatever registers the CPU has. Vectors add, subtract and
multiply, with each other and with numbers.

A matrix here is an array with its leading axes flattened. `load(matrix, row, at)` reads the
columns from `at`, with zeros past the row's end, and `store` writes no further than that end.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from gcensor_core.kernels.jit import MATH

WIDE, NARROW = 64, 16  # numbers in a vector: a usual layer's width, and a usual attention head's
_INT = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


@intrinsic
def zeros(_: Any, like: Any) -> Any:
    kind = Vector(like.dtype, WIDE)
    return kind(like), lambda context, *_: context.get_value_type(kind)(None)


def _loader(lanes: int) -> Any:
    @intrinsic
    def load(_: Any, matrix: Any, row: Any, at: Any) -> Any:
        kind = Vector(matrix.dtype, lanes)

        def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pointer, whole, left = _place(context, builder, kind, matrix, *arguments)
            nothing = context.get_value_type(kind)(None)
            result = cgutils.alloca_once(builder, nothing.type)
            with builder.if_else(whole) as (then, otherwise):
                with then:
                    builder.store(builder.load(pointer, typ=nothing.type, align=4), result)
                with otherwise:
                    places = ir.VectorType(_INT, lanes)(list(range(lanes)))
                    mask = builder.icmp_signed("<", places, _repeated(builder, left, lanes))
                    name = f"masked.load.{_suffix(kind)}.p0"
                    part = _call(builder, name, nothing.type, pointer, _INT(4), mask, nothing)
                    builder.store(part, result)
            return builder.load(result)

        return kind(matrix, types.intp, types.intp), write

    return load


load, narrow_load = _loader(WIDE), _loader(NARROW)


@intrinsic
def store(_: Any, matrix: Any, row: Any, at: Any, kind: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        *place, value = arguments
        pointer, whole, left = _place(context, builder, kind, matrix, *place)
        with builder.if_else(whole) as (then, otherwise):
            with then:
                builder.store(value, pointer, align=4)
            with otherwise:  # a masked store would take several times as long on AMD's CPUs
                spare = cgutils.alloca_once(builder, value.type)
                builder.store(value, spare)
                cgutils.raw_memcpy(builder, pointer, spare, left, kind.dtype.bitwidth // 8)

    # Returning None is a typing error: a vector of another precision would overrun the matrix.
    signature = types.none(matrix, types.intp, types.intp, kind)
    return (signature, write) if kind.dtype == matrix.dtype else None


@intrinsic
def total(_: Any, kind: Any) -> Any:
    """The sum of a vector's numbers."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero, name = arguments[0].type.element(0), f"vector.reduce.fadd.{_suffix(kind)}"
        return _call(builder, name, zero.type, zero, *arguments, fastmath=MATH)

    return kind.dtype(kind), write


@intrinsic
def where_positive(_: Any, gate: Any, kind: Any) -> Any:
    """The second vector, with 0 where the first is 0 or less. A NaN counts as positive."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        nothing = arguments[0].type(None)
        closed = builder.fcmp_ordered("<=", arguments[0], nothing)
        return builder.select(closed, nothing, arguments[1])

    return kind(gate, kind), write


def _place(context: Any, builder: Any, kind: Vector, matrix: Any, *place: Any) -> tuple[Any, ...]:
    """The address, whether the row fills the vector from there, and the columns that are left."""
    assert matrix.layout == "C"
    array, row, at = context.make_array(matrix)(context, builder, place[0]), *place[1:]
    width = builder.extract_value(array.shape, matrix.ndim - 1)
    pointer = builder.gep(array.data, [builder.add(builder.mul(row, width), at)])
    left = builder.trunc(builder.sub(width, at), _INT)
    return (
        builder.bitcast(pointer, context.get_value_type(kind).as_pointer()),
        builder.icmp_signed(">=", left, _INT(kind.lanes)),
        left,
    )


def _repeated(builder: Any, number: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, lanes)(None), number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, lanes)(None))


def _suffix(kind: Vector) -> str:
    return f"v{kind.lanes}f{kind.dtype.bitwidth}"


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, arguments, **options)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result(_: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, Vector)), None)

    @lower_builtin(operation, Vector, Vector)
    @lower_builtin(operation, Vector, types.Number)
    @lower_builtin(operation, types.Number, Vector)
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = signature.return_type
        vectors = [
            value
            if isinstance(given, Vector)
            else _repeated(builder, context.cast(builder, value, given, kind.dtype), kind.lanes)
            for value, given in zip(arguments, signature.args, strict=True)
        ]
        return getattr(builder, instruction)(*vectors, flags=MATH)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
