"""Elementwise operators of one input."""

import math
from collections.abc import Callable
from typing import Any

from ...core.case import Case
from ...core.predicates import Traits
from ...references.families import REFERENCES
from ..arguments import Arguments, bit_patterns
from ..broadcasting import Data, broadcasting
from ..defects import with_attribute
from ..record import Operator
from ..tensors import FLOAT32, cast

_ANY = Arguments()
_ROUNDED = Arguments(near=(0, 0.5, 1, 1.5, 2.5, 3.5, 100.5), integral=True)
_ANGLES = Arguments(-7, 7, near=[n * math.pi / 2 for n in (0, 0.5, 1, 2, 3, 4, 7, 100, 1001, 30_000)])
_UP_TO_ONE = Arguments(-1, 1, near=(0, 0.5, 1), most=1)
_POSITIVE = Arguments(0, 8, near=(0, 1, 2, 4))
_EXPONENTS = Arguments(near=(0, 1), exponential=True)


def _within(name: str, least: float, most: float) -> Callable[[Case], Traits]:
    """A flag for arguments where implementations change their formula, and are least accurate."""

    def traits(case: Case) -> Traits:
        sizes = abs(cast(case.given(0), FLOAT32))
        return {name: bool(((sizes >= least) & (sizes < most)).any())}

    return traits


def _unary(op: str, data: Data, **fields: Any) -> Operator:
    return broadcasting(REFERENCES[op], data=data, effort=0.6, **fields)


OPERATORS = [
    _unary("Abs", _ANY),
    _unary("Neg", _ANY),
    _unary("Sign", _ANY),
    _unary("Ceil", _ROUNDED),
    _unary("Floor", _ROUNDED),
    _unary("Round", _ROUNDED),
    _unary("Not", bit_patterns),
    _unary("BitwiseNot", bit_patterns),
    _unary("IsNaN", bit_patterns),
    _unary(
        "IsInf",
        bit_patterns,
        attributes={"detect_negative": [0, 0, 1], "detect_positive": [0, 0, 1]},
        more_defects={"flag other than 0 or 1": with_attribute("detect_negative", 2, -1)},
    ),
    _unary("Reciprocal", Arguments(near=(0, 1))),
    _unary("Sqrt", _POSITIVE),
    _unary("Exp", _EXPONENTS),
    _unary("Log", _POSITIVE, more_traits=_within("near_three_quarters", 0.7, 0.8)),
    _unary("Expm1", _EXPONENTS),
    _unary("Log1p", Arguments(-1, 6, near=(0, 1))),
    _unary("Sin", _ANGLES),
    _unary("Cos", _ANGLES),
    _unary("Tan", _ANGLES),
    _unary("Asin", _UP_TO_ONE),
    _unary("Acos", _UP_TO_ONE, more_traits=_within("near_half", 0.5, 0.625)),
    _unary("Atan", Arguments(near=(0, 1))),
    _unary("Sinh", _EXPONENTS),
    _unary("Cosh", _EXPONENTS),
    _unary("Tanh", _EXPONENTS),
    _unary("Asinh", Arguments(near=(0, 1))),
    _unary("Acosh", Arguments(1, 8, near=(1, 2))),
    _unary("Atanh", _UP_TO_ONE),
    _unary("Erf", Arguments(-4, 4, near=(0, 1, 4, 6))),
]
