"""The points on which ONNX is silent and we have chosen. A family keeps those that only it needs."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Ruling:
    name: str
    refusable: bool
    """The ruling is what gives the case a meaning, so a clean refusal disputes it."""
    has_other_reading: bool = True
    ours: str = field(default="", compare=False, repr=False)
    other: str = field(default="", compare=False, repr=False)
    """Both readings in words, for the table in docs/numerics.md."""


Readings = frozenset[Ruling]
"""The rulings to set aside, each in favour of the other reading that real runtimes have."""

WIDE_REFLECT = Ruling(
    "wide reflect",
    refusable=True,
    ours="A reflection at least as wide as the cropped axis keeps bouncing, as in `numpy.pad`",
    other="Pad first, then crop",
)
RANK_ZERO = Ruling(
    "rank 0",
    refusable=True,
    has_other_reading=False,
    ours="Pad returns its input, and OneHot one row",
)
EMPTY_OUTPUT = Ruling(
    "empty output",
    refusable=True,
    has_other_reading=False,
    ours="A call that leaves an output no elements is valid. Such are Pad in any mode, OneHot of depth "
    "0, a window of size 0, TopK with k = 0, and a part that Split leaves nothing for",
)
E8M0_FILL = Ruling(
    "default e8m0 fill",
    refusable=True,
    ours="All bits zero, as the type has no 0",
    other="NaN, which is 0 cast to the type",
)
NON_FINITE_INDEX = Ruling(
    "non-finite index",
    refusable=True,
    ours="A OneHot row that is all off",
    other="Anything in that row",
)
HUGE_INDEX = Ruling(
    "huge index",
    refusable=True,
    has_other_reading=False,
    ours="All off for a float index beyond int64",
)
SINGLE_POINT_WINDOW = Ruling(
    "symmetric window of size 1",
    refusable=True,
    ours="NaN, from the angle 0/0; 0 in integer types",
    other="1; anything in integer types",
)
INTEGER_PEAK = Ruling(
    "integer window peak",
    refusable=False,
    ours="Exactly 1 where the true value is 1",
    other="0, from truncating a result just below 1",
)
SATURATION = Ruling(
    "integer saturation",
    refusable=False,
    ours="A result beyond an integer type becomes its nearest end",
    other="Anything",
)
FLOAT64_ACCURACY = Ruling(
    "float64 accuracy",
    refusable=False,
    ours="float64 outputs, and interpolated 32- and 64-bit integers, are computed in float64",
    other="float32 arithmetic",
)
HALF_ARITHMETIC = Ruling(
    "half-precision arithmetic",
    refusable=False,
    ours="16-bit floats are computed in float32, and rounded once",
    other="The bound with the 16-bit type's u; anything where a float16 coordinate overflows",
)
SUBNORMALS = Ruling(
    "subnormal results",
    refusable=False,
    ours="Arithmetic keeps them",
    other="Flushed to zero, in inputs too, as a GPU's `atomicAdd` and `-ftz=true` do",
)
NAN_PAYLOAD = Ruling(
    "16-bit NaN payload",
    refusable=False,
    ours="An operator that copies elements keeps it. In ConstantOfShape, Pad and OneHot, losing it fails",
    other="Any NaN, from a round trip through float32",
)
OPSET_16_TIE = Ruling(
    "tie at opset 16",
    refusable=False,
    ours="To even, as in later versions",
    other="Either neighbour",
)
REFLECTED_TIE = Ruling(
    "reflected tie",
    refusable=False,
    ours="Round, then reflect",
    other="Reflect, then round",
)
CUBIC_BORDER = Ruling(
    "cubic beyond the border",
    refusable=False,
    ours="The taps are clamped, and the coordinate is not",
    other="The coordinate is clamped, on any of the axes",
)
INFINITE_COORDINATE = Ruling(
    "infinite coordinate",
    refusable=True,
    ours="Under `zeros` and `border`, the same as a huge one",
    other="Anything",
)
NO_QUOTIENT = Ruling(
    "no integer quotient",
    refusable=True,
    has_other_reading=False,
    ours="An integer Div or Mod by 0, and a Div of the least integer by -1, may give anything there, "
    "and is right elsewhere",
)
REPEATED_INDEX = Ruling(
    "repeated index",
    refusable=True,
    has_other_reading=False,
    ours="A scatter without a reduction may write anything where two indices meet, and is right elsewhere",
)
INTEGER_OVERFLOW = Ruling(
    "integer overflow",
    refusable=False,
    ours="Sums and products wrap round",
    other="Anything, where some order of the terms leaves the type's range",
)
EARLY_NEGATIVE_AXIS = Ruling(
    "negative axis before version 11",
    refusable=True,
    has_other_reading=False,
    ours="It counts from the back",
)

TF32 = Ruling(
    "TF32",
    refusable=False,
    ours="float32 matrix products and convolutions use all 24 bits",
    other="Their operands are cut to 11 bits, as tensor cores do",
)
NEAR_ZERO = Ruling(
    "absolute error near zero",
    refusable=False,
    ours="Tanh, Erf and Sigmoid, also inside other operators, have a relative bound",
    other="The same number of ULPs of 1, as from a rational approximation",
)


def touched(conditions: dict[Ruling, object]) -> list[Ruling]:
    return [ruling for ruling, holds in conditions.items() if holds]
