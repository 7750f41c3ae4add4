"""Shapes, heads and limits, as the whole family needs them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from kernelproof.core.signature import name_at

from ...arrays import Array, Shape
from ...errors import Undefined
from ...inexact import Inexact
from ...node import CheckedNode
from ...result import Result, Whole, copied, has_half_nan
from ...rulings import NAN_PAYLOAD, touched
from ...ulps import ULPS

EXP_ROUNDINGS = 2 * ULPS["exp"] + 1
"""What it costs to multiply by one more exponential."""
MOST_STEPS = 512
"""Of a recurrence, which the reference has to take one by one."""
MOST_VALUES = 1 << 21
"""Of an intermediate result, such as the states of all steps."""


def shape_of(node: CheckedNode, position: int, *ranks: int) -> Shape:
    shape = node.required(position).shape
    if len(shape) not in ranks:
        name = name_at(node.signature.inputs, position)
        raise node.invalid(f"{name} must have rank {' or '.join(map(str, ranks))}, not {len(shape)}")
    return shape


def check_shape(node: CheckedNode, position: int, *allowed: Shape, house: bool = False) -> None:
    """An input that is left out passes."""
    if (tensor := node.optional(position)) is not None and tensor.shape not in allowed:
        name, due = name_at(node.signature.inputs, position), " or ".join(str(list(one)) for one in allowed)
        raise node.invalid(f"{name} must have the shape {due}, not {list(tensor.shape)}", house)


def check_work(node: CheckedNode, count: int, things: str, most: int = MOST_VALUES) -> None:
    if count > most:
        raise Undefined(f"{node.signature.op}: the reference stops at {most:,} {things}, not {count:,}")


def head_count(node: CheckedNode, name: str) -> int:
    count: int | None = node.attribute(name)
    if count is None or count < 1:
        raise node.invalid(f"{name} must be given and positive, not {count}")
    return count


def share(node: CheckedNode, whole: int, parts: int, what: str) -> int:
    if not parts or whole % parts:
        raise node.invalid(f"{what} must be a multiple of {parts} heads, not {whole}")
    return whole // parts


def unpacked(array: Array, heads: int) -> Array:
    """As [batch, heads, steps, head size], from that or from [batch, steps, heads * head size]."""
    if array.ndim == 4:
        return array
    return array.reshape(*array.shape[:2], heads, array.shape[2] // heads).swapaxes(1, 2)


def packed(array: Array) -> Array:
    batch, heads, steps, size = array.shape
    return array.swapaxes(1, 2).reshape(batch, steps, heads * size)


def given_or_zeros(node: CheckedNode, position: int, shape: Shape) -> Array:
    return (
        np.zeros(shape, node.required(0).dtype) if node.optional(position) is None else node.array(position)
    )


def lost_unless(kept: Array, number: Inexact) -> Inexact:
    return Inexact(number.arithmetic, np.where(kept, number.value, 0), np.where(kept, number.error, np.nan))


def finite(number: Inexact) -> Inexact:
    """Right kernels differ on an infinity or NaN that they may skip, clamp or multiply by 0."""
    kept = np.isfinite(number.value)
    return number if kept.all() else lost_unless(kept, number)


def carried_over(shape: Shape, sources: Sequence[Array], assemble: Callable[[], Array]) -> Result:
    """A cache, which holds the bits of its sources."""
    rulings = touched({NAN_PAYLOAD: any(map(has_half_nan, sources))})
    return Whole(shape, sources[0].dtype, lambda readings: copied(assemble(), readings), rulings)
