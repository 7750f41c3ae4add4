"""Activation functions. Most are written over `Inexact` numbers, from which their bounds follow."""

import ml_dtypes
import numpy as np

from ..arrays import Array, is_float
from ..elements import Elements, broadcast_shape, per_element
from ..elementwise import (
    LONG_DOUBLE,
    between_whole_numbers,
    by_type,
    choosing,
    comparing,
    composite,
    unless,
    wrapping,
)
from ..erf import erf
from ..expectation import Expectation
from ..inexact import Inexact
from ..node import CheckedNode
from ..rulings import Ruling
from ..ulps import ULPS

FLOAT32_CONSTANTS = Ruling(
    "float32 constants",
    refusable=False,
    ours="The constants in float64 Gelu and HardSwish have float64's digits",
    other="They are rounded to float32, as in ONNX's own functions",
)
ABSENT_LIMIT = Ruling(
    "absent limit",
    refusable=False,
    ours="A limit that Clip is not given is the type's last finite number, so an infinity becomes that",
    other="An infinity stays, as in ONNX's own function",
)
_ONE = np.longdouble(1)
_PI = 4 * np.arctan(_ONE)
_SATURATED = 20
"""Beyond it, Gelu's factor is 0 or 1 to all digits."""
_DIVISION = 2 * ULPS["divide"]
"""In roundings, of which an ulp is at most two."""


def _constant(x: Inexact, value: np.longdouble) -> Inexact:
    """In the arithmetic of `x`."""
    arithmetic = x.arithmetic
    constant = arithmetic.of(np.asarray(value))
    in_float32 = arithmetic.dtype == np.float64 and arithmetic.takes(FLOAT32_CONSTANTS)
    return constant.widened(float(value) * 2.0**-24) if in_float32 else constant


def _threshold(x: Inexact, value: float) -> Array:
    """As a kernel holds it."""
    return np.asarray(value).astype(x.arithmetic.working).astype(x.value.dtype)


def _expm1(x: Inexact) -> Inexact:
    """As the text has it, or by the function of that name."""
    return (x.exp() - 1).rounded(2 * ULPS["expm1"])


def _leaky(x: Inexact, alpha: Inexact | float) -> Inexact:
    return x.where(x.value >= 0, x * alpha)


def _elu(x: Inexact, alpha: float) -> Inexact:
    return x.where(x.value >= 0, alpha * _expm1(x))


def _selu(x: Inexact, alpha: float, gamma: float) -> Inexact:
    return gamma * x.where(x.value > 0, (alpha * x.exp() - alpha).rounded(2 * ULPS["expm1"] + 1))


def _celu(x: Inexact, alpha: float) -> Inexact:
    """ONNX's function divides by alpha and multiplies again on the linear side too."""
    return x.rounded(_DIVISION + 1).where(x.value > 0, alpha * _expm1(x / alpha))


def _hard_sigmoid(x: Inexact, alpha: Inexact | float, beta: float) -> Inexact:
    return (x * alpha + beta).clip(0, 1)


def _hard_swish(x: Inexact) -> Inexact:
    """Kernels also write x * clip(x + 3, 0, 6) / 6."""
    return (x * _hard_sigmoid(x, _constant(x, _ONE / 6), 0.5)).rounded(_DIVISION)


def _softplus(x: Inexact) -> Inexact:
    """With the error of ln(exp(x) + 1), but not its overflow, since the result is then just x."""
    u, power = x.arithmetic.precision.u, np.exp(np.minimum(x.value, 0))
    # The sum is off by at most one rounding, and by at most its smaller term.
    inner = 2 * ULPS["exp"] * u * power + np.minimum(u, power) + ULPS["exp"] * x.arithmetic.underflow
    return x.through(lambda array: np.logaddexp(array, 0), ULPS["log"]).widened(inner).rounded()


def _swish(x: Inexact, alpha: float) -> Inexact:
    return x * (alpha * x).sigmoid()


def _gelu(x: Inexact, approximate: str) -> Inexact:
    near = x.clip(-_SATURATED, _SATURATED)
    if approximate == "tanh":
        # The cube may come from pow.
        cube = (near * near * near).rounded(2 * ULPS["pow"])
        odd = (_constant(x, np.sqrt(2 / _PI)) * (near + _constant(x, _ONE * 44715 / 10**6) * cube)).tanh()
    else:
        odd = (near / _constant(x, np.sqrt(2 * _ONE))).saturating(erf, ULPS["erf"])
    return x * (1 + odd) * 0.5


