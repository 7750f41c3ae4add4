"""Elementwise operators of one input."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from ..elements import Elements, Mask, Rule, per_element
from ..elementwise import (
    CORRECTLY_ROUNDED,
    FLOAT32,
    SameNumber,
    basic,
    between_whole_numbers,
    bits,
    bounded,
    by_type,
    choosing,
    composite,
    elementwise,
    rounded_once,
    wrapping,
)
from ..erf import erf
from ..expectation import Either, Expectation
from ..inexact import Inexact
from ..node import CheckedNode
from ..rulings import Ruling
from ..ulps import ULPS

ZERO_SIGN = Ruling(
    "sign of zero",
    refusable=False,
    ours="Abs gives +0, and a number that Ceil, Floor or Round takes to zero keeps its sign, as in IEEE 754",
    other="Either zero",
)


def _zero_from_abs(elements: Elements) -> Mask:
    return elements.takes(ZERO_SIGN, lambda: elements.arrays[0] == 0)


def _rounding(function: Callable[[Array], Array]) -> Rule:
    """The text fixes the sign only where the input is itself a zero."""

    def rounded_to_zero(elements: Elements) -> Mask:
        (x,) = elements.arrays
        return elements.takes(ZERO_SIGN, lambda: (x != 0) & (function(x) == 0))

    return rounded_once(function, any_zero=rounded_to_zero)


def _with_special_values(function: Callable[[Array], Array], ulps: float) -> Rule:
    """The text gives the very results for zeros and infinities."""

    def rule(elements: Elements) -> Expectation:
        (x,) = elements.arrays
        special = SameNumber(elements.through(function, FLOAT32).astype(x.dtype))
        return Either(np.isfinite(x) & (x != 0), bounded(function, ulps)(elements), special)

    return rule


def _integer_erf(elements: Elements) -> Expectation:
    """The value lies between 0 and the input's sign, however close to the latter."""
    return between_whole_numbers(np.sign(elements.arrays[0]) / 2, 0, elements.dtype)


def _is_inf(x: Array, detect_negative: int, detect_positive: int) -> Array:
    x = x.astype(np.float64)
    return np.asarray(np.isinf(x) & np.where(x < 0, bool(detect_negative), bool(detect_positive)))


def _check_is_inf(node: CheckedNode) -> None:
    node.flag("detect_negative")
    node.flag("detect_positive")


REFERENCES = [
    per_element("Abs", (6, 13), by_type(rounded_once(np.abs, any_zero=_zero_from_abs), wrapping(np.abs))),
    elementwise("Neg", (6, 13), np.negative, ulps=CORRECTLY_ROUNDED),
    per_element("Sign", (9, 13), choosing(np.sign)),
    per_element("Ceil", (6, 13), _rounding(np.ceil)),
    per_element("Floor", (6, 13), _rounding(np.floor)),
    per_element("Round", (11, 22), _rounding(np.rint)),
    elementwise("Not", (1,), np.logical_not),
    elementwise("BitwiseNot", (18,), np.invert),
    elementwise("IsNaN", (9, 13, 20), np.isnan),
    per_element("IsInf", (10, 20), bits(_is_inf), _check_is_inf),
    per_element("Reciprocal", (6, 13), basic(np.reciprocal, ULPS["divide"])),
    per_element("Sqrt", (6, 13), basic(np.sqrt, ULPS["sqrt"])),
    elementwise("Exp", (6, 13), np.exp, ulps=ULPS["exp"]),
    elementwise("Log", (6, 13), np.log, ulps=ULPS["log"]),
    per_element("Expm1", (29,), _with_special_values(np.expm1, ULPS["expm1"])),
    per_element("Log1p", (29,), _with_special_values(np.log1p, ULPS["log1p"])),
    elementwise("Sin", (7, 22), np.sin, ulps=ULPS["sin"]),
    elementwise("Cos", (7, 22), np.cos, ulps=ULPS["cos"]),
    elementwise("Tan", (7, 22), np.tan, ulps=ULPS["tan"]),
    elementwise("Asin", (7, 22), np.arcsin, ulps=ULPS["asin"]),
    elementwise("Acos", (7, 22), np.arccos, ulps=ULPS["acos"]),
    elementwise("Atan", (7, 22), np.arctan, ulps=ULPS["atan"]),
    elementwise("Sinh", (9, 22), np.sinh, ulps=ULPS["sinh"]),
    elementwise("Cosh", (9, 22), np.cosh, ulps=ULPS["cosh"]),
    per_element("Tanh", (6, 13), composite(Inexact.tanh)),
    elementwise("Asinh", (9, 22), np.arcsinh, ulps=ULPS["asinh"]),
    elementwise("Acosh", (9, 22), np.arccosh, ulps=ULPS["acosh"]),
    elementwise("Atanh", (9, 22), np.arctanh, ulps=ULPS["atanh"]),
    per_element("Erf", (9, 13), by_type(composite(lambda x: x.saturating(erf, ULPS["erf"])), _integer_erf)),
]
