"""Div and Mod."""

import numpy as np

from ...arrays import Array, is_float
from ...elements import Elements, Mask
from ...elementwise import basic, by_type, rounded_once, unless
from ...expectation import Expectation
from ...node import CheckedNode
from ...rulings import NO_QUOTIENT, Ruling
from ...ulps import ULPS

INTEGER_FMOD = Ruling(
    "integer fmod",
    refusable=True,
    has_other_reading=False,
    ours="Mod takes integers with `fmod=1` in version 13 too, as it does before and after",
)


def _overflows(a: Array, b: Array) -> Array:
    return np.asarray((a == np.iinfo(a.dtype).min) & (b < 0) & (b + 1 == 0))


def _integer_quotient(elements: Elements) -> Expectation:
    """Rounded toward zero: less its remainder, the dividend divides exactly."""
    a, b = elements.arrays
    is_open = (b == 0) | _overflows(a, b)
    elements.takes(NO_QUOTIENT, lambda: is_open)
    b = np.where(is_open, np.ones_like(b), b)
    return Expectation((a - np.fmod(a, b)) // b, ~is_open)


def _remainder(a: Array, b: Array, fmod: int) -> Array:
    """With the sign of the dividend under `fmod`, and otherwise of the divisor."""
    return np.asarray(np.fmod(a, b) if fmod else np.mod(a, b))


def _integer_remainder(elements: Elements) -> Expectation:
    (a, b), fmod = elements.arrays, elements.attributes["fmod"]
    elements.takes(NO_QUOTIENT, lambda: b == 0)
    elements.takes(INTEGER_FMOD, lambda: fmod and elements.node.version == 13)
    # Dividing by 1 leaves what dividing by -1 does, and cannot trap.
    return Expectation(_remainder(a, np.where((b == 0) | _overflows(a, b), np.ones_like(b), b), fmod), b != 0)


def _float_remainder(elements: Elements) -> Expectation:
    def either_zero(elements: Elements) -> Mask:
        a, b = elements.arrays
        return np.asarray((a == 0) & np.signbit(a) & (b > 0) & bool(elements.attributes["fmod"]))

    # Version 10 leaves a zero dividend to the platform, and may mean the divisor.
    a, b = elements.arrays
    is_open = ((a == 0) | (b == 0)) & (elements.node.version == 10)
    return unless(is_open, rounded_once(_remainder, either_zero)(elements))


def check_remainder(node: CheckedNode) -> None:
    if not node.flag("fmod") and is_float(node.output_dtype()) and node.version < 28:
        raise node.invalid("fmod must be 1 for floating-point inputs", house=True)


quotient = by_type(basic(np.divide, ULPS["divide"]), _integer_quotient)
remainder = by_type(_float_remainder, _integer_remainder)
