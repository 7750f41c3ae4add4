"""The inputs that are single numbers."""

from __future__ import annotations

import math

from ...arrays import Array
from ...node import CheckedNode


def scalar(node: CheckedNode, index: int) -> Array:
    if shape := node.required(index).shape:
        message = f"{node.signature.inputs[index].name} must be a scalar, not of shape {list(shape)}"
        raise node.invalid(message, house=math.prod(shape) == 1)
    return node.array(index)


def positive(node: CheckedNode, index: int, default: int | None = None) -> int:
    """`default` stands for an absent input."""
    number = default if node.optional(index) is None and default is not None else int(scalar(node, index))
    if number < 1:
        name = node.signature.inputs[index].name
        raise node.invalid(f"{name} must be positive, not {number}", house=number == 0)
    return number
