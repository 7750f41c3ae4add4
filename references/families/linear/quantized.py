"""MatMulInteger and QLinearMatMul."""

from __future__ import annotations

import math

import numpy as np

from ...arrays import Array, DType, is_half, is_integer
from ...expectation import Expectation
from ...inexact import Arithmetic
from ...interval import Interval
from ...node import CheckedNode
from ...precision import FLOAT32, is_power_of_two, precision_of, spacing
from ...result import Result, Whole
from ...rulings import HALF_ARITHMETIC, Readings, touched
from ...ulps import ULPS
from .matrices import product_shape
from .products import Products, magnitudes, summed

_ROWS, _COLUMNS = -1, -2
"""The axis of an operand along which its scale and zero point stay the same."""
_SCALE_ROUNDINGS = 4 + 2 * ULPS["divide"]
"""Converting the sum, three products and a division."""


def _parameter(node: CheckedNode, index: int, operand: Array, contracted: int) -> Array:
    """A scale or a zero point, shaped to broadcast to its operand."""
    given = np.zeros((), operand.dtype) if node.optional(index) is None else node.array(index)
    if given.shape in ((), (1,)):
        return given.reshape(())
    full = list(operand.shape)
    if operand.ndim > 1:
        full[contracted] = 1
        if list(given.shape) == full or (operand.ndim == 2 and given.shape == (math.prod(full),)):
            return given.reshape(full)
    name, each = node.signature.inputs[index].name, "row" if contracted == _ROWS else "column"
    message = f"{name} must be a scalar or have an element for each {each}, not the shape {list(given.shape)}"
    raise node.invalid(message, house=given.size == 1 or given.ndim > 1 or given.size in full[-2:])


def _less(operand: Array, zero_point: Array) -> Array:
    return np.asarray(operand.astype(np.float64) - zero_point.astype(np.float64))


def mat_mul_integer(node: CheckedNode) -> Result:
    a, b = node.array(0), node.array(1)
    shape = product_shape(node, a.shape, b.shape)
    a_zero, b_zero = _parameter(node, 2, a, _ROWS), _parameter(node, 3, b, _COLUMNS)
    return summed(
        shape, node.output_dtype(), lambda: Products(np.matmul, (_less(a, a_zero), _less(b, b_zero)))
    )


def q_linear_mat_mul(node: CheckedNode) -> Result:
    a, b, dtype = node.array(0), node.array(3), node.output_dtype()
    shape = product_shape(node, a.shape, b.shape)
    a_scale, a_zero = (_parameter(node, index, a, _ROWS) for index in (1, 2))
    b_scale, b_zero = (_parameter(node, index, b, _COLUMNS) for index in (4, 5))
    y_scale, y_zero = node.array(6), node.array(7)
    for scale, zero in ((node.array(index), node.array(index + 1)) for index in (1, 4, 6)):
        if scale.shape != zero.shape:
            message = f"a scale of shape {list(scale.shape)} has a zero point of shape {list(zero.shape)}"
            raise node.invalid(message, house=scale.size == zero.size)
    if y_scale.shape not in ((), (1,)):
        raise node.invalid(f"y_scale must be a scalar, not of shape {list(y_scale.shape)}", house=True)

    def expect(readings: Readings) -> Expectation:
        factors = _less(a, a_zero), _less(b, b_zero)
        total = Products(np.matmul, factors).estimate(Arithmetic(np.dtype(np.float32)))
        scales = [scale.astype(np.float64) for scale in (a_scale, b_scale, y_scale.reshape(()))]
        # A vector operand leaves the result without its axis.
        factor = scales[0] * scales[1] / scales[2]
        factor = (
            factor.squeeze(-1 if b.ndim == 1 else -2) if factor.ndim and 1 in (a.ndim, b.ndim) else factor
        )
        value, error, zero = total.value * factor, total.error * abs(factor), y_zero.astype(np.float64).item()
        if not all(is_power_of_two(abs(scale)).all() for scale in scales):
            # Each element may be scaled first, and the zero point be added before the rounding.
            size = np.matmul(*map(magnitudes, factors)) * abs(factor) + abs(zero)
            error = (a.shape[-1] + _SCALE_ROUNDINGS) * FLOAT32.u * size
        if HALF_ARITHMETIC in readings:
            half = precision_of(y_scale.dtype)
            lost = half.smallest_subnormal * (1 + 1 / abs(scales[2])) * abs(total.value)
            error = error + _SCALE_ROUNDINGS * half.u * abs(value) + lost
        limit = FLOAT32.largest**0.25
        in_range = all(((1 / limit < abs(scale)) & (abs(scale) < limit)).all() for scale in scales)
        graded = np.isfinite(value + zero) & in_range & (abs(total.value) < 2**31)
        best, low, high = (_quantized(end, zero, dtype) for end in (value, value - error, value + error))
        return Interval(dtype, best, low, high, graded=np.asarray(graded), rough=True)

    return Whole(shape, dtype, expect, touched({HALF_ARITHMETIC: is_half(y_scale.dtype)}))


def _quantized(value: Array, zero_point: float, dtype: DType) -> Array:
    """An integer is rounded before its zero point is added."""
    if is_integer(dtype):
        return np.asarray(np.clip(np.rint(value) + zero_point, np.iinfo(dtype).min, np.iinfo(dtype).max))
    largest = precision_of(dtype).largest
    value = np.clip(value + zero_point, -largest, largest)
    step = spacing(value, dtype)
    return np.asarray(np.rint(value / step) * step)
