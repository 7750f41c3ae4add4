"""Rules that judge an element by a formula. A formula takes the inputs, and the attributes by name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .arrays import Array, DType, is_float, is_half, is_integer
from .computed import expectation_of
from .elements import Elements, Mask, Rule, per_element
from .expectation import AnyNaN, Expectation
from .flushing import flushable
from .inexact import Arithmetic, Inexact
from .interval import Interval, around
from .node import CheckedNode
from .precision import precision_of, spacing, working_precision
from .reference import Reference
from .result import has_half_nan
from .rulings import HALF_ARITHMETIC, INTEGER_OVERFLOW, NAN_PAYLOAD, Ruling

Formula = Callable[..., Array]
CORRECTLY_ROUNDED = 0.5
FLOAT32: DType = np.dtype(np.float32)
LONG_DOUBLE: DType = np.dtype(np.longdouble)

COMPARED_NAN = Ruling(
    "compared NaN",
    refusable=False,
    ours="An elementwise maximum, minimum, clamp, sign or piecewise activation of a NaN is NaN",
    other="Anything, as from `fmax` or a comparison",
)


def elementwise(
    op: str,
    versions: Sequence[int],
    formula: Formula,
    *,
    ulps: float | None = None,
    error: Formula | None = None,
    domain: str = "",
) -> Reference:
    """`formula` takes the inputs, and the attributes by name. Bits must match unless a bound is given.

    `ulps` bounds the error in units in the last place of the result. `error` takes what `formula` does, and
    gives an absolute bound in units of one rounding. They add up. `CORRECTLY_ROUNDED` is for a formula
    that rounds once, and asks for the bits that it gives in the working type.
    """
    rule = bits(formula)
    if ulps == CORRECTLY_ROUNDED and error is None:
        rule = by_type(rounded_once(formula), wrapping(formula), rule)
    elif ulps is not None or error is not None:
        rule = by_type(bounded(formula, ulps or 0, error), wrapping(formula), rule)
    return per_element(op, versions, rule, _none_left_out, domain)


def _none_left_out(node: CheckedNode) -> None:
    for index in range(len(node.inputs)):
        node.required(index)


def by_type(floats: Rule, integers: Rule, others: Rule | None = None) -> Rule:
    """By the output's dtype."""

    def rule(elements: Elements) -> Expectation:
        dtype = elements.dtype
        return (floats if is_float(dtype) else integers if is_integer(dtype) else others or integers)(
            elements
        )

    return rule


def bits(formula: Formula) -> Rule:
    def rule(elements: Elements) -> Expectation:
        value = elements.through(formula)
        if value.dtype != elements.dtype:
            raise TypeError(f"the formula gave {value.dtype} where {elements.dtype} is due")
        return (AnyNaN if elements.takes(NAN_PAYLOAD, lambda: has_half_nan(value)) else Expectation)(value)

    return rule


def wrapping(formula: Formula) -> Rule:
    """For integers. The formula has to take floats too, which show where it overflows."""

    def overflows(elements: Elements) -> Array:
        return ~fits(elements.through(formula, LONG_DOUBLE), elements.dtype)

    return lambda elements: unless(
        elements.takes(INTEGER_OVERFLOW, partial(overflows, elements)), bits(formula)(elements)
    )


def rounded_once(formula: Formula, any_zero: Callable[[Elements], Mask] = lambda elements: False) -> Rule:
    """The bits that the formula gives in the working type. Either zero will do where `any_zero` holds."""

    def rule(elements: Elements) -> Expectation:
        working = np.promote_types(elements.dtype, FLOAT32)
        return SameNumber(elements.through(formula, working).astype(elements.dtype), any_zero(elements))

    return flushable(rule)


def bounded(formula: Formula, ulps: float, error: Formula | None = None) -> Rule:
    def rule(elements: Elements) -> Expectation:
        working, wide = working_type(elements), working_precision(elements.dtype).wide
        exact, precision = elements.through(formula, wide), precision_of(working)
        room = ulps * spacing(exact, working)
        if error is not None:
            converted = [array.astype(wide) for array in elements.arrays]
            room = (
                room + precision.u * error(*converted, **elements.attributes) + precision.smallest_subnormal
            )
        return around(exact, room, elements.dtype)

    return flushable(rule)


def basic(formula: Formula, ulps: float) -> Rule:
    """A division or a square root, of which GPUs have an approximate form, except in float64."""
    exact, approximate = rounded_once(formula), bounded(formula, ulps)
    return lambda elements: (exact if elements.dtype == np.float64 else approximate)(elements)


def composite(formula: Callable[..., Inexact]) -> Rule:
    """The formula takes `Inexact` numbers, and the bound follows from its steps."""

    def rule(elements: Elements) -> Expectation:
        arithmetic = Arithmetic(elements.dtype, elements.readings)
        number = formula(*map(arithmetic.of, elements.arrays), **elements.attributes)
        # Where the formula makes 0 times infinity, another way of writing it gives the limit.
        indeterminate = np.isnan(number.value) & ~any_nan(elements)
        number = Inexact(arithmetic, number.value, np.where(indeterminate, np.nan, number.error))
        expectation = expectation_of(number, elements.dtype)
        # The widest reading comes last, so that a narrower one is named where it is enough.
        for ruling in sorted(arithmetic.consulted, key=lambda ruling: ruling == HALF_ARITHMETIC):
            elements.takes(ruling)
        return expectation

    return rule


def choosing(formula: Formula) -> Rule:
    """The formula compares, and gives an input or a constant. No comparison tells the two zeros apart."""
    return by_type(comparing(rounded_once(formula, any_zero=lambda elements: True)), bits(formula))


def comparing(rule: Rule) -> Rule:
    """A kernel may compute it by comparisons, which lose a NaN."""
    return lambda elements: unless(elements.takes(COMPARED_NAN, lambda: any_nan(elements)), rule(elements))


def between_whole_numbers(exact: Array, error: Array | float, dtype: DType) -> Expectation:
    """For an integer output, which ONNX does not say how to round. Beyond the type it is not graded."""
    low, high = np.floor(exact - error), np.ceil(exact + error)
    return Interval(dtype, exact, low, high, graded=fits(low, dtype) & fits(high, dtype), rough=True)


def unless(ungraded: Mask, expectation: Expectation) -> Expectation:
    if np.any(ungraded):
        graded = np.ones(expectation.value.shape, bool) if expectation.graded is None else expectation.graded
        expectation.graded = np.asarray(graded & np.logical_not(ungraded))
    return expectation


def working_type(elements: Elements) -> DType:
    in_float32 = is_half(elements.dtype) and not elements.takes(HALF_ARITHMETIC)
    return FLOAT32 if in_float32 else elements.dtype


def fits(exact: Array, dtype: DType) -> Array:
    limits = np.iinfo(dtype)
    return np.asarray((exact >= np.longdouble(limits.min)) & (exact <= np.longdouble(limits.max)))


def any_nan(elements: Elements) -> Array:
    return np.asarray(np.any([np.isnan(array) for array in elements.arrays], axis=0))


class SameNumber(AnyNaN):
    """Bit for bit, but for a NaN's payload and, where `any_zero` holds, the sign of a zero."""

    def __init__(self, value: Array, any_zero: Mask = False) -> None:
        super().__init__(value)
        self._any_zero = any_zero

    def _misses(self, got: Array) -> Array:
        return np.asarray(super()._misses(got) & ~((got == self.value) & self._any_zero))