def _shrink(x: Inexact, lambd: float, bias: float) -> Inexact:
    edge = _threshold(x, lambd)
    return (x + bias).where(x.value < -edge, (x - bias).where(x.value > edge, 0))


def _integer_shrink(elements: Elements) -> Expectation:
    def formula(x: Array, lambd: float, bias: float) -> Array:
        return np.where(x < -lambd, x + bias, np.where(x > lambd, x - bias, 0))

    return between_whole_numbers(elements.through(formula, LONG_DOUBLE), 0, elements.dtype)


def _clip(elements: Elements) -> Expectation:
    dtype, node = elements.dtype, elements.node
    ends = ml_dtypes.finfo(dtype) if is_float(dtype) else np.iinfo(dtype)
    has_low, has_high = (node.optional(position) is not None for position in (1, 2))
    x = elements.arrays[0]
    unlimited = elements.takes(ABSENT_LIMIT, lambda: np.isinf(x) & np.where(x < 0, not has_low, not has_high))

    def formula(x: Array, *limits: Array) -> Array:
        low = limits[0] if has_low else np.where(unlimited, x, x.dtype.type(ends.min))
        high = limits[-1] if has_high else np.where(unlimited, x, x.dtype.type(ends.max))
        return np.asarray(np.minimum(high, np.maximum(x, low)))

    # Only from version 13 does the text say what crossed limits give.
    is_open = has_low and has_high and node.version < 13 and elements.arrays[1] > elements.arrays[2]
    return unless(is_open, choosing(formula)(elements))


def _check_clip(node: CheckedNode) -> None:
    for name, limit in (("min", node.optional(1)), ("max", node.optional(2))):
        if limit is not None and limit.shape:
            raise node.invalid(
                f"{name} must be a scalar, not {list(limit.shape)}", house={*limit.shape} == {1}
            )


def _check_slope(node: CheckedNode) -> None:
    x, slope = (list(node.required(position).shape) for position in (0, 1))
    if list(broadcast_shape(node)) != x:
        raise node.invalid(f"slope {slope} does not broadcast to X {x}")


def _check_same_shape(node: CheckedNode) -> None:
    a, b = (list(node.required(position).shape) for position in (0, 1))
    if a != b:
        raise node.invalid(f"A and B must have the same shape, not {a} and {b}")


_PRELU = by_type(comparing(composite(_leaky)), wrapping(lambda x, slope: np.where(x < 0, slope * x, x)))

REFERENCES = [
    per_element("Relu", (6, 13, 14), choosing(lambda x: np.maximum(x, 0))),
    per_element("Clip", (11, 12, 13), _clip, _check_clip),
    per_element(
        "ThresholdedRelu", (10, 22), composite(lambda x, alpha: x.where(x.value > _threshold(x, alpha), 0))
    ),
    per_element("Shrink", (9,), by_type(composite(_shrink), _integer_shrink)),
    per_element("LeakyRelu", (6, 16), comparing(composite(_leaky))),
    per_element("PRelu", (7, 9, 16), _PRELU, _check_slope),
    per_element("Elu", (6, 22), comparing(composite(_elu))),
    per_element("Selu", (6, 22), comparing(composite(_selu))),
    per_element("Celu", (12, 28), comparing(composite(_celu))),
    per_element("HardSigmoid", (6, 22), comparing(composite(_hard_sigmoid))),
    per_element("HardSwish", (14, 22), comparing(composite(_hard_swish))),
    per_element("Sigmoid", (6, 13), composite(Inexact.sigmoid)),
    per_element("Softsign", (1, 22), composite(lambda x: x / (1 + abs(x)))),
    per_element("Softplus", (1, 22), composite(_softplus)),
    per_element("Mish", (18, 22), composite(lambda x: x * _softplus(x).tanh())),
    per_element("Swish", (24,), composite(_swish)),
    per_element("SwiGLU", (28,), composite(lambda a, b, alpha: _swish(a, alpha) * b), _check_same_shape),
    per_element("Gelu", (20,), composite(_gelu), lambda node: node.choice("approximate", ("none", "tanh"))),
]
