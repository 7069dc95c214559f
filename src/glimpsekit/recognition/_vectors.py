"""Exponential, logarithm and Gaussian tail on the vectors of `glimpsekit.simd`.

The C library has no vector forms of these. The polynomials are minimax fits, good to about the
precision that a sum of float32 scores keeps.
"""

import math
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from glimpsekit.simd import LANES, fma, maximum, splat

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_MANTISSA_BITS = 23
_BIAS = 127
_LOG2_E = 1 / math.log(2)
_LN_2 = math.log(2)


def _each(value: int) -> ir.Constant:
    return _INTEGERS([value] * LANES)


@intrinsic
def where_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a > b, and `otherwise` in the rest."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])

    return a(a, a, a, a), emit


@intrinsic
def greater_bits(typing: Any, a: Any, b: Any) -> Any:
    """An integer whose bit i says whether a > b in lane i."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(32))

    return types.uint32(a, a), emit


@intrinsic
def _divide(typing: Any, a: Any, b: Any) -> Any:
    return a(a, a), lambda _, builder, __, args: builder.fdiv(*args)


@intrinsic
def _truncate(typing: Any, a: Any) -> Any:
    """The whole part of each lane."""
    return a(a), lambda _, ll, __, args: ll.sitofp(ll.fptosi(args[0], _INTEGERS), _FLOATS)


@intrinsic
def _from_exponent(typing: Any, a: Any) -> Any:
    """The float whose biased exponent is the whole part of `a`, and whose mantissa is 1."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shifted = builder.shl(builder.fptosi(args[0], _INTEGERS), _each(_MANTISSA_BITS))
        return builder.bitcast(shifted, _FLOATS)

    return a(a), emit


@intrinsic
def _exponent(typing: Any, a: Any) -> Any:
    """The biased exponent of a positive float."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shifted = builder.lshr(builder.bitcast(args[0], _INTEGERS), _each(_MANTISSA_BITS))
        return builder.sitofp(shifted, _FLOATS)

    return a(a), emit


@intrinsic
def _mantissa(typing: Any, a: Any) -> Any:
    """The mantissa of a positive float, from 1 up to 2."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kept = builder.and_(builder.bitcast(args[0], _INTEGERS), _each(2**_MANTISSA_BITS - 1))
        return builder.bitcast(builder.or_(kept, _each(_BIAS << _MANTISSA_BITS)), _FLOATS)

    return a(a), emit


@register_jitable
def exp(x: Any) -> Any:
    """e^x within 1e-5, for x up to 88. It stops at 2^-60, so that products stay normal numbers."""
    biased = maximum(fma(x, splat(_LOG2_E), splat(_BIAS)), splat(_BIAS - 60))
    f = biased - _truncate(biased)
    p = fma(splat(0.013427424), f, splat(0.05224128))
    p = fma(fma(p, f, splat(0.24128077)), f, splat(0.69304477))
    return fma(p, f, splat(1.0)) * _from_exponent(biased)


@register_jitable
def log(x: Any) -> Any:
    """ln x within 1e-5, for a positive normal x."""
    f = _mantissa(x) - splat(1.0)
    p = fma(fma(splat(-0.018335778), f, splat(0.085561495)), f, splat(-0.1937524))
    p = fma(fma(fma(p, f, splat(0.31764513)), f, splat(-0.49787429)), f, splat(0.99990159))
    return fma(_exponent(x) - splat(_BIAS), splat(_LN_2), p * f)


@register_jitable
def normal_cdf(z: Any, density: Any) -> Any:
    """Phi(z), from the standard normal `density` at z. Either tail is right within 0.02%."""
    zero = splat(0.0)
    t = _divide(splat(1.0), maximum(z, zero - z) + splat(2.8))
    mills = fma(fma(splat(-41.554882), t, splat(39.149539)), t, splat(2.0996439))
    tail = fma(fma(mills, t, splat(3.2148948)), t, splat(0.9859685)) * (t * density)
    return where_greater(z, zero, splat(1.0) - tail, tail)
