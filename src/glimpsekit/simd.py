"""A float32 vector as wide as the processor's registers, for use inside numba kernels.

LLVM vectorises loops over arrays by itself, but it will not keep a recurrence in registers across
an outer loop. Values of this type stay there. They take `+`, `-` and `*`. `load` and `store` index
a C-contiguous float32 array as if it were flat, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
_REGISTER = ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):
    """The numba type of `LANES` float32 values."""


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _REGISTER)


_VECTOR = _Vector("glimpsekit_vector")


def _is_flat(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _REGISTER.as_pointer())


def _call(builder: Any, name: str, args: Any, result: Any = _REGISTER) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=("reassoc",) if "reduce" in name else ())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The vector that starts at flat `index` of `array`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return (_VECTOR(array, types.intp), emit) if _is_flat(array) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write `vector` from flat `index` of `array` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return (types.void(array, types.intp, _VECTOR), emit) if _is_flat(array) else None


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """`value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_REGISTER(ir.Undefined), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _VECTOR(types.float32), emit


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one step where the processor can."""
    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), lambda _, ll, __, args: _call(ll, "fmuladd", args)


@intrinsic
def sqrt(typing: Any, a: Any) -> Any:
    """Square root of each lane."""
    return _VECTOR(_VECTOR), lambda _, ll, __, args: _call(ll, "sqrt", args)


@intrinsic
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """The larger of each pair of lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _VECTOR(_VECTOR, _VECTOR), emit


@intrinsic
def total(typing: Any, a: Any) -> Any:
    """Sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", [ir.FloatType()(-0.0), *args], ir.FloatType())

    return types.float32(_VECTOR), emit


def _define(instruction: str, *operations: Callable[..., Any]) -> None:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return _VECTOR(_VECTOR, _VECTOR), lambda _, ll, __, args: getattr(ll, instruction)(*args)

    def choose(a: Any, b: Any) -> Any:
        def both(a: Any, b: Any) -> Any:
            return apply(a, b)

        return both if a == b == _VECTOR else None

    for operation in operations:
        overload(operation)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
