"""Normalizations of a batch whose second axis holds channels."""

from __future__ import annotations

import math

import numpy as np

from ...arrays import Shape
from ...computed import computed, computed_together
from ...errors import Undefined
from ...inexact import Arithmetic, Inexact
from ...node import CheckedNode
from ...precision import precision_of
from ...result import Result
from ..reduce.axes import Rows
from .moments import check_vectors, inverse_deviation, mean_of, normalized, stash_type, stashed, variance_of


def instance_normalization(node: CheckedNode) -> Result:
    shape = node.required(0).shape
    if len(shape) < 3:
        raise node.invalid(f"the input must have rank 3 or more, not {len(shape)}", house=len(shape) == 2)
    return _in_groups(node, shape[1], 1, per_group=True)


def group_normalization(node: CheckedNode) -> Result:
    shape, groups = node.required(0).shape, node.attribute("num_groups")
    if len(shape) < 2:
        raise node.invalid(f"X must have rank 2 or more, not {len(shape)}")
    if groups < 1 or shape[1] % groups:
        raise node.invalid(f"num_groups must divide the {shape[1]} channels, and {groups} does not")
    return _in_groups(node, groups, shape[1] // groups, per_group=node.version < 21)


def _in_groups(node: CheckedNode, groups: int, channels: int, per_group: bool) -> Result:
    """Each group has so many `channels`. The scale and the bias are given for each group, or each channel."""
    shape, each = node.required(0).shape, (groups, 1 if per_group else channels, 1)
    check_vectors(node, (1, 2), math.prod(each))
    rows = Rows((shape[0], groups, channels, math.prod(shape[2:])), (2, 3))
    stash = None if node.attribute("stash_type") is None else stash_type(node)

    def formula(arithmetic: Arithmetic) -> Inexact:
        x = (arithmetic if stash is None else stashed(arithmetic, stash)).of(
            node.array(0).reshape(rows.whole)
        )
        mean = mean_of(x, rows)
        inverse = inverse_deviation(variance_of(x, mean, rows), node.attribute("epsilon"))
        scale, bias = (arithmetic.of(node.array(n).reshape(each)) for n in (1, 2))
        return _shaped(normalized(x, mean, inverse, scale, bias, staged=stash is not None), shape)

    return computed(shape, node.output_dtype(), formula)


def batch_normalization(node: CheckedNode) -> list[Result]:
    shape, training = node.required(0).shape, node.version >= 14 and node.flag("training_mode")
    if not shape:
        raise node.invalid("X must have rank 1 or more")
    channels = shape[1] if len(shape) > 1 else 1
    check_vectors(node, range(1, 5), channels)
    if training and len(node.outputs) < 3:
        raise node.invalid("training has three outputs", house=True)
    if any(node.outputs[1:]) and not training:
        if node.version < 14:
            raise Undefined("BatchNormalization-9 does not say what its training outputs hold")
        raise node.invalid("only training has outputs besides Y")
    rows = Rows((shape[0], channels, math.prod(shape[2:])), (0, 2))
    # The text names no precision for inputs of mixed types.
    coarsest = min((node.required(n).dtype for n in range(5)), key=lambda dtype: precision_of(dtype).digits)

    def formula(arithmetic: Arithmetic) -> list[Inexact]:
        arithmetic = arithmetic.in_type(coarsest)
        x = arithmetic.of(node.array(0).reshape(rows.whole))
        scale, bias, mean, variance = (arithmetic.of(node.array(n).reshape(rows.shape)) for n in range(1, 5))
        running = []
        if training:
            earlier, mean = (mean, variance), mean_of(x, rows)
            variance = variance_of(x, mean, rows)
            running = [
                _blended(*pair, node.attribute("momentum"))
                for pair in zip(earlier, (mean, variance), strict=True)
            ]
        y = normalized(x, mean, inverse_deviation(variance, node.attribute("epsilon")), scale, bias)
        return [_shaped(y, shape), *(_shaped(one, (channels,)) for one in running)]

    statistics = [((channels,), node.required(3).dtype)] * 2
    return computed_together([(shape, node.output_dtype()), *statistics], formula)


def _blended(earlier: Inexact, current: Inexact, momentum: float) -> Inexact:
    """A kernel may hold only 1 - momentum, and add so much of the difference."""
    weight = earlier.arithmetic.of(momentum)
    blend = earlier * weight + current * (1 - weight)
    return blend.widened(3 * blend.arithmetic.precision.u * (np.abs(earlier.value) + np.abs(current.value)))


def _shaped(number: Inexact, shape: Shape) -> Inexact:
    return number.moved(lambda array: array.reshape(shape))
