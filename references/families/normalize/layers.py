"""Normalizations along the axis, or the last axes, that the node names."""

from __future__ import annotations

from ...computed import computed, computed_together
from ...inexact import Arithmetic, Inexact
from ...node import CheckedNode
from ...result import Result
from ..reduce.axes import Rows
from .moments import inverse_deviation, mean_of, normalized, stash_type, stashed, variance_of


def lp_normalization(node: CheckedNode) -> Result:
    shape, p = node.required(0).shape, node.attribute("p")
    axis = node.axis(node.attribute("axis"), len(shape))
    if p not in (1, 2):
        raise node.invalid(f"p must be 1 or 2, not {p}")

    def formula(arithmetic: Arithmetic) -> Inexact:
        x = arithmetic.of(node.array(0))
        norm = abs(x).sum(axis, keepdims=True) if p == 1 else (x * x).sum(axis, keepdims=True).sqrt()
        return x / norm.where(norm.value != 0, 1)

    return computed(shape, node.output_dtype(), formula)


def layer_normalization(node: CheckedNode) -> list[Result]:
    rows, stash = _last_axes(node), stash_type(node)
    if stash not in node.signature.outputs[1].dtypes:
        raise node.invalid(f"Mean and InvStdDev cannot be {stash}", house=not any(node.outputs[1:]))

    def formula(arithmetic: Arithmetic) -> list[Inexact]:
        x = stashed(arithmetic, stash).of(node.array(0))
        mean = mean_of(x, rows)
        inverse = inverse_deviation(variance_of(x, mean, rows), node.attribute("epsilon"))
        scale, bias = (None if node.optional(n) is None else arithmetic.of(node.array(n)) for n in (1, 2))
        assert scale is not None
        return [normalized(x, mean, inverse, scale, bias, staged=True), mean, inverse]

    return computed_together([(rows.whole, node.output_dtype()), *[(rows.shape, stash)] * 2], formula)


def rms_normalization(node: CheckedNode) -> Result:
    rows, stash = _last_axes(node), stash_type(node)

    def formula(arithmetic: Arithmetic) -> Inexact:
        x = stashed(arithmetic, stash).of(node.array(0))
        zero = x.arithmetic.of(0)
        inverse = inverse_deviation(variance_of(x, zero, rows), node.attribute("epsilon"))
        return normalized(x, zero, inverse, arithmetic.of(node.array(1)), None, staged=True)

    return computed(rows.whole, node.output_dtype(), formula)


def _last_axes(node: CheckedNode) -> Rows:
    """Checks that the scale and the bias broadcast to X."""
    shape = node.required(0).shape
    for port, tensor in zip(node.signature.inputs, node.inputs, strict=False):
        own = () if tensor is None else tensor.shape
        if len(own) > len(shape) or any(
            n not in (1, m) for n, m in zip(own[::-1], shape[::-1], strict=False)
        ):
            raise node.invalid(f"{port.name} of shape {list(own)} does not broadcast to {list(shape)}")
    return Rows(shape, tuple(range(node.axis(node.attribute("axis"), len(shape)), len(shape))))
