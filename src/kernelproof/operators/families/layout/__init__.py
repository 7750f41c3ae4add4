"""Operators that make, move or cut tensors without looking at their values."""

from ....references.families import REFERENCES
from ...broadcasting import broadcasting
from ...tensors import any_bits
from . import orders, regions, repeats, shapes, squeezes
from .col2im import COL2IM
from .constant import CONSTANT
from .constant_of_shape import CONSTANT_OF_SHAPE
from .dropout import DROPOUT
from .pad import PAD
from .parts import CONCAT, SPLIT
from .ranges import RANGE
from .slices import SLICE

OPERATORS = [
    CONSTANT_OF_SHAPE,
    PAD,
    CONCAT,
    SPLIT,
    broadcasting(REFERENCES["Identity"], data=any_bits, passes_on=True),
    CONSTANT,
    RANGE,
    *shapes.OPERATORS,
    *squeezes.OPERATORS,
    *orders.OPERATORS,
    *repeats.OPERATORS,
    SLICE,
    *regions.OPERATORS,
    COL2IM,
    DROPOUT,
]
