"""The built-in operators. A family lists its members in `OPERATORS`, as a plugin does."""

from . import (
    activation,
    binary,
    cast,
    index,
    layout,
    linear,
    normalize,
    pool,
    reduce,
    sample,
    sequence,
    signal,
    unary,
)

BUILT_IN = (
    layout,
    index,
    unary,
    binary,
    activation,
    cast,
    reduce,
    normalize,
    linear,
    pool,
    signal,
    sample,
    sequence,
)
FIRST_SEVEN = (
    "ConstantOfShape",
    "Pad",
    "OneHot",
    "HannWindow",
    "HammingWindow",
    "BlackmanWindow",
    "GridSample",
)
"""What a target gets unless it says what it has. An adapter written for these may crash on an eighth."""
