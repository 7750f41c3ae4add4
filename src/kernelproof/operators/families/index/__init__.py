"""Operators that choose elements by index or by condition."""

from ....references.families import REFERENCES
from ...broadcasting import broadcasting
from ...tensors import any_bits
from .non_zero import NON_ZERO
from .one_hot import ONE_HOT
from .scatter import SCATTER_ND

OPERATORS = [ONE_HOT, broadcasting(REFERENCES["Where"], data=any_bits), SCATTER_ND, NON_ZERO]
