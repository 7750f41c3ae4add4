"""Operators that make, move or cut tensors without looking at their values."""

from ...elementwise import elementwise
from ...reference import Reference
from .constant_of_shape import ConstantOfShapeResult
from .pad import PadResult
from .parts import concat, split

REFERENCES = [
    Reference("ConstantOfShape", (9, 20, 21, 23, 24, 25), ConstantOfShapeResult),
    Reference("Pad", (1, 2, 11, 13, 18, 19, 21, 23, 24, 25), PadResult),
    Reference("Concat", (4, 11, 13), concat),
    Reference("Split", (2, 11, 13, 18), split),
    elementwise("Identity", (1, 13, 14, 16, 19, 21, 23, 24, 25), lambda x: x),
]
