"""CumSum and CumProd: each element is a sum or product of its own, in any order."""

from __future__ import annotations

import math

import numpy as np

from ...arrays import Array
from ...node import CheckedNode
from ...result import Result
from .axes import Deferred
from .totals import accumulated


def running(operation: np.ufunc, node: CheckedNode) -> Result:
    shape, given = node.required(0).shape, node.required(1).shape
    if given:
        raise node.invalid(f"axis must be a scalar, not of shape {list(given)}", house=math.prod(given) == 1)
    axis = node.axis(node.array(1).item(), len(shape))
    exclusive, step = node.flag("exclusive"), -1 if node.flag("reverse") else 1

    def gather(combine: np.ufunc, terms: Array) -> Array:
        totals = combine.accumulate(np.moveaxis(terms, axis, 0)[::step])
        if exclusive:
            totals = np.concatenate([np.full_like(totals[:1], combine.identity), totals[:-1]])
        return np.moveaxis(totals[::step], 0, axis)

    return Deferred(shape, node.output_dtype(), lambda: accumulated(node.array(0), shape, gather, operation))
