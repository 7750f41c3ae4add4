"""Elementwise operators of two inputs, or of any number."""

import numpy as np

from ...core.case import Array, Case
from ...core.dtypes import DType, is_float, is_integer
from ...core.predicates import Traits
from ...references.families import REFERENCES
from ..arguments import Arguments, among_special_values, bit_patterns
from ..broadcasting import broadcasting
from ..choices import Choices
from ..defects import signature_of, with_attribute
from ..tensors import Shape, cast, counting, numbers, sprinkle

_OPERANDS = Arguments(-4, 4, near=(0, 1, 2, 3))
_FLOAT64 = np.dtype(np.float64)


def _has_floats(case: Case) -> bool:
    return is_float(case.given(0).dtype)


def _is_minus_one(array: Array) -> Array:
    return np.asarray(cast(array, _FLOAT64) == -1)


def _divisible(choices: Choices, case: Case) -> Case:
    """Without the integer divisions on which a processor traps."""
    a, b = case.given(0), case.given(1)
    if _has_floats(case):
        return case
    traps = (b == 0) | (_is_minus_one(b) & (a == np.iinfo(a.dtype).min).any())
    return case.with_input(1, np.where(traps, b.dtype.type(7), b))


def _trapping(choices: Choices, case: Case) -> Case:
    a, b = case.given(0).copy(), case.given(1).copy()
    if a.dtype.kind == "i" and a.size and b.size and not choices.one_in(3):
        a.flat[-1], b.flat[-1] = np.iinfo(a.dtype).min, -1
    else:
        sprinkle(choices, b, np.zeros(1, b.dtype))
    return case.with_input(0, a).with_input(1, b)


def _division_traits(case: Case) -> Traits:
    a, b = case.given(0), case.given(1)
    return {
        "zero_divisor": bool((cast(b, _FLOAT64) == 0).any()),
        "least_by_minus_one": a.dtype.kind == "i" and ((a == np.iinfo(a.dtype).min) & (b == -1)).any(),
    }


def _for_mod(choices: Choices, case: Case) -> Case:
    needs_fmod = _has_floats(case) and signature_of(case).version < 28
    return case.with_attributes(fmod=1) if needs_fmod else _divisible(choices, case)


def _floored_floats(choices: Choices, case: Case) -> Case | None:
    return case.with_attributes(fmod=0) if _has_floats(case) and signature_of(case).version < 28 else None


def _for_pow(choices: Choices, case: Case) -> Case:
    """Most pairs of any two numbers have no power, or none that fits."""
    base, exponent, rng = case.given(0), case.given(1), choices.rng()
    # Kernels have shortcuts for some exponents, mostly where there is only one.
    usual = 20 if exponent.size == 1 else 2
    style = choices.weighted(("whole", 4), ("usual", usual), ("fraction", 3), ("large", 2), ("any", 2))
    least = 0 if exponent.dtype.kind == "u" or not (_has_floats(case) or choices.rarely(4)) else -4
    if style == "any" and not choices.plain:
        return case
    if style == "usual":
        options = [2, 3, 0.5, *([-1, -0.5, -2] if least else [])]
        powers = np.full(exponent.shape, choices.pick([1, 0] if choices.rarely(5) else options))
    elif style == "fraction":
        powers = rng.uniform(least, 4, exponent.shape)
    else:
        powers = rng.integers(least, 5 if style == "whole" else 8 * base.itemsize, exponent.shape)
    exponent = cast(powers, exponent.dtype)
    if not _has_floats(case):
        # Up to the largest base whose power still fits.
        most = np.iinfo(base.dtype).max ** (1 / np.maximum(powers.max(initial=1), 1.01))
        base = cast(rng.uniform(-1, 1, base.shape) * choices.pick([min(most, 12), most]), base.dtype)
    elif style == "large":
        base = cast(rng.uniform(0.7, 1.4, base.shape) * rng.choice([1, -1], base.shape), base.dtype)
    if (cast(exponent, _FLOAT64) % 1).any() and not choices.rarely(6):
        base = np.asarray(abs(base))
    return case.with_input(0, base).with_input(1, exponent)


def _pow_traits(case: Case) -> Traits:
    x, y = (cast(case.given(position), _FLOAT64) for position in (0, 1))
    with np.errstate(all="ignore"):
        return {
            "negative_base": bool((x < 0).any()),
            "negative_exponent": bool((y < 0).any()),
            "fractional_exponent": bool((y % 1 > 0).any()),
            "one_exponent": y.size == 1,
            "huge_integers": not _has_floats(case) and (abs(x) ** y > 2**53).any(),
            "huge_exponent": not is_float(case.given(1).dtype) and bool((abs(y) >= 2**53).any()),
        }


def _for_shift(choices: Choices, case: Case) -> Case:
    amounts = case.given(1)
    return case.with_input(
        1, cast(choices.rng().integers(0, 8 * amounts.itemsize, amounts.shape), amounts.dtype)
    )


def _shifting_far(choices: Choices, case: Case) -> Case:
    amounts, width = among_special_values(choices.rng(), case.given(1)), 8 * case.given(1).itemsize
    sprinkle(choices, amounts, counting(amounts.dtype, (2,), start=width))
    return case.with_input(1, amounts)


def _shift_traits(case: Case) -> Traits:
    amounts = case.given(1)
    return {
        "left": case.attributes["direction"] == "LEFT",
        "wide_shift": bool(((amounts < 0) | (amounts >= 8 * amounts.itemsize)).any()),
    }


def _compared(choices: Choices, dtype: DType, shape: Shape) -> Array:
    """Integers often fill their type, since a conversion loses the last bits only of those."""
    return (bit_patterns if is_integer(dtype) and choices.one_in(2) else numbers)(choices, dtype, shape)


def _variadic_traits(case: Case) -> Traits:
    return {"one_input": len(case.inputs) == 1, "many_inputs": len(case.inputs) > 2}


OPERATORS = [
    *(broadcasting(REFERENCES[op]) for op in ("Add", "Sub", "Mul")),
    broadcasting(
        REFERENCES["Div"],
        data=_OPERANDS,
        fit=_divisible,
        spoil=_trapping,
        more_traits=_division_traits,
        effort=1.5,
    ),
    broadcasting(
        REFERENCES["Mod"],
        attributes={"fmod": [1, 1, 0]},
        data=_OPERANDS,
        fit=_for_mod,
        spoil=_trapping,
        more_traits=lambda case: {**_division_traits(case), "fmod": case.attributes.get("fmod") == 1},
        more_defects={
            "floats without fmod": _floored_floats,
            "flag other than 0 or 1": with_attribute("fmod", 2, -1),
        },
        effort=1.5,
    ),
    broadcasting(REFERENCES["Pow"], data=_OPERANDS, fit=_for_pow, more_traits=_pow_traits, effort=1.5),
    *(
        broadcasting(REFERENCES[op], data=_compared, ties=True)
        for op in ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")
    ),
    *(
        broadcasting(REFERENCES[op], data=bit_patterns, effort=0.6)
        for op in ("And", "Or", "Xor", "BitwiseAnd", "BitwiseOr", "BitwiseXor")
    ),
    broadcasting(
        REFERENCES["BitShift"],
        attributes={"direction": ["LEFT", "RIGHT"]},
        data=bit_patterns,
        fit=_for_shift,
        spoil=_shifting_far,
        more_traits=_shift_traits,
        more_defects={"unknown direction": with_attribute("direction", "UP", "left")},
    ),
    *(
        broadcasting(REFERENCES[op], more_traits=_variadic_traits, effort=0.8)
        for op in ("Max", "Min", "Sum", "Mean")
    ),
]
