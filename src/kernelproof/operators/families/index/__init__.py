"""Operators that choose elements by index or by condition."""

from ....references.families import REFERENCES
from ...broadcasting import broadcasting
from ...tensors import any_bits
from .elements import GATHER_ELEMENTS, SCATTER_ELEMENTS
from .gather import GATHER, GATHER_ND
from .non_zero import NON_ZERO
from .one_hot import ONE_HOT
from .scatter import SCATTER_ND
from .selecting import COMPRESS, UNIQUE
from .tensor_scatter import TENSOR_SCATTER

OPERATORS = [
    ONE_HOT,
    broadcasting(REFERENCES["Where"], data=any_bits),
    SCATTER_ND,
    NON_ZERO,
    COMPRESS,
    GATHER,
    GATHER_ELEMENTS,
    GATHER_ND,
    SCATTER_ELEMENTS,
    TENSOR_SCATTER,
    UNIQUE,
]
