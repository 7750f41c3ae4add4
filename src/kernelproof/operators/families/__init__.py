"""The built-in operators. A family lists its members in `OPERATORS`, as a plugin does."""

from . import binary, index, layout, reduce, sample, signal

BUILT_IN = (layout, index, binary, reduce, signal, sample)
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
