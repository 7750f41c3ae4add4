"""The points on which ONNX is silent and we have chosen. docs/numerics.md gives each choice."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Ruling:
    name: str
    refusable: bool
    """The ruling is what gives the case a meaning, so a clean refusal disputes it."""
    has_other_reading: bool = True


Readings = frozenset[Ruling]
"""The rulings to set aside, each in favour of the other reading that real runtimes have."""

WIDE_REFLECT = Ruling("wide reflect", refusable=True)
RANK_ZERO = Ruling("rank 0", refusable=True, has_other_reading=False)
EMPTY_OUTPUT = Ruling("empty output", refusable=True, has_other_reading=False)
E8M0_FILL = Ruling("default e8m0 fill", refusable=True)
NON_FINITE_INDEX = Ruling("non-finite index", refusable=True)
HUGE_INDEX = Ruling("huge index", refusable=True, has_other_reading=False)
SINGLE_POINT_WINDOW = Ruling("symmetric window of size 1", refusable=True)
INTEGER_PEAK = Ruling("integer window peak", refusable=False)
SATURATION = Ruling("integer saturation", refusable=False)
FLOAT64_ACCURACY = Ruling("float64 accuracy", refusable=False)
HALF_ARITHMETIC = Ruling("half-precision arithmetic", refusable=False)
SUBNORMALS = Ruling("subnormal results", refusable=False)
NAN_PAYLOAD = Ruling("16-bit NaN payload", refusable=False)
OPSET_16_TIE = Ruling("tie at opset 16", refusable=False)
REFLECTED_TIE = Ruling("reflected tie", refusable=False)
CUBIC_BORDER = Ruling("cubic beyond the border", refusable=False)
INFINITE_COORDINATE = Ruling("infinite coordinate", refusable=True)
REPEATED_INDEX = Ruling("repeated index", refusable=True, has_other_reading=False)
INTEGER_OVERFLOW = Ruling("integer overflow", refusable=False)
EARLY_NEGATIVE_AXIS = Ruling("negative axis before version 11", refusable=True, has_other_reading=False)


def touched(conditions: dict[Ruling, object]) -> list[Ruling]:
    return [ruling for ruling, holds in conditions.items() if holds]
