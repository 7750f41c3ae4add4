"""Operators that make, move or cut tensors without looking at their values."""

from ....references.families import REFERENCES
from ...broadcasting import broadcasting
from ...tensors import any_bits
from .constant_of_shape import CONSTANT_OF_SHAPE
from .pad import PAD
from .parts import CONCAT, SPLIT

OPERATORS = [
    CONSTANT_OF_SHAPE,
    PAD,
    CONCAT,
    SPLIT,
    broadcasting(REFERENCES["Identity"], data=any_bits, passes_on=True),
]
